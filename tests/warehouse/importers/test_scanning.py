"""`import songs` of a music folder."""

import os
import shutil
from pathlib import Path

import pytest

import segue
from tests.audio import audio_file
from tests.sql import column, execute, rows
from warehouse.errors import BadInputError

MBID = "8f3471b5-7e6a-48da-86a9-c1c07a0f47ae"


@pytest.fixture
def db(database, url):
    return segue.connect(url)


def song(name, title, artist="Mara", **tags):
    return audio_file(f"music/{name}", artist=artist, title=title, **tags)


def counts(summary, what="files"):
    [(_, *numbers)] = summary.where(what=what).tuples
    return tuple(numbers)


def locations(database):
    music = f"{Path('music').absolute()}/"
    found = rows(database, "SELECT title, location FROM songs")
    return {title: location and location.removeprefix(music) for title, location in found}


def test_a_file_is_the_song_that_plays_and_playlists_reach_by_its_names(db, database):
    db.import_plays([{"artist": "Mara & Milo", "title": "Slow  Ferry", "plays": 2}])
    both = {"artists": ["Mara", "Milo"], "date": "2021-03-05", "genre": "Folk", "mbid": MBID}
    path = song("a.mp3", "Slow Ferry", "Mara & Milo", album="Tides", **both)
    song("b.opus", "Pier", ["Milo", "Mara"])
    db.import_songs("music")
    db.import_playlists([{"playlist": "p", "artist": "Mara", "title": "Slow Ferry"}])
    db.import_plays([{"artist": name, "title": "Pier"} for name in ("Milo • Mara", "Milo")])
    db.import_plays([{"mbid": MBID}], listener="bo")

    assert locations(database) == {"Slow Ferry": "a.mp3", "Pier": "b.opus"}
    [ferry] = db.sql("SELECT * FROM songs WHERE album = 'Tides'")
    assert (ferry.location, str(ferry.released), round(ferry.duration)) == (
        str(path),
        "2021-03-05",
        2,
    )
    credited = f"SELECT name FROM song_artists WHERE song_id = {ferry.id} ORDER BY position"
    assert column(database, credited) == ["Mara", "Milo"]
    assert column(database, "SELECT name FROM genres JOIN song_genres ON id = genre_id") == ["Folk"]


def test_a_second_scan_reads_only_the_files_whose_size_or_time_changed(db, database):
    first, second = song("a.flac", "One"), song("b.flac", "Two")
    assert counts(db.import_songs("music", dry_run=True)) == (2, 0, 0, 0)
    assert counts(db.import_songs("music")) == (2, 0, 0, 0)
    before = first.stat()
    first.write_bytes(bytes(before.st_size))  # It would be found damaged, if it were read.
    os.utime(first, ns=(before.st_atime_ns, before.st_mtime_ns))
    again = db.import_songs("music", sync=True)
    assert (counts(again), counts(again, "songs"), again.notes) == ((0, 0, 2, 0), (0, 0, 2, 0), [])

    os.utime(song("b.flac", "Six"), (1, 1))
    assert counts(db.import_songs("music")) == (0, 1, 1, 0)
    assert locations(database) == {"One": "a.flac", "Two": None, "Six": second.name}

    execute(database, "UPDATE songs SET location = NULL WHERE title = 'Six'")
    db.import_songs("music")
    assert locations(database)["Six"] == "b.flac"


def test_what_is_not_a_song_is_named_and_passed_over_but_a_table_of_songs_is_read(sqlite):
    song("Mara/a.flac", "One")
    song("line\nbreak.flac", "Two")
    song(os.fsdecode(b"caf\xe9.flac"), "Three")
    song("@eaDir/thumbnail.flac", "Four")
    song("long.flac", "Five", "A" * 501)
    others = {"cover.jpg": b"\xff\xd8", "a.cue": b"TRACK 01 AUDIO", "rip.log": b"\xff\xfeE\0"}
    others |= {"a.m3u": b"x.mp3", "info.txt": b"artist,title\n\xe9", "stats.csv": b"a,b\n1,2"}
    others |= {"a.json": b"{", "a.zip": b"", "broken.mp3": b"", "._a.flac": b""}
    others["more.csv"] = b"artist,title\nMilo,Six"
    for name, content in others.items():
        Path("music", name).write_bytes(content)
    Path("music/Mara/loop").symlink_to("..")
    audio_file("outside/b.flac", artist="Mara", title="Seven")
    Path("music/linked").symlink_to("../outside")

    notes = "\n".join(segue.connect(str(sqlite)).import_songs("music").notes)
    assert locations(sqlite) == {"One": "Mara/a.flac", "Six": None, "Seven": "linked/b.flac"}
    for said in ("broken.mp3': it holds no audio", "line break", "not UTF-8", "artist is longer"):
        assert said in notes
    assert "Passed over 8 files with no songs" in notes


