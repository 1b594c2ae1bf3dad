"""A small music folder, and listeners who have also played songs that are not in it."""

from datetime import UTC, datetime, timedelta
from pathlib import Path

from tests.audio import audio_file

SETTINGS = {"run.evaluate": False, "run.similar": False, "run.top": 5, "rules.playable": True}
SETTINGS |= {"run.models": "taste,popularity", "taste.learn": False, "rules.per_artist": 0}
ARTISTS = ["Renée", "#1 Fans", "Salt & Rope", "50%Face"]
OWNED = range(30, 38)  # The numbers of each artist's songs that have a file. They are played least.
_PLAYED = [".flac", ".mp3", ".opus", ".wav"]


def song(artist, number):
    return {"artist": artist, "title": f"Tune{number}"}


def make_folder():
    for artist, suffix in zip(ARTISTS, _PLAYED, strict=True):
        for number in OWNED:
            audio_file(f"music/{artist}/{number}{suffix}", **song(artist, number))


def plays(listener, numbers, times=1):
    start = datetime(2021, 7, 30, tzinfo=UTC)
    heard = [song(artist, number) for number in numbers for artist in ARTISTS] * times
    return [
        {"listener_id": listener, "played_at": start + timedelta(minutes=4 * at), **each}
        for at, each in enumerate(heard)
    ]


def fill(db):
    """Import the folder and the plays, and run a night."""
    make_folder()
    db.import_songs(Path("music"))
    mostly_elsewhere = plays("me", OWNED[:4]) + plays("me", range(25), times=3)
    db.import_plays(mostly_elsewhere + plays("Bo", range(20, 36)))
    lists = {"few": range(2), "all": range(38), "most": range(30)}
    db.import_playlists(
        [{"playlist": name, **song(ARTISTS[0], n)} for name, ns in lists.items() for n in ns]
    )
    db.run()
