"""The upgrade to schema 0016, which sorts stored locations by origin and clears credentials."""

import uuid

import pytest

from tests.sql import column, execute, rows
from warehouse.db.database import SqlDatabase
from warehouse.db.migrations import upgrade


@pytest.fixture
def old(url):
    upgrade(database := SqlDatabase(url), "0015")
    return database


def upgraded(database, locations, playlists, own_ids=""):
    """Store {song: location} and {source: songs}. Return {song: whose}, with None for everybody."""
    for key, location in locations.items():
        source = "app" if key in own_ids else "shared"
        insert = "INSERT INTO songs (source, key, location) VALUES (:source, :key, :location)"
        execute(database, insert, source=source, key=key, location=location)
    for source, keys in playlists.items():
        execute(
            database,
            "INSERT INTO playlists (source, key) VALUES (:source, 'p')",
            f"""INSERT INTO playlist_songs (playlist_id, position, song_id)
                SELECT p.id, s.id, s.id FROM playlists p, songs s
                WHERE p.source = :source AND s.key IN ({", ".join(map(repr, keys))})""",
            source=source,
        )
    upgrade(database)
    found = rows(
        database,
        """SELECT key, NULL, location FROM songs WHERE location IS NOT NULL UNION ALL
           SELECT key, l.source, l.location FROM song_locations l JOIN songs ON id = song_id""",
    )
    assert sorted(row[2] for row in found) == sorted(filter(None, locations.values()))
    return {key: source for key, source, _ in found}


def test_one_persons_paths_stay_theirs(old):
    locations = {"a": "/home/ann/a.mp3", "b": "b.mp3", "c": "C:\\Users\\Ann\\c.mp3", "d": None}
    assert upgraded(old, locations, {"default": "abd"}) == dict.fromkeys("abc", "default")


def test_a_song_that_several_sources_have_goes_with_the_others_of_its_folder(old):
    locations = {key: f"/home/ann/{key}.mp3" for key in "abc"}
    locations |= {key: f"https://bob.example/{key}.mp3" for key in "de"} | {"f": None}
    whose = upgraded(old, locations, {"ann": "abd", "bob": "ade", "app": "abdef"})
    assert whose == {"a": "ann", "b": "ann", "c": "ann", "d": "bob", "e": "bob"}


def test_a_location_that_two_sources_could_have_given_is_kept_for_neither(old):
    assert upgraded(old, {"a": "/home/ann/a.mp3"}, {"ann": "a", "bob": "a"}) == {"a": ""}


def test_a_catalogues_locations_stay_everybodys(old):
    locations = {key: f"https://cdn.example/{key}.mp3" for key in "abc"} | {"d": "/home/ann/d.mp3"}
    whose = upgraded(old, locations, {"app": "ad"}, own_ids="ad")
    assert whose == {"a": None, "b": None, "c": None, "d": "app"}


def test_credentials_are_cleared_from_locations_and_from_names(old):
    execute(old, "INSERT INTO artists (name) VALUES ('ftp://a:zyxwa@h/a'), ('ftp://h/a')")
    for number in "12":
        execute(
            old,
            """INSERT INTO songs (source, key, title, location, artist_id)
               VALUES ('shared', 'ada - ' || :link, :title, :link, 1)""",
            "INSERT INTO song_aliases SELECT 'former:' || key, id FROM songs WHERE title = :title",
            link=f"https://ann:zyxwa@h.example/stream?id=7&t=zyxwa{number}",
            title=f"stream?p=zyxwa{number}",
        )
    upgrade(old)
    tables = ["songs", "artists", "song_artists", "song_aliases", "song_locations"]
    assert "zyxwa" not in str([rows(old, f"SELECT * FROM {table}") for table in tables])
    assert column(old, "SELECT location FROM songs") == ["https://h.example/stream?id=7"] * 2


def test_a_role_has_the_rights_on_the_new_table_that_it_has_on_songs(postgres_url):
    upgrade(database := SqlDatabase(postgres_url), "0015")
    role = f"importer_{uuid.uuid4().hex}"
    execute(database, f"CREATE ROLE {role}", f"GRANT SELECT, INSERT ON songs TO {role}")
    upgrade(database)
    may = "SELECT has_table_privilege(:role, 'song_locations', :right)"
    rights = [column(database, may, role=role, right=r) for r in ("SELECT", "INSERT", "DELETE")]
    assert rights == [[True], [True], [False]]
