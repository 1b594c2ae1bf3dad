"""Learn a catalogue's weights from its own playlists, by finding songs that were withheld.

The signals are fitted without the playlists that the weights are learned on. Otherwise a signal
would seem to predict what it only remembers.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from zlib import crc32

import numpy as np

from jobs.compute.threads import map_blocks
from jobs.models.base import Queries
from jobs.models.blend.learner import Examples
from jobs.models.blend.shortlist import Shortlister
from jobs.models.parts.holdout import HeldOut, OrderedCases
from jobs.models.parts.products import values_at
from warehouse.data.catalog import NONE, Booleans, Catalog, Floats, Integers, Matrix

Tasks = Callable[[HeldOut, np.random.Generator], Iterator[OrderedCases]]

MIN_SONGS, MIN_PLAYLISTS = 5, 50  # Learning takes so many playlists of so many songs.
_FOLDS = 5  # At most one fold is held out at a time. A small catalogue uses several in turn.
_MOST_PLAYLISTS, _MOST_ENTRIES, _ENOUGH_PLAYLISTS = 2000, 100_000, 500
_QUERIES_PER_BLOCK, _JUDGED = 256, 20


def can_learn(catalog: Catalog) -> bool:
    return int(np.count_nonzero(catalog.sizes >= MIN_SONGS)) >= MIN_PLAYLISTS


def examples(
    catalog: Catalog, shortlister: Callable[[Catalog], Shortlister], tasks: Tasks, terms: list[str]
) -> Examples | None:
    """Return the shortlists of held-out playlists that have a withheld song, if there are any."""
    random, found = np.random.default_rng(0), list[Examples]()
    for playlists in _folds(catalog):
        held = HeldOut.of(catalog, playlists)
        if not held.training.entries.nnz:
            continue
        stage, names = shortlister(held.training), catalog.playlists.names[playlists]
        for cases in tasks(held, random):
            queries = Queries.of_cues(cases.cues, names, cases.order)
            found += examples_of(
                stage, queries, cases.withheld, held.training.popularity > 0, terms
            )
    return joined(found)


def joined(found: Iterable[Examples]) -> Examples | None:
    """Return these blocks of examples as one, or None if they are all empty."""
    if not (found := [each for each in found if len(each.gains)]):
        return None
    width = max(each.gains.shape[1] for each in found)
    return Examples._make(
        map(np.concatenate, zip(*(_padded(e, width) for e in found), strict=True))
    )


def _folds(catalog: Catalog) -> Iterator[Integers]:
    """Choose playlists by a hash of their keys, so that the choice changes little by the night."""
    eligible = np.flatnonzero(catalog.sizes >= MIN_SONGS)
    hashes = [crc32(f"learning/{key}".encode()) for key in catalog.playlists.keys[eligible]]
    taken = 0
    for fold in np.array_split(eligible[np.argsort(hashes, kind="stable")], _FOLDS):
        fits = np.searchsorted(catalog.sizes[fold].cumsum(), _MOST_ENTRIES) + 1
        yield np.sort(fold[: min(fits, _MOST_PLAYLISTS)])
        taken += len(fold)
        if taken >= _ENOUGH_PLAYLISTS:
            return


def examples_of(
    stage: Shortlister, queries: Queries, withheld: Matrix, is_used: Booleans, terms: Sequence[str]
) -> Iterator[Examples]:
    """Yield blocks of examples. Unused songs are left out, since the withheld ones are such."""

    def block(rows: slice) -> Examples:
        lists, sought = stage.shortlists(queries[rows]), withheld[rows]
        listed = (lists.songs != NONE) & is_used[lists.songs]
        gains = listed * values_at(sought, lists.songs) / _ideal_gains(np.diff(sought.indptr))
        useful = gains.any(axis=1)
        values = np.zeros((useful.sum(), len(terms), gains.shape[1]), np.float32)
        values[:, [*map(terms.index, stage.terms)]] = lists.values[:, useful].transpose(1, 0, 2)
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
