"""Credits, versions and flags, from the import to the lists."""

import csv
import json
from pathlib import Path

import pytest

import segue

SAMPLES = Path(__file__).parents[2] / "warehouse/importers/saving/samples"
FILLER = [f"Singer {number} - Song {number}" for number in range(6)]


@pytest.fixture
def db(database):
    return segue.connect(database.url.render_as_string(hide_password=False))


def fill(db, *songs, **columns):
    """The playlist A holds one song, which B holds with all the others."""
    names = [song.split(" - ", 1) for song in ("Odo - Start", *songs)]
    rows = [{"playlist": "B", "artist": artist, "title": title} for artist, title in names]
    db.import_playlists([{**rows[0], "playlist": "A", **columns}, *rows])


def run(db, **settings):
    url = db._storage.url.render_as_string(hide_password=False)
    segue.connect(url, settings=settings).run(["noisy_bayes"], evaluate=False)


def titles(db, playlist="A"):
    return {row.title for row in db.lists(playlist)}


def artists_of(db, title):
    query = """
        SELECT name, role FROM song_artists
        JOIN songs s ON s.id = song_id WHERE title = :title ORDER BY position
    """
    return [(row.name, row.role) for row in db.sql(query, {"title": title})]


def test_other_spellings_of_a_playlists_songs_are_not_offered(db):
    db.import_playlists(SAMPLES / "spellings.csv")
    run(db)
    assert titles(db) == set()
    run(db, rules={"other_releases": True})
    assert len(titles(db)) == 11


def test_an_artists_block_covers_duets_at_once_and_every_night(db):
    db.import_playlists(SAMPLES / "block-collaboration.csv")
    run(db)
    recommender = db.recommender()
    assert titles(db) == {"Low Tide", "Duet", "Guest"}
    db.block(artists="Amber Kite")
    assert titles(db) == set()
    assert len(recommender.recommend(playlist="A")) == 0
    run(db)
    db.unblock(db.blocks()[0].id)
    assert titles(db) == set()


def test_a_block_covers_guests_and_spellings_that_come_later(db, caplog):
    fill(db, "Milo - Pier (w/ The Sel & Fumée)", "Sel and Fumee - Mast", "Sel - Salt")
    db.block(artists="sel &amp; fumée", playlist="A")
    db.import_songs([{"artist": "THE SEL + FUMEE", "title": "Rope"}])
    run(db)
    assert titles(db) == {"Salt"}
    db.block(artists="Sel")
    assert "does not cover 'Sel and Fumee', 'THE SEL + FUMEE'" in caplog.text


@pytest.mark.parametrize("step", [1, -1])
def test_a_title_that_comes_with_two_guests_keeps_both(db, step):
    for guest in ["Ada", "Bea", "Cleo"][::step]:
        db.import_songs([{"artist": f"Milo feat. {guest}", "title": "Pier"}])
    fill(db, "Milo - Pier")
    run(db)
    assert db.lists("A")[0].credit == "Milo feat. Ada, Bea, Cleo"
    assert artists_of(db, "Pier")[::3] == [("Milo", "main"), ("Cleo", "guest")]


def test_the_cap_counts_guests(db):
    fill(db, "Milo - One", "Ada feat. Milo - Two", "Bea - Three (feat. Milo)", "Cleo - Four")
    run(db, rules={"per_artist": 2})
    assert len(titles(db)) == 3
    assert "Four" in titles(db)


def test_a_songs_block_names_its_versions_and_can_cover_them(db, caplog):
    fill(db, "Milo - Pier", "Milo - Pier - 2011 Remaster", "Milo - Pier Two")
    db.block("Milo - Pier")
    assert "not cover 1 other version of 'Milo - Pier': 'Milo - Pier - 2011" in caplog.text
    run(db)
    assert titles(db) == {"Pier - 2011 Remaster", "Pier Two"}
    assert db.block("Milo - Pier", versions=True)[0].with_versions
    assert titles(db) == {"Pier Two"}
    db.import_songs([{"artist": "Milo", "title": "Pier (Live)"}])
    run(db)
    assert titles(db) == {"Pier Two"}


