"""Listeners' lists and shelves as files, and the folder of shelves."""

import csv
import json
import os
import shutil
from io import BytesIO
from pathlib import Path

import duckdb
import pytest

from segue import connect
from tests import music
from tests.mpd import running_mpd
from tests.sql import execute
from warehouse.errors import BadInputError

MBID = "8f3471b5-7e6a-48da-86a9-c1c07a0f47ae"
FOLDER = Path("music/Segue")


@pytest.fixture
def db(database, url):
    db = connect(url, settings=music.SETTINGS)
    music.fill(db)
    return db


def lines(path):
    return Path(path).read_text(encoding="utf-8").splitlines()


def files():
    return {path.name: path.read_bytes() for path in FOLDER.iterdir()}


def test_mpd_loads_an_exported_shelf_and_finds_every_file(mpd_program, sqlite, segue):
    music.fill(db := connect(str(sqlite), settings=music.SETTINGS))
    assert segue("--db", sqlite, "export", FOLDER, "--shelves").code == 0
    shelf = db.shelves(listener="me", shelf="mix_1")
    Path("music").rename("mounted elsewhere")
    with running_mpd(mpd_program, Path("mounted elsewhere")) as ask:
        ask('load "Segue/me - mix_1.m3u8"')
        queue = [value for name, value in ask("playlistinfo") if name == "file"]
        assert {Path(file).suffix for file in queue} == {".flac", ".mp3", ".opus", ".wav"}
        found = [dict(ask(f'lsinfo "{file}"')) for file in queue]  # These are the files' own tags.
        assert [(tags["Artist"], tags["Title"]) for tags in found] == shelf.select(
            "artist", "title"
        ).tuples


def test_a_listeners_lists_and_shelves_are_exported_as_the_views_show_them(db, url, segue):
    def table(*arguments):
        result = segue("--db", url, "export", *arguments)
        assert result.code == 0, result.err
        return [*csv.DictReader(result.out.splitlines())]

    def keys(rows):
        return [row["song_key"] for row in rows]

    shelves = db.shelves(listener="me")
    assert keys(table("--listener", "me")) == keys(db.lists(listener="me"))
    assert keys(table("--listener", "me", "--shelves")) == keys(shelves)
    assert keys(table("--listener", "me", "--shelf", "mix_1")) == keys(shelves.where(shelf="mix_1"))
    assert {row["listener_key"] for row in table("--model", "taste")} == {"me", "Bo"}
    db.export("shelves.parquet", shelves=True)
    assert duckdb.sql("FROM 'shelves.parquet' WHERE listener_key = 'me'").shape[0] == len(shelves)

    for rows, which, title in [
        (db.lists(listener="me"), {}, "Songs for me"),
        (shelves.where(shelf="on_repeat"), {"shelf": "on_repeat"}, "On repeat (me)"),
    ]:
        db.export("one.m3u8", listener="me", **which)
        db.export_list(rows, "same.m3u8")
        assert lines("one.m3u8") == lines("same.m3u8")
        assert lines("one.m3u8")[1] == f"#PLAYLIST:{title}"
    db.export_list(db.recommend(listener="me"), "asked.m3u8")
    assert lines("asked.m3u8")[1] == "#PLAYLIST:Recommended songs"

    for which, reason in [
        ({"playlist": "few", "model": "taste"}, "has lists for listeners, and none for playlists"),
        ({"listener": "nobody"}, "No listener has the key"),
        ({"listener": "me", "shelf": "mix_9"}, "has no shelf 'mix_9'"),
        ({"shelf": "mix_1"}, "belongs to a"),
        ({"listener": "me", "shelves": True}, "Name a folder"),
    ]:
        with pytest.raises(BadInputError, match=reason):
            db.export("refused.m3u8", **which)
    assert not Path("refused.m3u8").exists()


