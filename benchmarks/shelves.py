"""How well shelves find what comes next: python -m benchmarks.shelves TASK FILE [--playlists FILE].

    listeners  The three kinds that `jobs/evaluation/shelves.py` tests, and the mixes.
    playlists  New releases.

Each task has three cuts.

A mix is judged by the sessions of the next 28 days that have at least five songs: the share of each
that the listener's best mix for it holds. Its rule deals the same songs out to the mixes at random.
"""

from collections import defaultdict
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Literal

import numpy as np
import typer

from benchmarks.contestants import K, paired_ratio
from benchmarks.data import load
from benchmarks.future import CUTS, at_cuts
from benchmarks.timing import print_table
from jobs.evaluation.metrics.estimates import Tally
from jobs.evaluation.shelves import ShelfTester, Trial
from jobs.models.base import Queries
from jobs.models.parts.cuts import WINDOW, latest_cut
from jobs.models.rules import Rules
from jobs.models.shelves import MIXES
from jobs.models.shelves.base import ShelfBatch, kind_named
from jobs.models.shelves.stock import Stock
from jobs.settings.shelves import DEFAULT_SHELVES
from warehouse.data.arrays import NONE, empty_matrix
from warehouse.data.catalog import Catalog
from warehouse.data.listening import Listening
from warehouse.data.snapshot import take_snapshot
from warehouse.db.migrations import open_database
from warehouse.importers import ImportOptions, import_files

_LEAST_SESSION, _DEALS, _EVERYONE = 5, 10, 10**6


def main(
    task: Literal["listeners", "playlists"],
    path: Path,
    playlists: Path | None = typer.Option(None, help="Playlists to import beside the plays."),  # noqa: B008
    cut: list[datetime] = typer.Option([], help="For playlists: a cut of your choice."),  # noqa: B008
) -> None:
    with TemporaryDirectory() as folder:
        database = open_database(f"sqlite:///{folder}/benchmark.db")
        for file in filter(None, [path if task == "playlists" else playlists]):
            load(database, file)
        if task == "playlists":
            times = [each.replace(tzinfo=UTC).timestamp() for each in cut]
            trials = [*_playlists(take_snapshot(database), times)]
        else:
            import_files(database, "plays", [path], ImportOptions())
            trials = [trial for each in at_cuts(database, CUTS) for trial in listeners(*each)]
    print(f"\n{path.name}, {task}")
    print_table(["Shelf", "Tested", "Its own", "Its rule", "Ratio, 95%", "By cut"], rows(trials))


def _playlists(catalog: Catalog, times: list[float]) -> Iterator[Trial]:
    assert catalog.timeline is not None
    for time in times or [latest_cut(catalog.timeline) - each * WINDOW for each in range(CUTS)]:
        yield from ShelfTester(time, K, "auto", _EVERYONE).for_playlists(
            catalog, catalog.before(time)
        )


def listeners(listening: Listening, time: float) -> Iterator[Trial]:
    past = listening.before(time)
    yield from ShelfTester(time, K, "auto", _EVERYONE).for_listeners(listening, past)
    yield mixes(listening, past, Stock.of_listeners(past), time)


def mixes(listening: Listening, past: Listening, stock: Stock, time: float) -> Trial:
    assert listening.sessions is not None
    catalog, random = past.catalog, np.random.default_rng(0)
    earlier = dict.fromkeys(MIXES, empty_matrix(catalog.entries.shape))
    batch, rules = (
        ShelfBatch(Queries.of_listeners(past), stock, None, earlier),
        Rules.of(catalog, per_artist="auto", spread=True),
    )
    kinds = (kind_named(name, DEFAULT_SHELVES[name].size or K) for name in MIXES)
    songs = np.stack([kind.fill(batch, rules).lists.songs for kind in kinds], axis=1)
    later = listening.sessions.renumbered(catalog.song_numbers(listening.catalog.songs.ids))
    later = later.where((later.times >= time) & (later.times < time + WINDOW))
    found = []
    for row, own in enumerate(songs):
        sessions, _ = later[row : row + 1].by_time(len(catalog.songs))
        sessions = sessions[np.flatnonzero(np.diff(sessions.indptr) >= _LEAST_SESSION)]
        mix, place = np.nonzero(own != NONE)
        if sessions.shape[0] and len(mix):
            held = sessions[:, own[mix, place]].toarray() / np.diff(sessions.indptr)[:, np.newaxis]
            deals = [mix, *(random.permutation(mix) for _ in range(_DEALS))]
            best = [(held @ np.eye(len(MIXES))[deal]).max(axis=1).mean() for deal in deals]
            found.append((row, best[0], np.mean(best[1:])))
    return Trial("mixes", *map(np.array, zip(*found, strict=True)))


def rows(trials: list[Trial]) -> Iterator[list[str]]:
    """The cuts share their units, so the interval is paired by unit, over all cuts."""
    by_kind = defaultdict(list)
    for kind, *arrays in trials:
        by_kind[kind].append(arrays)
    for kind, cuts in by_kind.items():
        units, *sides = map(np.concatenate, zip(*cuts, strict=True))
        own, rule = (Tally.of(units, values).values("precision") for values in sides)
        by_cut = ", ".join(f"{ours.mean() / theirs.mean():.2f}" for _, ours, theirs in cuts)
        yield [
            kind,
            str(len(own)),
            f"{own.mean():.3f}",
            f"{rule.mean():.3f}",
            paired_ratio(own, rule, 3),
            by_cut,
        ]


if __name__ == "__main__":
    typer.run(main)