def test_a_split_can_be_corrected_and_the_correction_undone(db):
    fill(db, "Salt - One", "Rope - Two", "Salt & Rope - Three")
    assert [row.artist for row in db.credits()] == ["Salt", "Rope"]
    db.correct_credit("Salt and Rope", "Salt & Rope")
    assert artists_of(db, "Three") == [("Salt & Rope", "main")]
    db.correct_credit("Salt & Rope", None)
    assert len(artists_of(db, "Three")) == 2
    with pytest.raises(segue.NotFoundError, match="No song is credited"):
        db.correct_credit("Salt & Pepper", ["Salt", "Pepper"])


def test_songs_that_an_application_inserts_have_credits_too(db, database):
    fill(db, "Milo - Pier")
    db.block(artists="Milo")
    with database.write() as connection:
        for number, title in enumerate(["Start - Live", "Mast (feat. Milo)", "Rope"], 100):
            connection.exec_driver_sql(f"""
                INSERT INTO songs (id, key, title, artist_id)
                SELECT {number}, '{number}', '{title}', id FROM artists WHERE name = 'Odo'
            """)
    assert [row.title for row in db.recommend(playlist="A")] == ["Rope"]
    run(db)
    assert artists_of(db, "Mast (feat. Milo)") == [("Odo", "main"), ("Milo", "guest")]


def test_avoided_flags_leave_lists_full_even_for_a_new_playlist(db, database):
    fill(db, *FILLER, avoid="not-de")
    flags = ["not-DE", "explicit", "explicit|not-DE"]
    flagged = [{"artist": f"Singer {n}", "title": f"Song {n}", "flags": flags[n]} for n in range(3)]
    db.import_songs(flagged)
    run(db, run={"top": 3})
    assert titles(db) == {"Song 1", "Song 3", "Song 4"}
    with database.write() as connection:
        connection.exec_driver_sql("INSERT INTO playlists (key, avoid) VALUES ('new', 'Explicit')")
    assert titles(db, "new") == {"Start", "Song 0", "Song 3"}
    run(db, run={"top": 3}, rules={"avoid": ["explicit"]})
    assert titles(db) == {"Song 3", "Song 4", "Song 5"}


def test_a_listener_avoids_flags(db):
    db.import_songs([{"song_id": "b", "flags": "explicit"}])
    ratings = [{"user": "bo", "song_id": song, "rating": 4, "avoid": None} for song in "abc"]
    db.import_ratings([*ratings, {"user": "ann", "song_id": "a", "rating": 5, "avoid": "explicit"}])
    db.run(["biased_mf"], evaluate=False)
    assert [row.song_key for row in db.lists(listener="ann")] == ["c"]


def test_details_reach_the_views_and_the_exports(db):
    fill(db, "Milo - Pier")
    details = {"album": "Tides", "year": 1981, "duration": 225}
    db.import_songs([{"artist": "Milo", "title": "Pier", **details}])
    run(db)
    assert {column: db.lists("A")[0][column] for column in details} == details
    for name in ("a.csv", "a.m3u8", "a.jspf"):
        db.export(name, playlist="A")
    [row] = csv.DictReader(Path("a.csv").read_text().splitlines())
    assert (row["album"], row["year"], row["duration"]) == ("Tides", "1981", "225.0")
    assert "#EXTINF:225,Milo - Pier\n#EXTALB:Tides\n" in Path("a.m3u8").read_text()
    [track] = json.loads(Path("a.jspf").read_text())["playlist"]["track"]
    assert (track["album"], track["duration"]) == ("Tides", 225_000)


def test_a_playlist_is_found_as_an_exporter_named_it_or_else_suggested(db):
    db.import_playlists([{"playlist": "Road_Trip", "song_id": 1}, {"playlist": "B", "song_id": 2}])
    assert db.recommend(playlist="Road Trip")[0].song_key == "2"
    with pytest.raises(segue.NotFoundError, match="Did you mean 'Road_Trip'"):
        db.recommend(playlist="road trips")
