"""Who best finds what comes next: python -m benchmarks.future TASK FILE [--playlists FILE].

    listeners  The songs that each listener first plays in the 28 days after each of three cuts.
    alone      The same for 56 days, with each listener alone in a database with the playlists.
    playlists  The songs that each playlist gains in the 28 days after each of three cuts.

Only songs that someone had before the cut count, and the versions of a song count as one. Segue's
model is untuned, and its lists obey the default serving rules. So do the others', but for the share
of new artists and the spreading of artists, which would only cost them. A peer is tuned at the cut
before the three.
"""

import sys
import warnings
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import replace
from datetime import UTC, datetime
from functools import partial
from itertools import starmap
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Literal

import numpy as np
import typer
from sqlalchemy import delete
from threadpoolctl import threadpool_limits

from benchmarks.contestants import Contestant, K, paired_ratio
from benchmarks.data import load
from benchmarks.timing import print_table
from jobs.evaluation.metrics.accuracy import Hits, ndcg
from jobs.models.base import Lists, Queries, Scorer
from jobs.models.parts.cuts import (
    WINDOW,
    Cut,
    cut_listening,
    cut_playlists,
    known_songs,
    latest_cut,
)
from jobs.models.parts.products import values_at
from jobs.models.ranker import rank
from jobs.models.registry import Registry
from jobs.models.rules import Rules
from jobs.settings import RuleSettings
from warehouse.data.arrays import NONE, Floats, Integers, Matrix, one_per_row
from warehouse.data.catalog import Catalog
from warehouse.data.listening import Listening
from warehouse.data.snapshot import take_full_snapshot, take_snapshot
from warehouse.db.database import SqlDatabase
from warehouse.db.migrations import open_database
from warehouse.importers import ImportOptions, import_files
from warehouse.schema.inputs import plays

CUTS, PEER_DEPTH = 3, 300


def main(
    task: Literal["listeners", "alone", "playlists"],
    path: Path,
    playlists: Path | None = typer.Option(None, help="Playlists to import beside the plays."),  # noqa: B008
    cut: list[datetime] = typer.Option([], help="For playlists: a cut of your choice."),  # noqa: B008
    peers: str = typer.Option("", help="For listeners: such as 'implicit,LensKit ALS'."),
) -> None:
    warnings.filterwarnings("ignore", "Method expects CSR")  # implicit's, on a matrix of its own.
    with TemporaryDirectory() as folder, threadpool_limits(1, "blas"):
        database = open_database(f"sqlite:///{folder}/benchmark.db")
        for file in filter(None, [path if task == "playlists" else playlists]):
            load(database, file)
        if task == "playlists":
            times = [each.replace(tzinfo=UTC).timestamp() for each in cut]
            results = _playlists(take_snapshot(database), times)
        else:
            import_files(database, "plays", [path], ImportOptions())
            results = _alone(database) if task == "alone" else _listeners(database, peers)
    ours = next(iter(results))
    print(f"\n{path.name}, {task}")
    print_table(["Model", f"NDCG@{K}", "By cut", f"{ours} over it, 95%"], _rows(results))


def _playlists(catalog: Catalog, times: list[float]) -> dict[str, list[Floats]]:
    assert catalog.timeline is not None
    times = times or [latest_cut(catalog.timeline) - each * WINDOW for each in range(CUTS)]
    cuts = [cut_playlists(catalog, time) for time in times]
    return {
        name: [measure(Registry().get(name).fit(cut.past), cut) for cut in cuts]
        for name in ("blend", "recent_neighbours", "noisy_bayes", "popularity")
    }


def _listeners(database: SqlDatabase, peers: str) -> dict[str, list[Floats]]:
    contestants = _ours("taste", "recent_artists", "listener_popularity")
    if peers:
        from benchmarks.listener_peers import PEERS

        named = (each for each in PEERS if each.name.startswith(tuple(peers.split(","))))
        contestants += map(_as_scorer, named)
    if "RecTools" in peers:
        from benchmarks.sequence_peer import SASREC

        contestants.append(_as_scorer(SASREC))
    cuts, results = [*starmap(cut_listening, at_cuts(database, CUTS + bool(peers)))], {}
    for name, fit, settings, *_ in contestants:

        def measured(cut: Cut[Listening], setting: dict[str, Any], name=name, fit=fit) -> Floats:
            return measure(fit(cut.past, **setting), cut, is_served=name == "taste")

        best = settings[0]
        if len(settings) > 1:
            best = max(settings, key=lambda each: np.nanmean(measured(cuts[-1], each)))
        results[name] = [measured(cut, best) for cut in cuts[:CUTS]]
        print(name, best, f"{np.nanmean(results[name]):.4f}", file=sys.stderr)
    return results


def at_cuts(database: SqlDatabase, count: int) -> Iterator[tuple[Listening, float]]:
    """Yield the latest cuts, each with a snapshot that ends with its window. This deletes plays."""
    time = None
    for _ in range(count):
        listening = take_full_snapshot(database).listening
        assert listening.catalog.timeline is not None
        time = latest_cut(listening.catalog.timeline) if time is None else time - WINDOW
        yield listening, time
        with database.write() as connection:
            later = plays.c.played_at >= datetime.fromtimestamp(time, UTC)
            connection.execute(delete(plays).where(later))


