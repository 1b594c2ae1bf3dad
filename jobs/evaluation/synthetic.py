"""A synthetic catalogue, for the demo, the tests and the benchmarks. Every name in it is made up.

Genres hold scenes, scenes hold artists, and artists have songs, with a long tail of popularity at
each level. A playlist grows around one song: mostly from that song's scene, sometimes from its
artist or its genre, and now and then from anywhere. A listener has a few such songs as the sides of
their taste, keeps to one side in a sitting, and mostly replays what they have lately played.
"""

import csv
from collections.abc import Iterable, Iterator, Sequence
from datetime import UTC, datetime, timedelta
from itertools import product
from pathlib import Path

import numpy as np

from warehouse.data.arrays import Floats, Integers

SOURCE = "synthetic"

_SONGS_PER_ARTIST = 8
_ARTISTS_PER_SCENE = 12
_MEAN_LENGTH = 15
_FROM_ARTIST_SCENE_GENRE_ANYWHERE = (0.1, 0.55, 0.25, 0.1)
_END, _DAYS = datetime(2025, 6, 30, tzinfo=UTC), 180  # The plays fall in the days before the end.
_SITTINGS, _PLAYS_PER_SITTING, _REPLAYED_SHARE = 40, 10, 0.6
_NEW_RELEASE_SHARE = 0.05

_GENRES = (
    "Rock",
    "Pop",
    "Electronic",
    "Hip Hop",
    "Folk",
    "Soul",
    "Jazz",
    "Metal",
    "Reggae",
    "Blues",
)
_MOODS = ("Late", "Sunday", "Rainy", "Road Trip", "Kitchen", "Summer", "Slow", "Study", "Party")
_QUALITIES = (
    *("Amber", "Borrowed", "Copper", "Distant", "Electric", "Faded", "Gentle", "Hollow", "Idle"),
    *("Jagged", "Kindred", "Lunar", "Marble", "Northern", "Open", "Paper", "Quiet", "Restless"),
    *("Silver", "Tidal", "Upper", "Velvet", "Winter", "Yellow", "Crooked", "Salted", "Woven"),
)
_THINGS = (
    *("Anchor", "Balloon", "Comet", "Daybreak", "Engine", "Fable", "Garden", "Harbour"),
    *("Island", "Junction", "Kite", "Lantern", "Meadow", "Notebook", "Orchard", "Postcard"),
    *("Quill", "Rooftop", "Signal", "Telescope", "Umbrella", "Valley", "Window", "Almanac"),
)
_BANDS = ("The {} {}s", "{} {}", "{} {} Club", "{} {} Trio", "{} {} Society", "DJ {} {}")
_TITLES = ("{} {}", "My {} {}", "Past the {} {}", "One {} {}", "No More {} {}s", "{} {} Waltz")


