"""Draw what participants see: a pool of playlists, and from it the cues of each trial."""

import logging
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from jobs.evaluation.paper.choice_sets import ChoiceSet, ChoiceSetSampler
from jobs.models.rules import Rules
from jobs.studies.design import Design
from warehouse.data.arrays import Booleans, Integers
from warehouse.data.catalog import Catalog
from warehouse.data.restrictions import Restrictions
from warehouse.errors import BadInputError
from warehouse.lookup import SongName
from warehouse.songs.names import real_name

log = logging.getLogger(__name__)

_GENRES = 5
# Reserve at least this many songs as cues, so that by default both tasks draw the same pool.
_SPARE_SONGS = 6


class RatingProblem(NamedTuple):
    """A trial before the models have scored it."""

    item: int
    library: ChoiceSet
    partner: ChoiceSet | None  # The second playlist, if the trial is a hybrid of two.
    cues: Integers
    held: Integers  # The songs of the playlist or the hybrid.


def showable_songs(
    catalog: Catalog, names: Sequence[SongName], restrictions: Restrictions
) -> Booleans:
    """Return a mask of the songs that have a title and are not blocked, with one song per key.

    If no song has a title, titles are not required and participants see keys.
    """
    showable = np.array([real_name(name.title) is not None for name in names])
    if not showable.any():
        log.warning("No song has a title, so participants would see only keys.")
        showable[:] = True
    first_with_key = np.zeros(len(names), bool)
    first_with_key[np.unique(catalog.songs.keys, return_index=True)[1]] = True
    rules = Rules.of(catalog).restricted(catalog, restrictions)
    allowed: Booleans = showable & first_with_key & ~rules.blocked
    return allowed


def sampler_for(design: Design, catalog: Catalog, showable: Booleans) -> ChoiceSetSampler:
    """Return the sampler that draws the design's choice sets from the showable songs."""
    cues = max(*design.cues, _SPARE_SONGS)
    return ChoiceSetSampler.of(catalog, showable, cues, design.pool.foils, design.seed)


def draw_pool(design: Design, sampler: ChoiceSetSampler) -> dict[int, list[ChoiceSet]]:
    """Return the study's choice sets, keyed by genre number."""
    names, count = sampler.catalog.genre_names, design.pool.playlists_per_genre
    numbers = {name.casefold(): number for number, name in enumerate(names)}
    pool = {}
    for name in design.pool.genres:
        genre = numbers.get(name.casefold())
        if genre is None or not (libraries := sampler.choice_sets(count, genre)):
            able = ", ".join(names[sampler.commonest_genres()]) or "none"
            raise BadInputError(f"No playlist of {name!r} can fill a choice set. Others: {able}.")
        pool[genre] = libraries
    for genre in () if pool else sampler.commonest_genres():
        if len(pool) < _GENRES and (libraries := sampler.choice_sets(count, genre)):
            pool[genre] = libraries
    if not pool:
        raise BadInputError(sampler.what_is_missing())
    return pool


def completion_problems(
    design: Design, pool: dict[int, list[ChoiceSet]]
) -> Iterator[RatingProblem]:
    """Yield a trial per playlist and cue count.

    A playlist's trials share one choice set, and a longer list of cues extends the shorter ones.
    """
    for item, library in enumerate((each for own in pool.values() for each in own), 1):
        for count in design.cues:
            yield RatingProblem(item, library, None, library.spare[:count], library.spare)


def hybrid_problems(
    design: Design, pool: dict[int, list[ChoiceSet]], sampler: ChoiceSetSampler
) -> Iterator[RatingProblem]:
    """Yield the rating trials, whose cues come from a hybrid of two playlists.

    Each playlist is paired with the next, and the last with the first. Both contribute equally many
    songs to the hybrid.
    """
    random = np.random.default_rng(design.seed)
    everyone = [library for own in pool.values() for library in own]
    mixed = [everyone[at] for at in random.permutation(len(everyone))]
    rings = list(pool.values()) if design.rating.pairing == "same_genre" else [mixed]
    pairs = [(ring[at - 1], each) for ring in rings if ring[1:] for at, each in enumerate(ring)]
    if not pairs:
        raise BadInputError("A hybrid needs two playlists of one genre that can fill a choice set.")
    for item, (first, second) in enumerate(pairs, 1):
        # The first playlist's choice set measures the models' gradients, so it must hold no cue.
        others = second.spare[~np.isin(second.spare, first.songs)]
        size = min(len(first.spare), len(others))
        halves = first.spare[:size], others[:size]
        members = sampler.songs_of(sampler.genre_of[first.playlist])
        order = _cue_order(design.rating.cue_rule, halves, members, random)
        for count in design.cues if len(order) >= max(design.cues) else ():
            yield RatingProblem(item, first, second, order[:count], np.concatenate(halves))


def _cue_order(
    rule: str, halves: Sequence[Integers], of_genre: Booleans, random: np.random.Generator
) -> Integers:
    if rule == "shared_genre":
        halves = [half[np.argsort(~of_genre[half], kind="stable")] for half in halves]
    in_turn = np.column_stack(halves).ravel()
    orders = {"random": random.permutation(in_turn), "one_playlist": halves[0]}
    return np.array(list(dict.fromkeys(orders.get(rule, in_turn).tolist())))