def _alone(database: SqlDatabase) -> dict[str, list[Floats]]:
    everyone, results = take_full_snapshot(database).listening, defaultdict(list)
    assert everyone.catalog.timeline is not None
    time = latest_cut(everyone.catalog.timeline) - WINDOW
    for listener in range(len(everyone.listeners)):
        cut = cut_listening(alone(everyone, listener), time, 2 * WINDOW)
        for name, fit, *_ in _ours("taste", "recent_artists") if cut.gained.nnz else ():
            results[name] += [*measure(fit(cut.past), cut, name == "taste")]
    return {name: [np.array(values)] for name, values in results.items()}


def alone(everyone: Listening, listener: int) -> Listening:
    """Return one listener and the playlists, without the songs that only others have."""
    catalog, playlists = everyone.catalog, everyone.playlists
    periods = everyone.periods.take(everyone.periods.listeners == listener)
    ids = np.union1d(catalog.songs.ids[periods.songs], playlists.songs.ids[playlists.is_used])
    own = _with_songs(replace(catalog, units=catalog.units.take(np.array([listener]))), ids)
    periods = periods._replace(listeners=0 * periods.listeners).moved(catalog, own)
    return Listening.of(own, periods, everyone.scales[[listener]], _with_songs(playlists, ids))


def _with_songs(catalog: Catalog, ids: Integers) -> Catalog:
    kept, credits = np.sort(catalog.song_numbers(ids)), catalog.credits
    assert credits is not None
    is_theirs = np.isin(credits.song_ids, ids)
    songs = catalog.songs.take(kept)
    return replace(
        catalog,
        songs=replace(songs, versions=np.unique(songs.versions, return_inverse=True)[1]),
        **{name: getattr(catalog, name)[:, kept] for name in ("entries", "libraries", "genres")},
        credits=credits._replace(
            song_ids=credits.song_ids[is_theirs], artists=credits.artists[is_theirs]
        ),
        order=None,
        timeline=None,
    )


def _ours(*names: str) -> list[Contestant]:
    return [Contestant(name, Registry().get(name).fit_listening) for name in names]


def _as_scorer(peer: Contestant) -> Contestant:
    return peer._replace(fit=partial(_Ranked, peer.fit))


class _Ranked(Scorer):
    """A peer's long lists, so that the ranker can apply the serving rules to them."""

    def __init__(self, fit: Callable[..., Integers], listening: Listening, **setting: Any) -> None:
        self.songs = fit(listening, length=PEER_DEPTH, **setting).astype(np.int32)

    def top(self, queries: Queries, n: int) -> Lists:
        songs = np.pad(self.songs[queries.own], [(0, 0), (0, n)], constant_values=NONE)[:, :n]
        return Lists(songs, np.ones(songs.shape), songs != NONE)

    def score(self, queries: Queries, candidates: Integers) -> Floats:
        raise NotImplementedError


def measure(scorer: Scorer, cut: Cut[Any], is_served: bool = False) -> Floats:
    """Return each unit's NDCG, or NaN if it has nothing to find."""
    past, usual = cut.past, RuleSettings()
    if isinstance(past, Listening):
        catalog, queries, is_known = past.catalog, Queries.of_listeners(past), known_songs(past)
    else:
        catalog, queries, is_known = past, Queries.of_playlists(past), past.is_used
    rules = Rules.of(
        catalog,
        per_artist=usual.per_artist,
        nameless=usual.nameless,
        new_artists=usual.new_artists * is_served,
        spread=usual.spread and is_served,
    )
    songs = rank(scorer, queries, K, replace(rules, blocked=rules.blocked | ~is_known)).songs
    versions = np.unique(catalog.songs.versions, return_inverse=True)[1]
    as_versions = one_per_row(versions, len(versions))
    answers: Matrix = ((cut.gained @ as_versions).sign() > queries.cues @ as_versions) * 1.0
    hits = values_at(answers, np.where(songs == NONE, NONE, versions[songs]).astype(np.int32)) > 0
    counts = np.diff(answers.indptr)
    return np.where(counts > 0, ndcg(Hits(hits, counts.clip(1), K)), np.nan)


def _rows(results: dict[str, list[Floats]]) -> Iterator[list[str]]:
    """The cuts share their units, so the interval is paired by unit, over all cuts."""
    by_unit = {
        name: np.ma.masked_invalid(cuts).mean(axis=0).compressed() for name, cuts in results.items()
    }
    ours = next(iter(by_unit.values()))
    for name, theirs in sorted(by_unit.items(), key=lambda item: -item[1].mean()):
        by_cut = ", ".join(f"{np.nanmean(values):.3f}" for values in results[name])
        lead = "" if theirs is ours else paired_ratio(ours, theirs, 2)
        yield [name, f"{theirs.mean():.4f}", by_cut, lead]


if __name__ == "__main__":
    typer.run(main)
