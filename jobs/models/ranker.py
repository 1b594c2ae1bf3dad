"""The ranker, which applies the rules to any model's best songs and fills up short lists."""

from collections.abc import Callable, Iterator
from functools import cache
from typing import NamedTuple

import numpy as np

from jobs.compute.threads import ParallelMap, in_threads, map_blocks
from jobs.models.base import Lists, Queries, Scorer
from jobs.models.checks import check_layout, check_scorer, check_top
from jobs.models.kernels import Rows, are_kernels_worthwhile, kernel, rows_of
from jobs.models.parts.products import values_at
from jobs.models.rules import AUTO_LENGTH, Rules
from warehouse.catalog import NONE, Booleans, Integers
from warehouse.errors import SegueError

QUERIES_PER_BLOCK = 256
_SONGS_PER_STEP, _MOST_STEPS = 40_000, 16
_DEEPER = 4


class _SongRules(NamedTuple):
    """What `Rules` says about each song, in the form that compiled code takes."""

    blocked: Booleans
    recordings: Integers
    artists: Rows
    flags: Rows
    artist_count: int
    flag_count: int

    @classmethod
    def of(cls, rules: Rules) -> "_SongRules":
        artists, flags = rules.artists_of_songs, rules.flags_of_songs
        rows = rows_of(artists), rows_of(flags)
        return cls(rules.blocked, rules.recordings, *rows, artists.shape[1], flags.shape[1])


def rank(scorer: Scorer, queries: Queries, n: int, rules: Rules | None = None) -> Lists:
    """Return n songs per query, if the rules allow: the model's best, then the most popular."""
    return Lists.joined(rank_blocks(scorer, queries, n, rules))


def rank_blocks(
    scorer: Scorer,
    queries: Queries,
    n: int,
    rules: Rules | None = None,
    parallel_map: ParallelMap = in_threads,
) -> Iterator[Lists]:
    """Yield the lists of `rank` in blocks of queries, ranking ahead while the caller works."""
    check_scorer(scorer)
    applied = rules or Rules.none(queries.cues.shape[1])
    check_layout("The cues", queries.cues, (len(queries), len(applied.blocked)))
    # Each block clears scratch space for every song, so a larger catalogue takes larger blocks.
    size = QUERIES_PER_BLOCK * min(1 + queries.cues.shape[1] // _SONGS_PER_STEP, _MOST_STEPS)
    # Where rules often remove songs, asking for spare ones is cheaper than asking again.
    depth = 2 * n if applied.credits is not None and applied.credits.nnz else n
    if len(queries) == 1:  # Slicing it for another thread would take much of a request's time.
        return iter([_rank(scorer, queries, n, applied, depth)])
    return map_blocks(
        lambda rows: _rank(scorer, queries[rows], n, applied, depth),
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
        "holds one of its own cues": values_at(queries.cues, lists.songs) > 0,
        "repeats a song": (ordered[:, 1:] == ordered[:, :-1]) & (ordered[:, 1:] != NONE),
        "has a score that is no finite number": listed & ~storable & ~only_fills,
    }
    for fault, found in faults.items():
        if found.any():
            raise SegueError(f"A list {fault}.")


def _rank(scorer: Scorer, queries: Queries, n: int, rules: Rules, depth: int) -> Lists:
    """Apply the rules to the model's `depth` best songs, and ask for more if too few remain."""
    best = scorer.top(queries, depth)
    check_top(f"{type(scorer).__name__}.top()", best, *queries.cues.shape)
    songs = np.full((len(queries), n), NONE, np.int32)
    places = songs.copy()
    cut = _compiled_cut() if are_kernels_worthwhile(len(queries)) else _cut
    cut(
        best.songs,
        rows_of(queries.cues),
        rows_of(rules.blocked_for(queries)),
        rows_of(rules.avoided_for(queries)),
        _SongRules.of(rules),
        rules.cap(n),
        max(n, AUTO_LENGTH) if rules.per_artist == "auto" else 0,
        songs,
        places,
    )
    scored = places != NONE
    lists = Lists(
        songs,
        np.where(scored, np.take_along_axis(best.scores, places, axis=1), np.nan),
        scored & np.take_along_axis(best.from_model, places, axis=1),
    )
    short = np.flatnonzero(~scored[:, -1] & (best.songs[:, -1] != NONE))
    if len(short) and depth < len(rules.blocked):
        deeper = _rank(scorer, queries[short], n, rules, _DEEPER * depth)
        for array, better in zip(lists, deeper, strict=True):
            array[short] = better
    return lists


@cache
def _compiled_cut() -> Callable[..., None]:
    return kernel(_cut)


def _cut(
    best: Integers,
    cues: Rows,
    blocked_here: Rows,
    avoided: Rows,
    rules: _SongRules,
    cap: int,
    shared_places: int,
    songs: Integers,
    places: Integers,
) -> None:
    """Fill `songs` with the allowed songs of `best`, followed by the most popular allowed songs.

    An artist may pass the cap, up to the share of `shared_places` that they have of the cues.
    `places` gets each song's position in `best`, or NONE for a song that only fills the list.
    """
    blocked, recordings, artists, flags = (
        rules.blocked,
        rules.recordings,
        rules.artists,
        rules.flags,
    )
    # Each of these holds the last row in which the song, the version or the flag was ruled out.
    barred_in = np.full(len(blocked), NONE, np.int32)
    recording_held_by = barred_in.copy()
    avoided_in = np.full(rules.flag_count, NONE, np.int32)
    by_artist = np.zeros(rules.artist_count, np.int32)
    cues_by_artist = by_artist.copy()
    depth, n = best.shape[1], songs.shape[1]
    for row in range(len(best)):
        own = cues.columns[cues.starts[row] : cues.starts[row + 1]]
        for cue in own:
            recording_held_by[recordings[cue]] = row
            for i in range(artists.starts[cue], artists.starts[cue + 1]):
                cues_by_artist[artists.columns[i]] += 1
        for i in range(blocked_here.starts[row], blocked_here.starts[row + 1]):
            barred_in[blocked_here.columns[i]] = row
        for i in range(avoided.starts[row], avoided.starts[row + 1]):
            avoided_in[avoided.columns[i]] = row
        length = 0
        for place in range(depth + len(blocked)):
            song = best[row, place] if place < depth else place - depth
            if song == NONE or blocked[song] or barred_in[song] == row:
                continue
            is_allowed = recording_held_by[recordings[song]] != row
            for i in range(flags.starts[song], flags.starts[song + 1]):
                is_allowed &= avoided_in[flags.columns[i]] != row
            for i in range(artists.starts[song], artists.starts[song + 1]):
                artist = artists.columns[i]
                share = int(cues_by_artist[artist]) * shared_places // max(len(own), 1)
                is_allowed &= by_artist[artist] < max(cap, share)
            if not is_allowed:
                continue
            recording_held_by[recordings[song]] = row
            for i in range(artists.starts[song], artists.starts[song + 1]):
                by_artist[artists.columns[i]] += 1
            songs[row, length], places[row, length] = song, place if place < depth else NONE
            length += 1
            if length == n:
                break
        for song in songs[row, :length]:
            for i in range(artists.starts[song], artists.starts[song + 1]):
                by_artist[artists.columns[i]] = 0
        for cue in own:
            for i in range(artists.starts[cue], artists.starts[cue + 1]):
                cues_by_artist[artists.columns[i]] = 0
