"""Take test playlists out of training, and split each into cues and withheld songs."""

from collections.abc import Iterator

import numpy as np

from jobs.evaluation import segments
from jobs.evaluation.completion import Cases, CompletionSplit
from jobs.evaluation.splitting.draws import draw
from jobs.evaluation.splitting.protocols import Protocol
from warehouse.catalog import (
    NEAR_DUPLICATE_OVERLAP,
    Catalog,
    Integers,
    Matrix,
    binary_matrix,
    row_of_each_cell,
)

MIN_SONGS = 10
MIN_TEST_PLAYLISTS = 5
ELIGIBLE_PER_TEST_PLAYLIST = 5  # Test at most a fifth, so that models keep most of their data.
CUE_COUNTS = (1, 2, 3, 4, 5)
CUE_PERCENT = 70
TOO_SMALL = (
    "The catalogue is too small to evaluate: that takes "
    f"{MIN_TEST_PLAYLISTS * ELIGIBLE_PER_TEST_PLAYLIST} playlists of {MIN_SONGS} songs or more."
)


def split_for_completion(catalog: Catalog, sample: int, seed: int | str) -> CompletionSplit | None:
    """Withhold up to `sample` test playlists, or return None if the catalogue is too small."""
    eligible = np.flatnonzero(catalog.sizes >= MIN_SONGS)
    available = len(eligible) // ELIGIBLE_PER_TEST_PLAYLIST
    if available < MIN_TEST_PLAYLISTS:
        return None
    test = _sample(catalog, eligible, min(sample, available), seed)
    return _split(catalog, test, test, seed)


def split_playlists(catalog: Catalog, protocol: Protocol, sample: int) -> Iterator[CompletionSplit]:
    """Yield each fold that has anything to test, testing up to `sample` withheld playlists."""
    if protocol.name == "completion":
        yield from filter(None, [split_for_completion(catalog, sample, protocol.seed)])
        return
    keys, times = catalog.playlists.keys, catalog.playlists.times
    for withheld in protocol.tests(lambda seed: draw(seed, keys), times):
        eligible = np.flatnonzero(withheld & (catalog.sizes >= MIN_SONGS))
        # A playlist without a time may be newer than the cut, so keep it out of training.
        unseen = withheld | np.isnan(times) if protocol.name == "time" else withheld
        if len(eligible) and catalog.sizes[~unseen].any():
            test = _sample(catalog, eligible, sample, protocol.seed)
            yield _split(catalog, test, np.flatnonzero(unseen), protocol.seed)


def _sample(catalog: Catalog, playlists: Integers, size: int, seed: int | str) -> Integers:
    order = np.argsort(draw(seed, catalog.playlists.keys[playlists]), kind="stable")
    return np.sort(playlists[order[:size]])


def _split(catalog: Catalog, test: Integers, unseen: Integers, seed: int | str) -> CompletionSplit:
    training = catalog.without(np.union1d(unseen, _with_near_duplicates(catalog, test)))
    rows, held = catalog.entries[test].nonzero()
    draws = draw(seed, catalog.playlists.keys[test[rows]], catalog.songs.keys[held])
    shuffled = np.lexsort((draws, rows))
    songs = training.songs.numbers_of(catalog.songs.ids[held[shuffled]])
    places = np.arange(len(rows)) - np.searchsorted(rows, rows)

    def cases(cue_count: int | Integers) -> Cases:
        shape, is_cue = (len(test), len(catalog.songs)), places < cue_count
        return Cases(*(binary_matrix(rows[part], songs[part], shape) for part in (is_cue, ~is_cue)))

    by_cues = {f"cues={count}": cases(count) for count in CUE_COUNTS}
    by_cues[f"cues={CUE_PERCENT}%"] = cases(catalog.sizes[test[rows]] * CUE_PERCENT // 100)
    return CompletionSplit(
        training,
        catalog.playlists.take(test),
        by_cues,
        segments.of_playlists(catalog, test),
        unseen_songs=_unseen_songs(catalog, training),
    )


def _unseen_songs(catalog: Catalog, training: Catalog) -> Integers:
    """Return the ids of the songs absent from training, if withholding caused most of the absences.

    If songs are known only from playlists, an unused song by a cue's artist is almost certainly an
    answer. A real nightly run has no such clue, so these songs must be kept out of the lists.
    """
    unused: Integers = training.songs.ids[training.popularity == 0]
    return unused if len(unused) > 2 * np.count_nonzero(catalog.popularity == 0) else unused[:0]


def _with_near_duplicates(catalog: Catalog, playlists: Integers) -> Integers:
    """Return these playlists and their near-duplicates, which would leak the answers."""
    found = []
    for playlist in playlists:
        songs = _row(catalog.entries, playlist)
        # A near-duplicate lacks at most m = (1 − overlap) · len(songs) of the songs, so it has one
        # of the m + 1 rarest. Those come last, because songs are numbered by popularity.
        rarest = songs[-1 - int((1 - NEAR_DUPLICATE_OVERLAP) * len(songs) + 1e-9) :]
        others = np.unique(np.concatenate([_row(catalog.postings, song) for song in rarest]))
        held = catalog.entries[others]
        shared = np.bincount(row_of_each_cell(held), np.isin(held.indices, songs, kind="table"))
        found.append(
            others[shared / (len(songs) + catalog.sizes[others] - shared) >= NEAR_DUPLICATE_OVERLAP]
        )
    return np.unique(np.concatenate(found))


def _row(matrix: Matrix, row: int) -> Integers:
    return matrix.indices[matrix.indptr[row] : matrix.indptr[row + 1]]
