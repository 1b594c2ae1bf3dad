"""Time the warm dashboard's views: python -m benchmarks.dashboard URL, after a night there."""

import random
from statistics import median
from time import perf_counter
from urllib.parse import urlencode

import typer

import segue
from benchmarks.timing import print_table
from segue.dashboard import create_app

_VIEWS = {
    "A search for a key": ("/search", "q", "songs"),
    "A playlist": ("/playlist", "key", "playlists"),
    "A song": ("/song", "key", "songs"),
    "A list for a typed song": ("/try", "songs", "songs"),
}


def main(url: str, requests: int = 50) -> None:
    db, rows = segue.connect(url), []
    client, seeded = create_app(db).test_client(), random.Random(0)
    for title, (route, argument, table) in _VIEWS.items():
        times = []
        for key in seeded.sample(db.sql(f"SELECT key FROM {table}")["key"], requests + 1):
            start = perf_counter()
            if client.get(f"{route}?{urlencode({argument: key})}").status_code != 200:
                raise SystemExit(f"{route} failed for {key!r}.")
            times.append(1000 * (perf_counter() - start))
        first, *warm = times
        rows.append([title, *(f"{each:.0f}" for each in (first, median(warm), max(warm)))])
    print_table(["View", "The first, ms", "Median", "Slowest"], rows)


if __name__ == "__main__":
    typer.run(main)
