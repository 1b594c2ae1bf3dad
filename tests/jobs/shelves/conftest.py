"""A synthetic service: four genres of six acts with twelve songs each, and a few listeners."""

import random
from datetime import UTC, date, datetime, timedelta

import pytest

import segue
from jobs.night import rests

GENRES = ["Folk", "Metal", "Kids", "Christmas"]
LATEST = datetime(2021, 7, 30, tzinfo=UTC)  # Shelves must work on an old export.
SETTINGS = {"run.evaluate": False, "run.similar": False, "run.models": "taste,blend", "run.top": 10}
SETTINGS |= {"taste.learn": False, "blend.learn": False}


def song(genre, act, number):
    names = {"artist": f"{genre} {act}", "title": f"Tune {number}"}
    return {"song_id": f"{genre}-{act}-{number}", **names}


def plays(listener, genre, days_ago, times=1, acts=(1, 2, 3, 4), numbers=(1, 2, 3)):
    heard = [song(genre, act, number) for number in numbers for act in acts] * times
    start = LATEST - timedelta(days=days_ago)
    return [
        {"listener_id": listener, "played_at": start + timedelta(minutes=4 * at), **each}
        for at, each in enumerate(heard)
    ]


def _fill(db):
    seeded = random.Random(0)
    catalogue = {g: [song(g, act, n) for act in range(1, 7) for n in range(1, 13)] for g in GENRES}
    rows = [
        each | {"genres": genre, "released": date(1990 + int(each["title"][5:]), 1, 1)}
        for genre, songs in catalogue.items()
        for each in songs
    ]
    rows += [
        song("Folk", act, 99) | {"genres": "Folk", "released": date(2021, 7, 23)} for act in (2, 3)
    ]
    live = {"song_id": "live", "artist": "Folk 1", "title": "Tune 5 - Live"}
    db.import_songs([*rows, live | {"genres": "Folk", "released": date(2000, 1, 1)}])
    db.import_playlists(
        [
            {"playlist_id": f"{genre}{n}", "song_id": each["song_id"]}
            for genre, songs in catalogue.items()
            for n in range(14)
            for each in seeded.sample(songs, 14)
        ]
    )
    db.import_plays(
        plays("both", "Folk", 0, times=4)
        + plays("both", "Metal", 10)
        + plays("both", "Folk", 100, times=3, numbers=(7, 8))
        + plays("parent", "Kids", 0, times=10)
        + plays("parent", "Folk", 3)
        + plays("december", "Christmas", 220, times=3)
        + plays("december", "Metal", 0, times=2)
        + plays("few", "Folk", 0, acts=(1,), numbers=(1, 2))
    )
    hated = [{"listener_id": "onlyhate", "rating": 1, **song("Metal", 1, n)} for n in range(1, 7)]
    db.import_ratings(hated, scale="1-5")
    db.run()


@pytest.fixture
def connect(database, url, once):
    def connect(**settings):
        return segue.connect(url, settings=SETTINGS | settings)

    once(database, lambda: _fill(connect()))
    return connect


@pytest.fixture
def db(connect):
    """After one night."""
    return connect()


@pytest.fixture
def calendar(monkeypatch):
    """`calendar(n)` makes nights run n days from now, and returns noon of that day."""
    start = rests.today()

    def move_to(days):
        monkeypatch.setattr(rests, "today", lambda: start + days)
        return datetime(1970, 1, 1, 12, tzinfo=UTC) + timedelta(days=start + days)

    return move_to


def shelves_of(db, listener):
    """Return the keys of the served songs, by shelf."""
    found = {}
    for row in db.shelves(listener=listener):
        found.setdefault(row.shelf, []).append(row.song_key)
    return found


def genres_in(keys):
    return {key.partition("-")[0].replace("live", "Folk") for key in keys}
