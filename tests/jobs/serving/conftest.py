import random

import pytest

import segue

SETTINGS = {
    "run.evaluate": False,
    "run.similar": False,
    "run.top": 8,
    "blend.learn": False,
    "taste.learn": False,
    "nmf.factors": 3,
}


def song(number):
    """Twenty bands have four songs each. Every tenth song also has a live version."""
    title = f"Song {number % 100}" + " - Live" * (number >= 100)
    return {"song_id": f"s{number}", "artist": f"Band {number % 100 // 4}", "title": title}


@pytest.fixture
def connect(database, url, once):
    """Connect, with further settings, to 24 synthetic playlists and 8 listeners who own them."""

    def connect(**settings):
        return segue.connect(url, settings=SETTINGS | settings)

    def fill():
        seeded, numbers = random.Random(0), [*range(80), *range(100, 180, 10)]
        db = connect()
        db.import_playlists(
            [
                {
                    "playlist_id": f"p{n}",
                    "playlist_name": f"Mix {n}",
                    "owner": f"u{n % 12}",
                    **song(s),
                }
                for n in range(24)
                for s in seeded.sample(numbers[n % 2 :: 2], 8) + seeded.sample(numbers, 2)
            ]
        )
        db.import_plays(
            [
                {"listener_id": f"u{n}", "plays": seeded.randint(1, 9), **song(s)}
                for n in range(8)
                for s in seeded.sample(numbers, 8)
            ]
        )

    once(database, fill)
    return connect


@pytest.fixture
def db(connect):
    return connect()
