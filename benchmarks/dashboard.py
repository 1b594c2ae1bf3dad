"""Time the warm dashboard's views: python -m benchmarks.dashboard URL, after a night there."""

import random
from collections.abc import Callable
from statistics import median
from time import perf_counter
from urllib.parse import urlencode

import typer

import segue
from benchmarks.timing import print_table
from segue.dashboard import create_app

_KEYS = "SELECT key AS text FROM {}"
_TITLES = "SELECT title AS text FROM songs WHERE length(title) BETWEEN 5 AND 100"
_ARTISTS = "SELECT name AS text FROM artists WHERE length(name) BETWEEN 5 AND 100"
_CREDITS = """
    SELECT title || ' by ' || name AS text FROM songs JOIN artists ON artists.id = artist_id
    WHERE length(title || name) BETWEEN 5 AND 100
"""
_BEST_KNOWN = """
    SELECT key AS text FROM songs JOIN playlist_songs ON song_id = id
    GROUP BY id, key ORDER BY count(*) DESC LIMIT 100
"""


def _with_a_typo(text: str) -> str:
    """Replace the middle letter of the longest word."""
    word = max(text.split(), key=len)
    at = len(word) // 2
    return text.replace(word, word[:at] + ("q" if word[at] == "x" else "x") + word[at + 1 :], 1)


# Each view has its route, its argument, the texts to draw from, and what is typed for a text.
_VIEWS: dict[str, tuple[str, str, str, Callable[[str], str]]] = {
    "A search for a key": ("/search", "q", _KEYS.format("songs"), str),
    "A search for a title": ("/search", "q", _TITLES, str),
    "A search for a title, with a typo": ("/search", "q", _TITLES, _with_a_typo),
    "A search for an artist, with a typo": ("/search", "q", _ARTISTS, _with_a_typo),
    "A search for a title by an artist, with a typo": ("/search", "q", _CREDITS, _with_a_typo),
    "Suggestions for two letters": ("/suggest", "q", _TITLES, lambda title: title[:2]),
    "A playlist": ("/playlist", "key", _KEYS.format("playlists"), str),
    "A song": ("/song", "key", _KEYS.format("songs"), str),
    "One of the 100 best known songs": ("/song", "key", _BEST_KNOWN, str),
    "A list for a typed song": ("/try", "songs", _KEYS.format("songs"), str),
}


def main(url: str, requests: int = 50, only_search: bool = False) -> None:
    """With --only-search, the database needs no night."""
    db, rows = segue.connect(url), []
    client, seeded = create_app(db).test_client(), random.Random(0)
    for title, (route, argument, query, typed) in _VIEWS.items():
        if (only_search and argument != "q") or not (texts := db.sql(query)["text"]):
            continue
        times = []
        for text in map(typed, seeded.choices(texts, k=requests + 1)):
            start = perf_counter()
            if client.get(f"{route}?{urlencode({argument: text})}").status_code != 200:
                raise SystemExit(f"{route} failed for {text!r}.")
            times.append(1000 * (perf_counter() - start))
        first, *warm = times
        rows.append([title, *(f"{each:.0f}" for each in (first, median(warm), max(warm)))])
    print_table(["View", "The first, ms", "Median", "Slowest"], rows)


if __name__ == "__main__":
    typer.run(main)
