"""Make lists: score the queries with a fitted model, and apply the rules to its best songs."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from jobs.compute.threads import ParallelMap, in_threads
from jobs.models.base import Lists
from jobs.models.files import Files
from jobs.models.ranker import check_lists, rank
from jobs.models.rules import Rules
from jobs.serving.asking import UnitQueries
from jobs.serving.store import FittedModel
from jobs.settings import RuleSettings
from warehouse.data.arrays import NONE, Integers
from warehouse.data.restrictions import Restrictions
from warehouse.results.lists import ListRows
from warehouse.units import Unit

SPARE_SONGS = 5  # So many follow each stored list, to replace songs until the next refresh.


@dataclass(frozen=True)
class ListMaker:
    """Makes lists of `top` songs from a model, under these settings and the restrictions.

    In place of all restrictions, it takes a function that reads those on some songs, by their ids.
    That suits a single query.
    """

    fitted: FittedModel
    rule_settings: RuleSettings
    top: int
    restrictions: Restrictions | Callable[[list[int]], Restrictions]
    parallel_map: ParallelMap = in_threads

    def lists(self, asked: UnitQueries, spare: int = 0) -> Lists:
        """Return a list for each query. `spare` more songs follow each list."""
        rules = self.rules(asked).barring(asked.resting)
        if asked.unit is Unit.PLAYLIST:  # Its list is suggestions to pick from, not a set to play.
            rules = replace(rules, new_artists=0, spread=False)
        return rank(self.fitted.scorer, asked.queries, self.top, rules, spare, self.parallel_map)

    def rows_to_store(self, asked: UnitQueries, spare: int = SPARE_SONGS) -> ListRows:
        """Return the checked lists, with the ids of their songs."""
        if not len(asked.ids):  # All of a shard's playlists may have been deleted.
            nothing = np.empty((0, self.top), int)
            return ListRows(asked.ids, nothing, nothing * 1.0, nothing > 0, self.top)
        check_lists(lists := self.lists(asked, spare), asked.queries)
        song_ids = np.where(lists.songs == NONE, NONE, self.fitted.catalog.songs.ids[lists.songs])
        return ListRows(asked.ids, song_ids, lists.scores, lists.from_model, self.top)

    def files(self, unit: Unit, ids: Integers, songs: Integers) -> Files:
        """Return which songs have a file for these units. It may leave out any but `songs`."""
        catalog, found = self.fitted.catalog, self.restrictions
        if not isinstance(found, Restrictions):
            found = found(catalog.songs.ids[songs].tolist())
        assert found.playable is not None
        return Files.of(catalog, found.playable, unit, ids)

    def rules(self, asked: UnitQueries) -> Rules:
        """Return the rules that every list and shelf of these playlists or listeners obeys."""
        catalog, restrictions = self.fitted.catalog, self.restrictions

        def with_their_own(rules: Rules, found: Restrictions) -> Rules:
            rules = rules.for_units(catalog, found, asked.unit, asked.ids, asked.avoid)
            if not (self.rule_settings.playable and found.playable):
                return rules
            return rules.only_playable(Files.of(catalog, found.playable, asked.unit, asked.ids))

        if isinstance(restrictions, Restrictions):
            return with_their_own(self._for_everyone, restrictions)

        def look_up(rules: Rules, songs: Integers) -> Rules:
            with_cues = np.append(songs, asked.queries.cues.indices)  # Their versions matter too.
            found = restrictions(catalog.songs.ids[with_cues].tolist())
            return with_their_own(self._restricted(rules, found), found)

        return replace(self._for_everyone, look_up=look_up)

    @cached_property
    def _for_everyone(self) -> Rules:
        """The rules that do not depend on who asks, which all of a night's shards share."""
        of_catalog = self.rule_settings.model_dump(exclude={"avoid", "playable"}, by_alias=True)
        rules, found = Rules.of(self.fitted.catalog, **of_catalog), self.restrictions
        return self._restricted(rules, found) if isinstance(found, Restrictions) else rules

    def _restricted(self, rules: Rules, found: Restrictions) -> Rules:
        avoid, other_versions = self.rule_settings.avoid, self.rule_settings.other_releases
        return rules.restricted(
            self.fitted.catalog, found, avoid=avoid, other_versions=other_versions
        )
