"""The ranker, which applies the rules to any model's best songs and fills up short lists."""

from dataclasses import replace

import numpy as np

from jobs.compute.threads import ParallelMap, in_threads, map_blocks
from jobs.models.base import Lists, Queries, Scorer
from jobs.models.checks import check_layout, check_scorer, check_top
from jobs.models.kernels import one_query
from jobs.models.kernels.lists import NEW_ARTIST_DEPTH, RuleArrays, cut, spread
from jobs.models.parts.genres import follow_genres
from jobs.models.parts.products import values_at
from jobs.models.rules import AUTO_LENGTH, Rules
from warehouse.data.arrays import NONE, Integers, Matrix
from warehouse.errors import SegueError

QUERIES_PER_BLOCK = 256
_SONGS_PER_STEP, _MOST_STEPS = 40_000, 16
_DEEPER = 4
_FIRST_NEW_ARTIST_DEPTH = 200  # Songs by new artists are first sought among so many of the best.


def rank(
    scorer: Scorer,
    queries: Queries,
    n: int,
    rules: Rules | None = None,
    spare: int = 0,
    parallel_map: ParallelMap = in_threads,
) -> Lists:
    """Return n songs per query, if the rules allow: the model's best, then the most popular.

    So many `spare` songs follow, under the cap per artist of a list of n.
    """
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
        applied = replace(applied, new_artists=0, spread=False)
    if len(queries) == 1:  # Slicing it for another thread would take much of a request's time.
        with one_query(queries.cues.nnz):
            return _rank(scorer, queries, applied, n, spare, depth)
    blocks = map_blocks(
        lambda rows: _rank(scorer, queries[rows], applied[rows], n, spare, depth),
        len(queries),
        size,
        parallel_map,
    )
    return Lists.joined(blocks)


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
    may_move_up, applied = best.from_model, rules
    if rules.new_artists and rules.genres is not None:
        best, may_move_up = follow_genres(best, queries, rules.genres)
    if rules.look_up:
        popular = np.arange(min(depth, total) * rules.fills)
        applied = rules.look_up(rules, np.union1d(best.songs[best.songs != NONE], popular))
    songs = np.full((len(queries), n + spare), NONE, np.int32)
    places = songs.copy()
    shared_places = max(n, AUTO_LENGTH) if rules.per_artist == "auto" else 0
    arrays, due = RuleArrays.of(queries, applied), _new_artists_due(rules.new_artists, n, spare)
    caps = rules.cap(n), shared_places, (n + 1) // 2 if rules.spread else shared_places
    lacks_new = cut(
        best.songs,
        may_move_up,
        arrays,
        *caps,
        rules.fills,
        due,
        songs,
        places,
    )
    if rules.spread:
        spread(arrays.artists, arrays.artist_count, n, songs, places)
    scored = places != NONE
    lists = Lists(
        songs,
        np.where(scored, np.take_along_axis(best.scores, places, axis=1), np.nan),
        scored & np.take_along_axis(best.from_model, places, axis=1),
    )
    is_short = (~scored[:, -1] | (lacks_new & (depth < NEW_ARTIST_DEPTH))) & has_more
    # There are more popular songs to fill a list with than were looked up.
    if rules.look_up and rules.fills:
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
