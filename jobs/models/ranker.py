"""The ranker, which applies the rules to any model's best songs and fills up short lists."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cache
from typing import NamedTuple

import numpy as np

from jobs.compute.threads import ParallelMap, in_threads, map_blocks
from jobs.models.base import Lists, Queries, Scorer
from jobs.models.checks import check_layout, check_scorer, check_top
from jobs.models.kernels import SparseRows, are_kernels_worthwhile, kernel, rows_of
from jobs.models.parts.products import values_at
from jobs.models.rules import AUTO_LENGTH, Rules
from warehouse.data.catalog import NONE, Booleans, Integers, Matrix
from warehouse.errors import SegueError

QUERIES_PER_BLOCK = 256
_SONGS_PER_STEP, _MOST_STEPS = 40_000, 16
_DEEPER = 4
# Songs by new artists are sought among so many of the model's best: at first, and at most.
_FIRST_NEW_ARTIST_DEPTH, _NEW_ARTIST_DEPTH = 200, 800


class _Arrays(NamedTuple):
    """The queries and their `Rules`, in the form that compiled code takes."""

    blocked: Booleans
    versions: Integers
    artists: SparseRows
    flags: SparseRows
    artist_count: int
    flag_count: int
    cues: SparseRows
    held: SparseRows
    barred: SparseRows
    avoided: SparseRows
    shunned: SparseRows

    @classmethod
    def of(cls, queries: Queries, rules: Rules) -> "_Arrays":
        def rows(matrix: Matrix | None, height: int) -> SparseRows:
            if matrix is None:
                return SparseRows(np.zeros(height + 1, np.uint32), np.empty(0, np.uint32))
            return rows_of(matrix)

        of_songs = rules.artists, rules.flags
        artists, flags = (rows(matrix, len(rules.blocked)) for matrix in of_songs)
        artist_count, flag_count = (0 if matrix is None else matrix.shape[1] for matrix in of_songs)
        own = queries.cues, queries.held, rules.barred, rules.avoided, _shunned(queries, rules)
        of_queries = (rows(matrix, len(queries)) for matrix in own)
        return cls(
            rules.blocked, rules.versions, artists, flags, artist_count, flag_count, *of_queries
        )


def rank(
    scorer: Scorer, queries: Queries, n: int, rules: Rules | None = None, spare: int = 0
) -> Lists:
    """Return n songs per query, if the rules allow: the model's best, then the most popular.

    So many `spare` songs follow, under the cap per artist of a list of n.
    """
    return Lists.joined(rank_blocks(scorer, queries, n, rules, spare))


def rank_blocks(
    scorer: Scorer,
    queries: Queries,
    n: int,
    rules: Rules | None = None,
    spare: int = 0,
    parallel_map: ParallelMap = in_threads,
) -> Iterator[Lists]:
    """Yield the lists of `rank` in blocks of queries, ranking ahead while the caller works."""
    check_scorer(scorer)
    applied = rules or Rules.none(queries.cues.shape[1])
    check_layout("The cues", queries.cues, (len(queries), len(applied.blocked)))
    # Each block clears scratch space for every song, so a larger catalogue takes larger blocks.
    size = QUERIES_PER_BLOCK * min(1 + queries.cues.shape[1] // _SONGS_PER_STEP, _MOST_STEPS)
    # Where rules often remove songs, asking for more at once is cheaper than asking again.
    depth = spare + n
    if applied.artists is not None and applied.artists.nnz:
        depth = max(depth + n, _FIRST_NEW_ARTIST_DEPTH * (applied.new_artists > 0))
    else:
        applied = replace(applied, new_artists=0)
    if len(queries) == 1:  # Slicing it for another thread would take much of a request's time.
        return iter([_rank(scorer, queries, applied, n, spare, depth)])
    return map_blocks(
        lambda rows: _rank(scorer, queries[rows], applied[rows], n, spare, depth),
        len(queries),
        size,
        parallel_map,
    )


def check_lists(lists: Lists, queries: Queries) -> None:
    """Raise if a list contains one of its cues, a repeated song or a non-finite score."""
    listed = lists.songs != NONE
    ordered = np.sort(lists.songs, axis=1)
    storable = np.abs(lists.scores) <= np.finfo(np.float32).max
    only_fills = np.isnan(lists.scores) & ~lists.from_model
    faults = {
        "holds one of its own cues": values_at(queries.held, lists.songs) > 0,
        "repeats a song": (ordered[:, 1:] == ordered[:, :-1]) & (ordered[:, 1:] != NONE),
        "has a score that is no finite number": listed & ~storable & ~only_fills,
    }
    for fault, found in faults.items():
        if found.any():
            raise SegueError(f"A list {fault}.")


def _rank(scorer: Scorer, queries: Queries, rules: Rules, n: int, spare: int, depth: int) -> Lists:
    """Apply the rules to the model's `depth` best songs, and ask for more if too few remain."""
    best, total = scorer.top(queries, depth), len(rules.blocked)
    check_top(f"{type(scorer).__name__}.top()", best, *queries.cues.shape)
    has_more = best.songs[:, -1] != NONE
    if queries.stand_ins is not None:
        best = _with_stand_ins(best, queries.stand_ins)
    applied = rules
    if rules.look_up:
        popular = np.arange(min(depth, total))
        applied = rules.look_up(np.union1d(best.songs[best.songs != NONE], popular))
    songs = np.full((len(queries), n + spare), NONE, np.int32)
    places = songs.copy()
    cut = _compiled_cut() if are_kernels_worthwhile(len(queries)) else _cut
    shared_places = max(n, AUTO_LENGTH) if rules.per_artist == "auto" else 0
    arrays, due = _Arrays.of(queries, applied), _new_artists_due(rules.new_artists, n, spare)
    caps = rules.cap(n), shared_places
    lacks_new = cut(best.songs, best.from_model, arrays, *caps, due, songs, places)
    scored = places != NONE
    lists = Lists(
        songs,
        np.where(scored, np.take_along_axis(best.scores, places, axis=1), np.nan),
        scored & np.take_along_axis(best.from_model, places, axis=1),
    )
    is_short = (~scored[:, -1] | (lacks_new & (depth < _NEW_ARTIST_DEPTH))) & has_more
    if rules.look_up:  # There are more popular songs to fill a list with than were looked up.
        is_short |= songs[:, -1] == NONE
    if len(short := np.flatnonzero(is_short)) and depth < total:
        deeper = _rank(scorer, queries[short], rules[short], n, spare, _DEEPER * depth)
        for array, better in zip(lists, deeper, strict=True):
            array[short] = better
    return lists