def test_names_that_the_tags_lack_come_from_the_path(db, database):
    for name in ("Mara/Tides/01 Pier.mp3", "Milo - Harbour.wav", "A/01.flac"):
        audio_file(f"music/{name}")
    audio_file("music/Amber Kite/Tides/02.flac", title="Slow Ferry")
    song("x/03 Quay.flac", "Track 03", "Otto")
    assert "from the path of 5 files" in db.import_songs("music").notes[0]
    audio_file("music/B/01.flac")  # It is not the same song as its namesake of the first scan.
    db.import_songs("music")
    keys = sorted(column(database, "SELECT key FROM songs"))
    assert keys[:4] == ["amber kite - slow ferry", "mara - pier", "milo - harbour", "otto - quay"]
    assert [key[:8] for key in keys[4:]] == ["partial:"] * 2


def test_an_id_that_was_copied_across_an_album_merges_no_songs(db, database):
    song("a.flac", "One", isrc="GBAAA2100001")
    song("b.flac", "Two", isrc="GBAAA2100001", mbid=MBID)
    assert "another title has the same one" in db.import_songs("music").notes[0]
    song("c.flac", "Three", mbid=MBID)
    db.import_songs("music")
    assert locations(database) == {"One": "a.flac", "Two": "b.flac", "Three": "c.flac"}


def test_a_corrected_title_with_the_same_id_keeps_the_song_and_a_merge_keeps_its_files(
    db, database
):
    song("a.flac", "Peir", mbid=MBID)
    db.import_songs("music")
    os.utime(song("a.flac", "Pier", mbid=MBID), (1, 1))
    song("b.flac", "Quay")
    db.import_songs("music")
    assert sorted(locations(database).values()) == ["a.flac", "b.flac"]
    db.import_plays([{"artist": "Mara", "title": "Quay", "mbid": MBID}])
    assert len(locations(database)) == 1
    assert counts(db.import_songs("music")) == (0, 0, 2, 0)


def test_a_sync_takes_a_removed_files_locations_and_keeps_its_plays(db, database):
    gone, damaged, _ = song("a.flac", "One"), song("b.flac", "Two"), song("c.flac", "Three")
    db.import_songs([{"song_id": "own", "title": "Own"}])
    db.import_songs("music")
    db.import_plays([{"artist": "Mara", "title": "One", "location": str(gone)}])
    gone.unlink()
    damaged.write_bytes(b"")
    assert "Still listing 2 files" in db.import_songs("music").notes[-1]
    assert locations(database)["One"] == "a.flac"

    assert counts(db.import_songs("music", sync=True)) == (0, 0, 1, 2)
    assert locations(database) == {"Own": None, "One": None, "Two": None, "Three": "c.flac"}
    assert rows(database, "SELECT * FROM song_locations") == []
    assert column(database, "SELECT title FROM plays JOIN songs s ON s.id = song_id") == ["One"]


def test_a_song_keeps_its_other_file_and_follows_a_move(db, database):
    copies = {name: song(name, "One") for name in ("a.flac", "a.mp3")}
    for number in range(5):
        song(f"old/{number}.flac", f"Tune {number}")
    db.import_songs("music")
    del copies[used := locations(database)["One"]]
    Path("music", used).unlink()
    Path("music/old").rename("music/new")
    assert counts(db.import_songs("music", sync=True)) == (5, 0, 1, 6)
    moved = {f"Tune {number}": f"new/{number}.flac" for number in range(5)}
    assert locations(database) == {"One": copies.popitem()[0], **moved}


def test_a_sync_refuses_to_lose_a_disk_and_spares_other_folders_and_sources(db, database):
    song("a.flac", "One")
    for number in range(4):
        song(f"disk/{number}.flac", f"Tune {number}")
    audio_file("other/b.flac", artist="Mara", title="Two")
    audio_file("bos/c.flac", artist="Mara", title="Three")
    db.import_songs(["music", "other"])
    db.import_songs("bos", source="bo")
    before = locations(database)
    for folder in ("music/disk", "bos"):
        shutil.rmtree(folder)
    with pytest.raises(BadInputError, match="would remove 4 of 6 songs' files"):
        db.import_songs("music", sync=True)
    Path("unmounted").mkdir()
    with pytest.raises(BadInputError, match="holds no files"):
        db.import_songs(["music", "unmounted"], sync=True, force=True)
    assert locations(database) == before

    db.import_songs("music", sync=True, force=True)
    assert {title for title, path in locations(database).items() if path} == {"One", "Two", "Three"}


def test_a_folder_of_only_damaged_files_is_refused(db):
    Path("a.flac").write_text("nothing")
    with pytest.raises(BadInputError, match=r"No audio file could be read:\n.*a\.flac"):
        db.import_songs("a.flac")
