"""Make the examples that weights are learned from: shortlists that hold songs which were withheld.

The signals are fitted without what is withheld, be it some playlists or all that follows a cut in
time. Otherwise a signal would seem to predict what it only remembers.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from zlib import crc32

import numpy as np

from jobs.compute.threads import map_blocks
from jobs.models.base import Queries
from jobs.models.blend.learner import Examples
from jobs.models.blend.shortlist import Shortlister
from jobs.models.parts.cuts import Cut, Data, cut_playlists, learning_cuts
from jobs.models.parts.holdout import HeldOut, OrderedCases
from jobs.models.parts.products import values_at
from warehouse.data.arrays import NONE, Floats, Integers, Matrix
from warehouse.data.catalog import Catalog, Units

Tasks = Callable[[HeldOut, np.random.Generator], Iterator[OrderedCases]]

MIN_SONGS, MIN_PLAYLISTS = 5, 50  # Learning takes so many playlists of so many songs.
MIN_HISTORIES = 20  # Learning from dates takes so many playlists or listeners that have them.
_FOLDS = 5  # At most one fold is held out at a time. A small catalogue uses several in turn.
_MOST_PLAYLISTS, _MOST_ENTRIES, _ENOUGH_QUERIES = 2000, 100_000, 500
_QUERIES_PER_BLOCK, _JUDGED = 256, 20


def can_learn(catalog: Catalog) -> bool:
    return int(np.count_nonzero(catalog.sizes >= MIN_SONGS)) >= MIN_PLAYLISTS


def held_out_examples(
    catalog: Catalog, shortlister: Callable[[Catalog], Shortlister], tasks: Tasks, terms: list[str]
) -> Iterator[Examples]:
    """Yield the shortlists of held-out playlists, which are asked without their dates."""
    random, undated = np.random.default_rng(0), replace(catalog, timeline=None)
    for playlists in _folds(catalog) if can_learn(catalog) else ():
        held = HeldOut.of(undated, playlists)
        if not held.training.entries.nnz:
            continue
        stage, names = shortlister(held.training), catalog.playlists.names[playlists]
        for cases in tasks(held, random):
            queries = Queries.of_cues(cases.cues, names, cases.order)
            yield from examples_of(stage, queries, cases.withheld, terms)


def dated_examples(
    catalog: Catalog, shortlister: Callable[[Catalog], Shortlister], terms: list[str]
) -> Iterator[Examples]:
    """Yield the shortlists that playlists had at earlier cuts, with the songs they gained next."""
    for (past, gained), rows in lessons(catalog, partial(cut_playlists, catalog)):
        queries = Queries.of_playlists(past)[rows]
        yield from examples_of(shortlister(past), queries, gained[rows], terms)


def lessons(
    catalog: Catalog, cut_at: Callable[[float], Cut[Data]]
) -> Iterator[tuple[Cut[Data], Integers]]:
    """Yield the cuts to learn at, each with the units to learn from.

    With only a few histories there are none: the shipped weights then do better than learned ones.
    """
    timeline, taken = catalog.timeline, 0
    if not timeline or np.count_nonzero(np.diff(timeline.starts)) < MIN_HISTORIES:
        return
    for cut in map(cut_at, learning_cuts(timeline)):
        if len(rows := learners(catalog.units, np.flatnonzero(np.diff(cut.gained.indptr)))):
            yield cut, rows
        if (taken := taken + len(rows)) >= _ENOUGH_QUERIES:
            return


def learners(units: Units, eligible: Integers, most: int = _MOST_PLAYLISTS) -> Integers:
    """Choose at most so many of the eligible units to learn from."""
    return np.sort(_shuffled(units, eligible)[:most])


def _shuffled(units: Units, numbers: Integers) -> Integers:
    """Order units by a hash of their keys, so that the order changes little from night to night."""
    hashes = [crc32(f"learning/{key}".encode()) for key in units.keys[numbers]]
    return numbers[np.argsort(hashes, kind="stable")]


def joined(found: Iterable[Examples]) -> Examples | None:
    """Return these blocks of examples as one, or None if they are all empty."""
    if not (found := [each for each in found if len(each.gains)]):
        return None
    width = max(each.gains.shape[1] for each in found)
    return Examples._make(
        map(np.concatenate, zip(*(_padded(e, width) for e in found), strict=True))
    )


def _folds(catalog: Catalog) -> Iterator[Integers]:
    eligible, taken = _shuffled(catalog.units, np.flatnonzero(catalog.sizes >= MIN_SONGS)), 0
    for fold in np.array_split(eligible, _FOLDS):
        fits = np.searchsorted(catalog.sizes[fold].cumsum(), _MOST_ENTRIES) + 1
        yield np.sort(fold[: min(fits, _MOST_PLAYLISTS)])
        taken += len(fold)
        if taken >= _ENOUGH_QUERIES:
            return


def examples_of(
    stage: Shortlister, queries: Queries, withheld: Matrix, terms: Sequence[str]
) -> Iterator[Examples]:
    """Yield blocks of examples. Unused songs are left out, since the withheld ones are such."""

    def block(rows: slice) -> Examples:
        lists, sought = stage.shortlists(queries[rows]), withheld[rows]
        listed = (lists.songs != NONE) & ~stage.untried.is_unused[lists.songs]
        gains = listed * values_at(sought, lists.songs) / _ideal_gains(np.diff(sought.indptr))
        useful = gains.any(axis=1)
        values = np.zeros((useful.sum(), len(terms), gains.shape[1]), np.float32)
        # A part of the data may have material for other signals than all of it has.
        for term in {*stage.terms} & {*terms}:
            values[:, terms.index(term)] = lists.values[stage.terms.index(term), useful]
        gains = gains[useful].astype(np.float32)
        return Examples(values, lists.contexts[useful], listed[useful], gains)

    return map_blocks(block, len(queries), _QUERIES_PER_BLOCK)


def _ideal_gains(withheld: Integers) -> Floats:
    """Return the DCG of a perfect list, so that each query counts as it does in NDCG."""
    ideal: Floats = np.cumsum(1 / np.log2(np.arange(2, _JUDGED + 2)))
    return ideal[withheld.clip(1, _JUDGED) - 1, np.newaxis]


def _padded(part: Examples, width: int) -> Examples:
    """A fold that lacks a signal has shorter shortlists."""
    more = (0, width - part.gains.shape[1])
    if not more[1]:
        return part
    listed, gains = np.pad(part.listed, [(0, 0), more]), np.pad(part.gains, [(0, 0), more])
    return Examples(np.pad(part.values, [(0, 0), (0, 0), more]), part.contexts, listed, gains)
