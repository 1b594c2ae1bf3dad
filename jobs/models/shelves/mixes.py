"""A mix for each side of a listener's taste: mostly songs that they know, and some new ones.

A side is a group of their artists who go together, as `kernels/sides.py` finds them. It keeps the
number of the earlier mix with which it shares the most artists. Its known songs are ranked by

    weight(y) = √(Σ exp(−age / 45) over the plays of y) + 0.05 · liking(y)

Every fifth song is new: a well-known one by the side's artists, or by artists close to them.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.sparse import hstack, vstack

from jobs.models.blend.signals.base import shares
from jobs.models.files import Files
from jobs.models.kernels.sides import find_sides, match_sides
from jobs.models.parts.products import (
    as_matrix,
    cells_at,
    only_cells,
    top_cells,
    top_products,
    values_at,
)
from jobs.models.shelves.base import Kind, Offer, ShelfBatch
from warehouse.data.arrays import (
    NONE,
    Floats,
    Integers,
    Matrix,
    binary_matrix,
    empty_matrix,
    one_per_row,
    row_of_each_cell,
)

_DAYS, _LIKING = 45, 0.05
_ARTISTS, _NAMED = 100, 3
_KNOWN_PER_NEW = 4
_LEAST_KNOWN = 8


class _Sides(NamedTuple):
    """The artists that listeners play most, and the side that each is on.

    weights  A matrix of queries × songs.
    artists  An array of queries × places, the most played first, padded with NONE.
    totals   The sum of the weights of each one's songs.
    mixes    The place in `ShelfBatch.earlier` of each one's mix, or NONE. `mix_of_songs` has
             the same for the stored cells of `weights`.
    """

    weights: Matrix
    artists: Integers
    totals: Floats
    mixes: Integers
    mix_of_songs: Integers


class Mix(Kind):
    title, least, repeats, remembers = "Mix", _LEAST_KNOWN, True, True

    def offer(self, batch: ShelfBatch) -> Offer:
        stock, sides = batch.stock, batch.once(_sides)
        mix = [*batch.earlier].index(self.name)
        members = np.where(sides.mixes == mix, sides.artists, NONE)
        artists = shares(as_matrix(members, sides.totals, len(stock.names)))
        known = only_cells(sides.weights, sides.mix_of_songs == mix)
        nothing, width = empty_matrix(known.shape), known.shape[1]
        close, hits = artists + shares(artists @ stock.related), stock.hits
        if batch.files:
            known, close, hits = _with_files(batch.files, known, close, hits)
        old, _ = top_cells(known, 3 * self.size, nothing)
        new, _ = top_products(
            close, hits, self.size // (_KNOWN_PER_NEW + 1) + 2, batch.once(_heard)
        )
        # Each new song follows four known ones, and there is none after the last of those.
        after = _KNOWN_PER_NEW * np.arange(1, new.shape[1] + 1)
        new[after > np.diff(known.indptr)[:, np.newaxis]] = NONE
        parts = {
            "One of yours": _at_ranks(old, np.arange(1, old.shape[1] + 1), width),
            "New to you, and fits this mix": _at_ranks(new, after + 0.5, width),
        }
        return Offer(parts, parts["One of yours"].sign())

    def titles(self, batch: ShelfBatch, songs: Integers) -> list[str]:
        """Name the most played of the artists who are in the mix."""
        stock, artists = batch.stock, batch.once(_sides).artists
        leads = np.where(songs == NONE, NONE, stock.leads[songs])
        listed = as_matrix(leads, np.ones(leads.shape), len(stock.names))
        is_in = values_at(listed, artists) > 0
        is_in &= is_in.cumsum(axis=1) <= _NAMED
        return [
            _title(stock.names[own[named]].tolist())
            for own, named in zip(artists, is_in, strict=True)
        ]


def _sides(batch: ShelfBatch) -> _Sides:
    stock, queries = batch.stock, batch.queries
    weights = batch.history.total(_DAYS).sqrt() + _LIKING * batch.queries.liked
    if queries.stand_ins is not None:
        weights = weights - weights.multiply(queries.stand_ins > 0)
    leads = one_per_row(stock.leads, len(stock.names))
    played = weights @ leads
    artists, totals = top_cells(played, _ARTISTS, empty_matrix(played.shape))
    counts, *earlier = (
        values_at(songs @ leads, artists) for songs in (weights.sign(), *batch.earlier.values())
    )
    sides = find_sides(artists, stock.related, stock.genres)
    mixes = match_sides(sides, totals, counts, np.array(earlier), _LEAST_KNOWN)
    numbered = as_matrix(artists, mixes + 1.0, len(stock.names))
    of_songs = cells_at(numbered, row_of_each_cell(weights), stock.leads[weights.indices]) - 1
    return _Sides(weights, artists, totals, mixes, of_songs.astype(int))


def _with_files(
    find_files: Callable[[Integers], Files], known: Matrix, close: Matrix, hits: Matrix
) -> tuple[Matrix, Matrix, Matrix]:
    """Leave out the songs without a file. Each source gets its own copy of the artists' hits."""
    has_file, sources = find_files(
        np.union1d(known.indices, hits[np.unique(close.indices)].indices)
    )
    known = only_cells(known, has_file[sources[row_of_each_cell(known)], known.indices])
    of_cells = sources[row_of_each_cell(close)]
    by_source = [only_cells(close, of_cells == source) for source in range(len(has_file))]
    their_hits = [only_cells(hits, each[hits.indices]) for each in has_file]
    return known, hstack(by_source, format="csr"), vstack(their_hits, format="csr")


def _heard(batch: ShelfBatch) -> Matrix:
    """Return queries × songs, with the best known version of each song that the listener knows."""
    cues = batch.queries.cues
    return binary_matrix(row_of_each_cell(cues), batch.stock.originals[cues.indices], cues.shape)


def _at_ranks(songs: Integers, ranks: Floats | Integers, width: int) -> Matrix:
    return as_matrix(songs, np.broadcast_to(1 / ranks, songs.shape), width)


def _title(names: list[str]) -> str:
    *others, last = names or [""]
    return f"Mix: {', '.join(others)} and {last}" if others else f"Mix: {last}"