def _new_artists_due(share: float, n: int, spare: int) -> Integers:
    """Return how many songs by new artists a list must have up to each place. They come late."""
    lengths = np.arange(1, n + spare + 1)
    for_the_whole = np.ceil(round(share * n, 9)) - (n - lengths).clip(0)
    due: Integers = np.maximum(np.floor((share * lengths).round(9)), for_the_whole).astype(np.int32)
    return due


def _with_stand_ins(best: Lists, stand_ins: Matrix) -> Lists:
    """Put each stand-in at its rank, with the score of the song that it goes before.

    A model leaves stand-ins out, as it does all cues. One whose rank is past these songs waits for
    a deeper list, unless the model has no more songs.
    """
    depth, counts = best.songs.shape[1], np.diff(stand_ins.indptr)
    more = [(0, 0), (0, counts.max())]
    songs = np.pad(best.songs, more, constant_values=NONE)
    wider = Lists(songs, np.pad(best.scores, more), np.pad(best.from_model, more))
    for row in np.flatnonzero(counts):
        own = slice(stand_ins.indptr[row], stand_ins.indptr[row + 1])
        length = np.count_nonzero(best.songs[row] != NONE)
        places = (stand_ins.data[own] - 1).astype(int)
        order = np.argsort(places, kind="stable")
        order = order[(places[order] < depth) | (length < depth)]
        places = places[order].clip(max=length)
        scores = best.scores[row, places.clip(max=length - 1)] if length else 0
        for array, new in zip(wider, (stand_ins.indices[own][order], scores, True), strict=True):
            array[row, : length + len(places)] = np.insert(array[row, :length], places, new)
    return wider


