"""Keep a listener's list to the genres that they play now, if most of their songs have one."""

import numpy as np

from jobs.models.base import Lists, Queries
from jobs.models.parts.strength import faded_or_plain
from warehouse.data.arrays import NONE, Booleans, Floats, Matrix

_DAYS = 30
_LEAST_SHARE = 0.02  # A genre is current if it has this share of the faded plays.
_DROPPED = 0.1  # It is dropped if that share is below this part of its share of all their songs.


def follow_genres(best: Lists, queries: Queries, genres: Matrix) -> tuple[Lists, Booleans]:
    """Move songs of dropped genres to the end, such as Christmas songs in July.

    Also return which of the songs may move up as those of new artists: the ones that have evidence,
    and a current genre or none.
    """
    from jobs.models.kernels.shortlists import sums_over_traits

    has_genre, songs = np.diff(genres.indptr) > 0, best.songs.astype(np.int32)
    liked = queries.liked.sign()

    def shares(weights: Matrix) -> Floats:
        totals = (weights @ has_genre).clip(1e-9)[:, np.newaxis]
        found: Floats = sums_over_traits(weights @ genres, genres, songs) / totals
        return found

    now, ever = shares(faded_or_plain(queries, _DAYS)), shares(liked)
    is_judged = has_genre[songs] & (2 * (liked @ has_genre) > liked.sum(axis=1))[:, np.newaxis]
    is_dropped = is_judged & (now < np.minimum(_DROPPED * ever, _LEAST_SHARE))
    order = np.argsort(is_dropped | (songs == NONE), axis=1, kind="stable")
    may_move_up = best.from_model & ~(is_judged & (now < _LEAST_SHARE))
    lists = Lists._make(np.take_along_axis(each, order, axis=1) for each in best)
    return lists, np.take_along_axis(may_move_up, order, axis=1)
