"""Protocol `completion`: take playlists out of training, and split each into cues and the rest.

Every choice is made by a seeded hash of keys. So it does not depend on the database, and as the
catalogue grows, one night's cases stay nearly those of the last.
"""

from dataclasses import dataclass
from hashlib import blake2b
from typing import NamedTuple

import numpy as np

from warehouse.catalog import TWIN_OVERLAP, Catalog, Integers, Keyed, Matrix, binary_matrix

MIN_SONGS = 10
MIN_TEST_PLAYLISTS = 5
ELIGIBLE_PER_TEST_PLAYLIST = 5  # At most a fifth are taken, to leave the models most of their data.
CUE_COUNTS = (1, 2, 3, 4, 5)
CUE_PERCENT = 70
_PLAYLISTS_PER_BLOCK = 32
TOO_SMALL = (
    "The catalogue is too small to evaluate: that takes "
    f"{MIN_TEST_PLAYLISTS * ELIGIBLE_PER_TEST_PLAYLIST} playlists of {MIN_SONGS} songs or more."
)


class Cases(NamedTuple):
    """Test playlists × songs, in the training catalogue's numbers."""

    cues: Matrix
    withheld: Matrix


@dataclass(frozen=True)
class CompletionSplit:
    training: Catalog
    playlists: Keyed
    segments: dict[str, Cases]


def split_for_completion(catalog: Catalog, sample: int, seed: int) -> CompletionSplit | None:
    """Up to `sample` test playlists, or None where the catalogue is too small for a test."""
    eligible = np.flatnonzero(catalog.sizes >= MIN_SONGS)
    available = len(eligible) // ELIGIBLE_PER_TEST_PLAYLIST
    if available < MIN_TEST_PLAYLISTS:
        return None
    draws = [_draw(seed, key) for key in catalog.playlists.keys[eligible]]
    test = np.sort(eligible[np.argsort(draws, kind="stable")[: min(sample, available)]])
    training = catalog.without(_with_twins(catalog, test))

    rows, held = catalog.entries[test].nonzero()
    keys = zip(catalog.playlists.keys[test[rows]], catalog.songs.keys[held], strict=True)
    shuffled = np.lexsort((np.array([_draw(seed, *pair) for pair in keys]), rows))
    songs = training.songs.numbers_of(catalog.songs.ids[held[shuffled]])
    places = np.arange(len(rows)) - np.searchsorted(rows, rows)

    def cases(cue_count: int | Integers) -> Cases:
        shape, is_cue = (len(test), len(catalog.songs)), places < cue_count
        return Cases(*(binary_matrix(rows[part], songs[part], shape) for part in (is_cue, ~is_cue)))

    segments = {f"cues={count}": cases(count) for count in CUE_COUNTS}
    segments[f"cues={CUE_PERCENT}%"] = cases(catalog.sizes[test[rows]] * CUE_PERCENT // 100)
    return CompletionSplit(training, catalog.playlists.take(test), segments)


def _with_twins(catalog: Catalog, playlists: Integers) -> Integers:
    """These playlists and their near-duplicates, each of which would give the answer away."""
    found = []
    for block in np.array_split(playlists, len(playlists) // _PLAYLISTS_PER_BLOCK + 1):
        shared = (catalog.entries[block] @ catalog.postings).tocoo()
        either = catalog.sizes[block[shared.row]] + catalog.sizes[shared.col] - shared.data
        found.append(shared.col[shared.data / either >= TWIN_OVERLAP])
    return np.unique(np.concatenate(found))


def _draw(seed: int, *keys: str) -> int:
    message = "\0".join((str(seed), *keys)).encode()
    return int.from_bytes(blake2b(message, digest_size=7).digest())
