"""The ranker's inner loops, which apply the rules to each list."""

from typing import NamedTuple

import numpy as np

from jobs.models.base import Queries
from jobs.models.kernels import SparseRows, kernel, rows_of
from jobs.models.rules import Rules
from warehouse.data.arrays import NONE, Booleans, Integers, Matrix

NEW_ARTIST_DEPTH = 800  # Songs by new artists are sought among at most so many of the model's best.


class RuleArrays(NamedTuple):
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
    def of(cls, queries: Queries, rules: Rules) -> "RuleArrays":
        def rows(matrix: Matrix | None, height: int) -> SparseRows:
            if matrix is None:
                return SparseRows(np.zeros(height + 1, np.uint32), np.empty(0, np.uint32))
            return rows_of(matrix)

        of_songs = rules.artists, rules.flags
        artists, flags = (rows(matrix, len(rules.blocked)) for matrix in of_songs)
        artist_count, flag_count = (0 if matrix is None else matrix.shape[1] for matrix in of_songs)
        held, barred = (
            None if rules.repeats else queries.held,
            rules.barring(queries.dismissed).barred,
        )
        own = queries.cues, held, barred, rules.avoided, _shunned(queries, rules)
        of_queries = (rows(matrix, len(queries)) for matrix in own)
        return cls(
            rules.blocked, rules.versions, artists, flags, artist_count, flag_count, *of_queries
        )


def _shunned(queries: Queries, rules: Rules) -> Matrix | None:
    """Return queries × artists, with those of whom a listener dislikes a song and likes none."""
    disliked, liking, artists = queries.disliked, queries.liking, rules.artists
    if disliked is None or liking is None or artists is None or not disliked.nnz:
        return None
    return (disliked @ artists).sign() > (liking @ artists).sign()


@kernel
def cut(
    best: Integers,
    may_move_up: Booleans,
    rules: RuleArrays,
    cap: int,
    shared_places: int,
    most_shared: int,
    fills: bool,
    new_artists_due: Integers,
    songs: Integers,
    places: Integers,
) -> Booleans:
    """Fill `songs` with the allowed songs of `best`, followed by the most popular allowed songs.

    An artist may pass the cap, up to their share of `shared_places` and up to `most_shared`. It is
    their share of the cues that the query neither blocks nor avoids. Where a song by a new artist
    is due, the best one that `may_move_up` does so. `places` gets each song's position in `best`,
    or NONE for a song that only fills the list.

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
        for held in of(rules.held, row):
            version_held_in[versions[held]] = row
        for barred in of(rules.barred, row):
            barred_in[barred] = row
        for flag in of(rules.avoided, row):
            avoided_in[flag] = row
        for shunned in of(rules.shunned, row):
            shunned_in[shunned] = row
        cues, wanted_cues = of(rules.cues, row), 0
        for cue in cues:
            is_wanted = barred_in[cue] != row
            for i in range(flags.starts[cue], flags.starts[cue + 1]):
                is_wanted &= avoided_in[flags.columns[i]] != row
            wanted_cues += is_wanted
            for i in range(artists.starts[cue], artists.starts[cue + 1]):
                cues_by_artist[artists.columns[i]] += is_wanted
        length = new_songs = next_place = next_new = 0
        while length < n and next_place < depth + fills * len(blocked):
            wants_new = new_songs < new_artists_due[length]
            if wants_new and next_new < min(depth, NEW_ARTIST_DEPTH):
                place, next_new = next_new, next_new + 1
            else:
                lacks_new[row] |= wants_new
                place, next_place, wants_new = next_place, next_place + 1, False
            song = best[row, place] if place < depth else place - depth
            if song == NONE or blocked[song] or barred_in[song] == row:
                continue
            is_allowed = version_held_in[versions[song]] != row
            is_new = place < depth and may_move_up[row, place]
            is_new &= artists.starts[song] < artists.starts[song + 1]
            for i in range(flags.starts[song], flags.starts[song + 1]):
                is_allowed &= avoided_in[flags.columns[i]] != row
            for i in range(artists.starts[song], artists.starts[song + 1]):
                artist = artists.columns[i]
                share = int(cues_by_artist[artist]) * shared_places // max(wanted_cues, 1)
                is_allowed &= (
                    by_artist[artist] < max(cap, min(share, most_shared))
                    and shunned_in[artist] != row
                )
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


@kernel
def spread(
    artists: SparseRows, artist_count: int, n: int, songs: Integers, places: Integers
) -> None:
    """Move songs within each list's first n, so that no artist comes twice in a row if avoidable.

    Each place takes the best song that shares no artist with the one before. But an artist who has
    over half of the songs that are left goes first, as there would be too few others to part them.
    """
    left, before = np.zeros(artist_count, np.int32), np.zeros(artist_count, np.bool_)

    def of(song: int) -> Integers:
        return artists.columns[artists.starts[song] : artists.starts[song + 1]]

    for row in range(len(songs)):
        listed, length, most = songs[row], 0, 0
        while length < n and listed[length] != NONE:
            for artist in of(listed[length]):
                left[artist] += 1
                most = max(most, left[artist])
            length += 1
        for place in range(length):
            chosen = NONE
            for at in range(place, length):
                is_repeat = is_urgent = False
                for artist in of(listed[at]):
                    is_repeat |= before[artist]
                    is_urgent |= 2 * left[artist] > length - place
                if not is_repeat and (is_urgent or chosen == NONE):
                    chosen = at
                    if is_urgent or 2 * most <= length - place:
                        break
            for at in range(chosen, place, -1):
                listed[at - 1], listed[at] = listed[at], listed[at - 1]
                places[row, at - 1], places[row, at] = places[row, at], places[row, at - 1]
            for artist in of(listed[max(place - 1, 0)]):
                before[artist] = False
            for artist in of(listed[place]):
                left[artist] -= 1
                before[artist] = place + 1 < length
