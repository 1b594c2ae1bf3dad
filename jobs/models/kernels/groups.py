"""Find the best songs when a whole group, such as the songs of a genre, shares most of a score.

A query reads each song that has a score of its own, but only the first few songs of each group.
"""

from itertools import pairwise

import numpy as np

from jobs.models.kernels import SparseRows, kernel, rows_of
from jobs.models.kernels.heaps import empty_heaps, offer, sort_heap
from warehouse.data.arrays import NONE, Floats, Integers, Matrix


class Groups:
    """Songs grouped by their set of genres.

    `appeal` is an optional score per song that does not depend on the query. Within a group, songs
    are ordered by falling appeal and then by number.
    """

    def __init__(self, genres: Matrix, appeal: Floats | None = None) -> None:
        """Group the songs by their rows in `genres`, a matrix of songs × genres."""
        self.appeal = appeal
        self.of_song = _number_rows(genres)
        self.genres = genres[np.unique(self.of_song, return_index=True)[1]].T.tocsr()
        order = np.lexsort((self.of_song,) if appeal is None else (-appeal, self.of_song))
        starts = np.append(0, np.bincount(self.of_song).cumsum())
        self.members = SparseRows(starts.astype(np.uint32), order.astype(np.uint32))

    def top(
        self,
        by_song: Matrix,
        by_group: Floats,
        cues: Matrix,
        n: int,
        by_appeal: Floats | None = None,
    ) -> tuple[Integers, Floats]:
        """Return the n best songs for each query q, and their scores, excluding its cues.

        score(q, s) = by_song[q, s] + by_group[q, the group of s] + by_appeal[q] · appeal[s]
        """
        songs, scores = empty_heaps(len(by_group), n)
        _top(
            rows_of(by_song),
            by_song.data,
            by_group,
            np.zeros(len(by_group)) if by_appeal is None else by_appeal,
            np.zeros(len(self.of_song)) if self.appeal is None else self.appeal,
            self.appeal is None,
            self.members,
            self.of_song,
            rows_of(cues),
            songs,
            scores,
        )
        return songs, scores


def _number_rows(matrix: Matrix) -> Integers:
    """Number the rows so that rows with the same columns get the same number."""
    columns, starts = matrix.sorted_indices().indices.tolist(), matrix.indptr.tolist()
    numbers: dict[tuple[int, ...], int] = {}
    rows = (tuple(columns[start:stop]) for start, stop in pairwise(starts))
    return np.array([numbers.setdefault(row, len(numbers)) for row in rows])


@kernel
def _top(
    touched: SparseRows,
    by_song: Floats,
    by_group: Floats,
    by_appeal: Floats,
    appeal: Floats,
    ordered_by_number: bool,
    members: SparseRows,
    group_of: Integers,
    cues: SparseRows,
    top_songs: Integers,
    top_scores: Floats,
) -> None:
    seen_by = np.full(len(group_of), NONE, np.int32)
    for row in range(len(top_songs)):
        songs, scores = top_songs[row], top_scores[row]
        for i in range(cues.starts[row], cues.starts[row + 1]):
            seen_by[cues.columns[i]] = row
        for i in range(touched.starts[row], touched.starts[row + 1]):
            song = touched.columns[i]
            if seen_by[song] != row:
                seen_by[song] = row
                from_cues = by_song[i] + by_group[row, group_of[song]]
                offer(songs, scores, song, from_cues + by_appeal[row] * appeal[song])
        for group in range(by_group.shape[1]):
            for i in range(members.starts[group], members.starts[group + 1]):
                song = members.columns[i]
                score = by_group[row, group] + by_appeal[row] * appeal[song]
                loses_ties = ordered_by_number and song > songs[0]
                if score == 0 or score < scores[0] or (score == scores[0] and loses_ties):
                    break
                if seen_by[song] != row:
                    offer(songs, scores, song, score)
        sort_heap(songs, scores)
