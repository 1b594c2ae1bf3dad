"""Time one warm request, beside implicit: python -m benchmarks.latency PLAYLISTS."""

from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter

import numpy as np
import typer
from implicit.nearest_neighbours import BM25Recommender
from scipy.sparse import csr_matrix

import segue
from benchmarks.data import load
from benchmarks.databases import Postgres, empty_databases
from benchmarks.timing import print_table
from warehouse.data.snapshot import take_snapshot
from warehouse.db.migrations import open_database

_WARM_UP, _CUES = 20, 3


def main(
    playlists: Path, postgres: Postgres = None, requests: int = 1000, model: str = "blend"
) -> None:
    with TemporaryDirectory() as folder, empty_databases(Path(folder), postgres) as urls:
        for name, url in urls.items():
            load(open_database(url), playlists)
            times = _milliseconds(
                _ways_to_ask(url, model, requests + _WARM_UP), requests + _WARM_UP
            )
            peer = np.median(times["implicit's BM25, in memory"])
            print_table(
                [name, "Median, ms", "99th percentile", "Times the peer"],
                [
                    (what, f"{median:.2f}", f"{slow:.2f}", f"{median / peer:.1f}")
                    for what, each in times.items()
                    for median, slow in [np.percentile(each, [50, 99])]
                ],
            )


def _ways_to_ask(url: str, model: str, count: int) -> dict[str, Callable[[int], object]]:
    """Return ways to make request number i. Each is about one of `count` random playlists."""
    catalog = take_snapshot(open_database(url))
    random = np.random.default_rng(0)
    rows = random.choice(np.flatnonzero(catalog.sizes >= _CUES), count)
    keys, entries = catalog.playlists.keys[rows], csr_matrix(catalog.entries)
    held = [entries[row] for row in rows]
    cues = [catalog.songs.keys[random.choice(row.indices, _CUES, replace=False)] for row in held]
    ours, theirs = segue.connect(url).recommender(model), BM25Recommender(K=100)
    theirs.fit(entries, show_progress=False)
    return {
        "A stored playlist": lambda i: ours.recommend(playlist=keys[i]),
        "Three songs": lambda i: ours.recommend(songs=cues[i]),
        "implicit's BM25, in memory": lambda i: theirs.recommend(rows[i], held[i], N=20),
    }


def _milliseconds(ways: dict[str, Callable[[int], object]], count: int) -> dict[str, list[float]]:
    """The ways take turns, so that a busy spell slows them alike."""
    times: dict[str, list[float]] = {name: [] for name in ways}
    for number in range(count):
        for name, ask in ways.items():
            start = perf_counter()
            ask(number)
            times[name].append(1000 * (perf_counter() - start))
    return {name: each[_WARM_UP:] for name, each in times.items()}


if __name__ == "__main__":
    typer.run(main)