def _shunned(queries: Queries, rules: Rules) -> Matrix | None:
    """Return queries × artists, with those of whom a listener dislikes a song and likes none."""
    disliked, liking, artists = queries.disliked, queries.liking, rules.artists
    if disliked is None or liking is None or artists is None or not disliked.nnz:
        return None
    return (disliked @ artists).sign() > (liking @ artists).sign()


@cache
def _compiled_cut() -> Callable[..., Booleans]:
    return kernel(_cut)


def _cut(
    best: Integers,
    from_model: Booleans,
    rules: _Arrays,
    cap: int,
    shared_places: int,
    new_artists_due: Integers,
    songs: Integers,
    places: Integers,
) -> Booleans:
    """Fill `songs` with the allowed songs of `best`, followed by the most popular allowed songs.

    An artist may pass the cap, up to the share of `shared_places` that they have of the cues. Where
    a song by a new artist is due, the best one that the model has evidence for moves up. `places`
    gets each song's position in `best`, or NONE for a song that only fills the list.

    Return which lists lacked a song by a new artist where one was due.
    """
    blocked, versions, artists, flags = rules.blocked, rules.versions, rules.artists, rules.flags

    def of(rows: SparseRows, row: int) -> Integers:
        return rows.columns[rows.starts[row] : rows.starts[row + 1]]

    # Each of these holds the last row in which the song, version, flag or artist was ruled out.
    barred_in = np.full(len(blocked), NONE, np.int32)
    version_held_in = barred_in.copy()
    avoided_in = np.full(rules.flag_count, NONE, np.int32)
    shunned_in = np.full(rules.artist_count, NONE, np.int32)
    by_artist = np.zeros(rules.artist_count, np.int32)
    cues_by_artist = by_artist.copy()
    depth, n, lacks_new = best.shape[1], songs.shape[1], np.zeros(len(best), np.bool_)
    for row in range(len(best)):
        cues = of(rules.cues, row)
        for cue in cues:
            for i in range(artists.starts[cue], artists.starts[cue + 1]):
                cues_by_artist[artists.columns[i]] += 1
        for held in of(rules.held, row):
            version_held_in[versions[held]] = row
        for barred in of(rules.barred, row):
            barred_in[barred] = row
        for flag in of(rules.avoided, row):
            avoided_in[flag] = row
        for shunned in of(rules.shunned, row):
            shunned_in[shunned] = row
        length = new_songs = next_place = next_new = 0
        while length < n and next_place < depth + len(blocked):
            wants_new = new_songs < new_artists_due[length]
            if wants_new and next_new < min(depth, _NEW_ARTIST_DEPTH):
                place, next_new = next_new, next_new + 1
            else:
                lacks_new[row] |= wants_new
                place, next_place, wants_new = next_place, next_place + 1, False
            song = best[row, place] if place < depth else place - depth
            if song == NONE or blocked[song] or barred_in[song] == row:
                continue
            is_allowed = version_held_in[versions[song]] != row
            is_new = place < depth and from_model[row, place]
            is_new &= artists.starts[song] < artists.starts[song + 1]
            for i in range(flags.starts[song], flags.starts[song + 1]):
                is_allowed &= avoided_in[flags.columns[i]] != row
            for i in range(artists.starts[song], artists.starts[song + 1]):
                artist = artists.columns[i]
                share = int(cues_by_artist[artist]) * shared_places // max(len(cues), 1)
                is_allowed &= by_artist[artist] < max(cap, share) and shunned_in[artist] != row
                is_new &= cues_by_artist[artist] == 0
            if not is_allowed or (wants_new and not is_new):
                continue
            version_held_in[versions[song]] = row
            for i in range(artists.starts[song], artists.starts[song + 1]):
                by_artist[artists.columns[i]] += 1
            songs[row, length], places[row, length] = song, place if place < depth else NONE
            length, new_songs = length + 1, new_songs + int(is_new)
        for song in songs[row, :length]:
            for i in range(artists.starts[song], artists.starts[song + 1]):
                by_artist[artists.columns[i]] = 0
        for cue in cues:
            for i in range(artists.starts[cue], artists.starts[cue + 1]):
                cues_by_artist[artists.columns[i]] = 0
    return lacks_new