def write_catalogue(
    folder: Path, playlists: int, songs: int, seed: int = 0, listeners: int = 0
) -> list[Path]:
    """Write plain CSV files of songs, of playlists and, if there are listeners, of their plays."""
    random = np.random.default_rng(seed)
    artist = _groups(random, songs, songs // _SONGS_PER_ARTIST)
    scene = _groups(random, artist[-1] + 1, (artist[-1] + 1) // _ARTISTS_PER_SCENE)[artist]
    genre = _groups(random, scene[-1] + 1, len(_GENRES))[scene]
    appeal = random.lognormal(0, 1, songs) * random.lognormal(0, 1, songs)[artist]
    levels = np.stack([artist, scene, genre, np.zeros_like(genre)])

    themes = random.choice(songs, playlists, p=appeal / appeal.sum())
    lengths = 2 + random.negative_binomial(5, 5 / (5 + _MEAN_LENGTH - 2), playlists)
    playlist = np.repeat(np.arange(playlists), lengths)
    chosen = _draw_near(random, themes[playlist], levels, appeal)

    bands, titles = _names(random, _BANDS, artist[-1] + 1), _names(random, _TITLES, songs)
    moods = random.choice(_MOODS, playlists)
    names = [f"{m} {_GENRES[g]} (synthetic)" for m, g in zip(moods, genre[themes], strict=True)]
    song_rows = [[s + 1, bands[artist[s]], titles[s], _GENRES[genre[s]], ""] for s in range(songs)]
    for song in np.flatnonzero(random.random(songs) < _NEW_RELEASE_SHARE * bool(listeners)):
        song_rows[song][-1] = (_END - timedelta(days=random.uniform(0, 60))).date()
    entry_rows = ((p + 1, names[p], s + 1) for p, s in zip(playlist, chosen, strict=True))
    tables: dict[str, tuple[str, Iterable[Sequence[object]]]] = {
        "songs": ("song_id,artist,title,genres,released", song_rows),
        "playlists": ("playlist_id,playlist_name,song_id", entry_rows),
    }
    if listeners:
        plays = _plays(random, listeners, levels, appeal)
        tables["plays"] = "listener_id,song_id,played_at", plays
    return [_write(folder / f"synthetic-{name}.csv", *table) for name, table in tables.items()]


def _plays(
    random: np.random.Generator, listeners: int, levels: Integers, appeal: Floats
) -> Iterator[tuple[str, int, datetime]]:
    for listener in range(1, listeners + 1):
        sides = random.choice(len(appeal), random.integers(2, 4), p=appeal / appeal.sum())
        themes = random.choice(sides, _SITTINGS)
        drawn = _draw_near(random, themes.repeat(_PLAYS_PER_SITTING), levels, appeal)
        hours = np.sort(random.choice(24 * _DAYS, _SITTINGS, replace=False)) - 24 * _DAYS
        played: dict[int, list[int]] = {side: [] for side in sides}
        for hour, theme, songs in zip(hours, themes, np.split(drawn, _SITTINGS), strict=True):
            for place, song in enumerate(songs.tolist()):
                back = random.geometric(0.03)
                is_replay = random.random() < _REPLAYED_SHARE and back <= len(played[theme])
                played[theme].append(played[theme][-back] if is_replay else song)
                start = _END + timedelta(hours=int(hour), minutes=4 * place)
                yield f"synthetic-{listener}", played[theme][-1] + 1, start


def _groups(random: np.random.Generator, members: int, groups: int) -> Integers:
    """Return each member's group, in ascending order. Sizes are uneven, and no group is empty."""
    groups = min(max(groups, 1), members)
    sizes = 1 + random.multinomial(members - groups, random.dirichlet(np.full(groups, 2)))
    return np.repeat(np.arange(groups), sizes)


def _draw_near(
    random: np.random.Generator, themes: Integers, levels: Integers, appeal: Floats
) -> Integers:
    """Draw a song for each theme song, from its artist, scene or genre or anywhere, by appeal."""
    cumulative = np.append(0, appeal.cumsum())
    low = cumulative[[np.searchsorted(groups, groups, side="left") for groups in levels]]
    high = cumulative[[np.searchsorted(groups, groups, side="right") for groups in levels]]
    level = random.choice(len(levels), len(themes), p=_FROM_ARTIST_SCENE_GENRE_ANYWHERE)
    points = random.uniform(low[level, themes], high[level, themes])
    return np.searchsorted(cumulative[1:-1], points, side="right")


def _names(random: np.random.Generator, patterns: Sequence[str], count: int) -> list[str]:
    """Return distinct names, adding a number once the word combinations run out."""
    names = [form.format(*words) for form, *words in product(patterns, _QUALITIES, _THINGS)]
    random.shuffle(names)
    rounds = (divmod(number, len(names)) for number in range(count))
    return [f"{names[at]} {again + 1}" if again else names[at] for again, at in rounds]


def _write(path: Path, header: str, rows: Iterable[Sequence[object]]) -> Path:
    with path.open("w", encoding="utf-8", newline="") as file:
        print(header, end="\r\n", file=file)
        csv.writer(file).writerows(rows)
    return path
