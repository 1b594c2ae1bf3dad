"""One listener's history, exported in parts by every service, and imported in any order."""

import random
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

import pytest

from tests.warehouse.importers.catalogue import plays
from tests.warehouse.importers.formats.reading import save
from warehouse.importers import ImportOptions, import_files

LENGTHS = {"Pier": 150, "Mast": 200, "Rope": 421}


class Play(NamedTuple):
    title: str
    start: datetime
    end: datetime
    ms: int


def listen(chance):
    """Songs follow each other at once, often on repeat, and across midnight. Some are skipped."""
    now = datetime(2025, 1, 1, 22, tzinfo=UTC)
    for _ in range(80):
        title = chance.choice(list(LENGTHS))
        ms = LENGTHS[title] * 1000 if chance.random() < 0.7 else chance.randrange(1000, 14000)
        start, now = now, now + timedelta(milliseconds=ms)
        yield Play(title, start, now, ms)


def scrobbled(history):
    return [play for play in history if play.ms >= 30_000]


def short(history):
    return "json", [
        {"endTime": f"{end:%F %R}", "artistName": "Milo", "trackName": title, "msPlayed": ms}
        for title, _, end, ms in history
    ]


def extended(history):
    names = ["master_metadata_album_artist_name", "master_metadata_track_name", "ts", "ms_played"]
    return "json", [
        dict(zip(names, ["Milo", title, f"{end:%FT%TZ}", ms], strict=True))
        for title, _, end, ms in history
    ]


def listenbrainz(history):
    return "json", [
        {
            "listened_at": int(play.start.timestamp()) + 2,
            "track_metadata": {"artist_name": "Milo", "track_name": play.title},
        }
        for play in scrobbled(history)
    ]


def lastfm(history):
    return "csv", "".join(f"Milo,,{p.title},{p.start:%d %b %Y %R}\n" for p in scrobbled(history))


def table(history):
    return "json", [
        {"artist": "Milo", "title": title, "played_at": f"{end:%F %T}", "ms_played": ms}
        for title, _, end, ms in history
    ]


@pytest.mark.parametrize("seed", [0, 3])
def test_each_play_counts_once(sqlite, seed):
    chance = random.Random(seed)
    history, exported, files = list(listen(chance)), set(), []
    for number, export in enumerate([short, extended, listenbrainz, lastfm, table] * 2):
        start = chance.randrange(60)
        part = history[start : start + chance.randrange(15, 40)]
        exported.update(scrobbled(part) if export in (listenbrainz, lastfm) else part)
        suffix, content = export(part)
        files.append(save(f"{number}.{suffix}", content))
    chance.shuffle(files)
    for some in (files[:1], files[1:5], files[4:]):
        import_files(sqlite, "plays", some, ImportOptions())
    assert sorted(plays(sqlite, "title")) == sorted((play.title,) for play in exported)
    again = import_files(sqlite, "plays", files, ImportOptions(sync=True)).counts[0]
    assert (again.added, again.replaced, again.removed) == (0, 0, 0)