@pytest.mark.parametrize("suffix", ["m3u8", "jspf"])
def test_a_folder_of_shelves_loses_and_replaces_only_segues_own_files(db, database, suffix):
    def export(**which):
        db.export(FOLDER, shelves=True, format=suffix, **which)

    export()
    first = files()
    discover, repeat, mix = (
        FOLDER / f"me - {name}.{suffix}" for name in ("discover", "on_repeat", "mix_1")
    )
    os.utime(discover, (1, 1))
    export()
    assert (files(), discover.stat().st_mtime) == (first, 1)

    shutil.copy(mix, FOLDER / f"kept.{suffix}")
    (FOLDER / f"me - mix_2.{suffix}").write_text("mine")
    repeat.write_bytes(first[repeat.name].replace(b"Tune", b"Tone", 1))
    users = {name: text for name, text in files().items() if text != first.get(name)}
    db.block(db.lists(listener="me")[0].song_key)
    execute(database, "DELETE FROM shelf_lists WHERE shelf = 'mix_1'")
    with pytest.raises(BadInputError, match=f"Did not replace 1 file .*{repeat.name}"):
        export(listener="me")
    assert not mix.exists()
    assert discover.read_bytes() != first[discover.name]
    others = {name: text for name, text in first.items() if name.startswith("Bo - ")}
    assert others
    assert files().items() >= (users | others).items()

    execute(database, "DELETE FROM listeners")
    export()
    assert files() == users


def test_an_import_of_the_folder_reads_a_copy_but_not_the_shelves_themselves(db):
    db.export(FOLDER, shelves=True)
    shutil.copy(FOLDER / "me - on_repeat.m3u8", "music/kept.m3u8")
    db.import_playlists("music", source="folder")
    assert db.sql("SELECT name FROM playlists WHERE source = 'folder'")["name"] == [
        "On repeat (me)"
    ]


def test_a_playlists_shelf_does_not_take_the_file_of_a_listener_with_its_key(db):
    db.import_songs([music.song("Renée", 37) | {"released": "2021-07-23"}])
    db.import_playlists([{"playlist": "me", **music.song("Renée", 1)}])
    db.run()
    db.export(FOLDER, shelves=True)
    before = files()
    db.export(FOLDER, shelves=True, playlist="me")
    [added] = files().keys() - before.keys()
    assert "../Renée/37.flac" in lines(FOLDER / added)
    assert files().items() > before.items()


def test_listeners_whose_keys_look_alike_get_files_of_their_own(db):
    alike = ["Me", "../me", "m" * 300, "m" * 301]
    db.import_plays([row for key in alike for row in music.plays(key, [1])])
    db.import_plays(music.plays("me", [1]), source="other")
    db.export(FOLDER, shelves=True)
    assert len({name.lower() for name in files() if "discover" in name}) == 7
    before = files()
    db.export(FOLDER, shelves=True, source="other")
    assert files() == before


def test_listenbrainz_gets_a_private_list_of_the_songs_with_its_ids_and_no_paths(db, caplog):
    with pytest.raises(BadInputError, match="takes none of the songs"):
        db.export("list.jspf", listener="me", format="listenbrainz")
    _, known, *_, last = db.lists(listener="me")
    db.import_songs([{"artist": known.artist, "title": known.title, "mbid": MBID}])
    caplog.clear()
    db.export(file := BytesIO(), listener="me", format="listenbrainz")
    playlist = json.loads(file.getvalue())["playlist"]
    assert playlist["title"] == "Songs for me"
    assert playlist["extension"] == {"https://musicbrainz.org/doc/jspf#playlist": {"public": False}}
    [track] = playlist["track"]
    assert track["identifier"] == [f"https://musicbrainz.org/recording/{MBID}"]
    assert "location" not in track
    assert "Left 4 of 5 songs out" in caplog.text
    assert f"{last.artist} - {last.title}" in caplog.text


def test_a_folder_of_shelves_warns_of_songs_that_have_no_file(db, url, caplog):
    db.export(FOLDER, shelves=True)
    assert "with no file" not in caplog.text
    connect(url, settings=music.SETTINGS | {"rules.playable": False}).run()
    db.export(FOLDER, shelves=True)
    assert "songs with no file for a music server to play" in caplog.text


def test_a_scan_says_nothing_of_the_shelves_in_its_folder(db):
    db.export(FOLDER, shelves=True)
    assert db.import_songs(Path("music")).notes == []


def test_a_night_on_a_music_folder_alone_asks_for_plays(sqlite):
    music.make_folder()
    (db := connect(str(sqlite))).import_songs(Path("music"))
    with pytest.raises(BadInputError, match=r"Add some with .*import_plays"):
        db.run()
