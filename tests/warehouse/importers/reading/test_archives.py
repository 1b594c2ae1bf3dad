import gzip
import zipfile
from pathlib import Path

import pytest

from tests.warehouse.importers.formats.reading import (
    notes,
    pick,
    read,
    sample,
    save,
    streams,
    zipped,
)
from warehouse.errors import BadInputError
from warehouse.files import archives
from warehouse.files import inputs as files
from warehouse.importers import ImportOptions, import_files

MIX = "artist,title\nMilo,Pier\n"
PLAYS = "artist,title,plays\nMilo,Pier,3\n"
ZIP = zipped({"a.csv": MIX}, zipfile.ZIP_STORED)
FLAGS = ZIP.index(b"PK\1\2") + 8


def paths(path, kind="playlists"):
    return [stream.path.as_posix() for stream in streams(path, kind) if stream.name]


def test_an_archive_is_read_like_a_folder_without_its_hidden_files():
    members = {
        "./Data/deep/b.csv": MIX,
        "Data\\a.csv.gz": gzip.compress(MIX.encode()),
        "Data/": "",
        "Data/ReadMe.pdf": "%PDF",
        "__MACOSX/Data/b.csv": "\0\5",
        "Data/._b.csv": "\0\5\x16\7",
        "../outside.csv": MIX,
    }
    assert pick(read("my.ZIP", zipped(members)), "title") == [("Pier",), ("Pier",)]
    assert paths("my.ZIP") == ["my.ZIP/Data/a.csv.gz", "my.ZIP/Data/deep/b.csv"]
    assert notes("my.ZIP") == [
        "Passed over 1 file with no playlists that Segue reads: 'ReadMe.pdf'."
    ]


def test_a_name_from_a_mac_keeps_its_accents():
    save("my.zip", zipped({"Caf__.csv": MIX}).replace(b"Caf__", "Café".encode()))
    assert paths("my.zip") == ["my.zip/Café.csv"]


def test_a_download_gives_its_playlists_to_both_imports_and_its_plays_to_one():
    history = [{"endTime": "2025-01-01 10:03", "artistName": "A", "trackName": "B", "msPlayed": 1}]
    members = {"Playlist1.json": sample("Playlist1.json"), "StreamingHistory_music_0.json": history}
    save("my.zip", zipped(members))
    assert paths("my.zip") == ["my.zip/Playlist1.json"]
    assert paths("my.zip", "plays") == [
        "my.zip/Playlist1.json",
        "my.zip/StreamingHistory_music_0.json",
    ]


def test_a_file_finds_its_companions_in_the_archive():
    members = {"ml/u.data": "1\t2\t3\t881250949\n", "ml/u.user": "1|24|M|writer|1\n"}
    [ratings] = streams(save("ml.zip", zipped(members)), "ratings")
    assert ratings.other_files == [Path("ml.zip/ml/u.user")]


def test_an_archive_among_other_files_is_opened_only_for_plays():
    save("all/old.zip", zipped({"a.csv": PLAYS}))
    assert paths("all") == ["all/old.zip/a.csv"]
    save("all/a.csv", PLAYS)
    assert paths("all") == ["all/a.csv"]
    assert "Name it by itself" in notes("all")[0]
    assert paths("all", "plays") == ["all/a.csv", "all/old.zip/a.csv"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (ZIP[:-30], "not a whole zip archive"),
        (ZIP.replace(b"Pier", b"Peer"), "Cannot read my.zip/a.csv: Bad CRC"),
        (ZIP[:FLAGS] + b"\1" + ZIP[FLAGS + 1 :], "protected by a password"),
        (zipped({"a.csv": MIX}, zipfile.ZIP_BZIP2), "other than Deflate"),
        (zipped({}), "holds no files"),
        (zipped({"a.csv": MIX, "./a.csv": MIX}), "two files named"),
        (zipped({"inner.zip": ZIP}), "Unzip it if it is inside another"),
    ],
    ids=["cut", "corrupt", "password", "bzip2", "empty", "same name", "nested"],
)
def test_an_archive_that_cannot_be_read_says_why(content, message):
    with pytest.raises(BadInputError, match=message):
        read("my.zip", content)


@pytest.mark.parametrize(
    ("module", "limit", "value", "message"),
    [
        (files, "MAX_UNPACKED_BYTES", len(MIX) + 1, "GB unpacked"),
        (archives, "MAX_MEMBERS", 1, "more than 1 files"),
    ],
)
def test_the_limits_apply_to_all_members_together(monkeypatch, module, limit, value, message):
    monkeypatch.setattr(module, limit, value)
    with pytest.raises(BadInputError, match=message):
        read("my.zip", zipped({"a.csv": MIX, "b.csv": MIX}))


def test_rejects_never_overwrite_the_archive(sqlite):
    path = save("my.zip", ZIP)
    with pytest.raises(BadInputError, match="it is being imported"):
        import_files(sqlite, "playlists", [path], ImportOptions(skip_bad_rows=True, rejects=path))


def test_the_limit_on_an_archive_covers_the_packed_files_in_it(monkeypatch):
    monkeypatch.setattr(files, "MAX_UNPACKED_BYTES", 25_000)
    packed = gzip.compress(MIX.encode() + b"\n" * 10_000)
    assert len(read("two.zip", zipped(dict.fromkeys(["a.csv.gz", "b.csv"], packed)))) == 2
    with pytest.raises(BadInputError, match=r"three\.zip holds more than"):
        read("three.zip", zipped(dict.fromkeys(["a.csv.gz", "b.csv", "c.txt"], packed)))


@pytest.mark.parametrize("name", ["a.csv.gz", "a.zip"])
def test_a_file_may_not_unpack_to_hundreds_of_times_its_size(monkeypatch, name):
    monkeypatch.setattr(files, "_ANY_RATIO_BYTES", 1000)
    text = MIX + "\n" * 10**6
    with pytest.raises(BadInputError, match="over 200 times its size"):
        read(name, zipped({"a.csv": text}) if name == "a.zip" else gzip.compress(text.encode()))


@pytest.mark.parametrize("is_zipped", [True, False])
def test_a_playlist_whose_name_starts_with_a_dot_is_read(is_zipped):
    exportify = "Track URI,Track Name,Artist Name(s)\n,Pier,Milo\n"
    members = dict.fromkeys(["...and chill.csv", "._and_more.csv", ".blue.csv"], exportify)
    members |= {".38 ropes.csv": MIX, ".backup.csv": MIX, ".git/a.csv": exportify, ".keep": ""}
    for name, text in members.items():
        Path("all/.git").mkdir(parents=True, exist_ok=True)
        save(f"all/{name}", text)
    found = streams(save("all.zip", zipped(members)) if is_zipped else "all")
    assert [s.name for s in found] == ["...and chill", ".38 ropes", "._and_more", ".blue", ""]
    assert found[-1].notes[0].endswith("1 file with no playlists that Segue reads: '.backup.csv'.")
