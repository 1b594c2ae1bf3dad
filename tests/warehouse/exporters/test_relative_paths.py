"""A path leads to the same file from the export as it did from the imported file."""

import json
from io import BytesIO
from pathlib import Path

import pytest

import segue
from tests.audio import audio_file

SONG = [{"song_source": "shared", "song_key": "mara - pier"}]
JSPF = '{"playlist": {"track": [{"creator": "Mara", "title": "Pier", "location": "%s"}]}}'


@pytest.fixture
def db(sqlite):
    Path("lists").mkdir()
    Path("out/deep").mkdir(parents=True)
    return segue.connect(str(sqlite))


def place(db, path="out/deep/x.m3u8"):
    db.export_list(SONG, path)
    return Path(path).read_text(encoding="utf-8").splitlines()[-1]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.m3u", "#EXTINF:1,Mara - Pier\n../music/Renée 1.mp3"),
        ("a.m3u", "#EXTINF:1,Mara - Pier\n..\\music\\Renée 1.mp3"),
        ("a.m3u", "#EXTINF:1,Mara - Pier\n../music/Rene\u0301e 1.mp3"),
        ("a.pls", "[playlist]\nFile1=../music/Renée 1.mp3\nTitle1=Mara - Pier"),
        ("a.jspf", JSPF % "../music/Ren%C3%A9e%201.mp3"),
        ("a.csv", "artist,title,location\nMara,Pier, ./../music/Renée 1.mp3"),
    ],
)
def test_a_relative_path_is_resolved_and_written_relative_to_the_export(db, name, content):
    file = audio_file("music/Renée 1.mp3")
    Path("lists", name).write_text(content, encoding="utf-8")
    db.import_playlists(f"lists/{name}")
    assert place(db) == "../../music/Renée 1.mp3"
    Path("link").symlink_to("out/deep")
    assert place(db, "link/y.m3u8") == "../../music/Renée 1.mp3"
    db.export_list(SONG, "out/x.jspf")
    [track] = json.loads(Path("out/x.jspf").read_bytes())["playlist"]["track"]
    assert track["location"] == ["../music/Ren%C3%A9e%201.mp3"]
    db.export_list(SONG, stream := BytesIO(), format="m3u8")
    assert stream.getvalue().decode().splitlines()[-1] == str(file)


@pytest.mark.parametrize("name", ["#1.mp3", " 1.mp3", "re:1.mp3"])
def test_a_name_that_a_player_would_misread_starts_with_its_folder(db, name):
    db.import_songs(audio_file(f"out/deep/{name}", artist="Mara", title="Pier"))
    assert place(db) == f"./{name}"


def test_a_path_that_leads_to_no_file_here_stays_as_it_is_unless_a_scan_has_the_song(db):
    Path("lists/a.m3u").write_text("#EXTINF:1,Mara - Pier\nMara/1.mp3")
    assert "no file for 1 relative path in a.m3u" in db.import_playlists("lists").notes[-1]
    assert place(db) == "Mara/1.mp3"
    db.import_songs(audio_file("music/1.mp3", artist="Mara", title="Pier"))
    db.import_playlists("lists")
    assert place(db) == "../../music/1.mp3"
