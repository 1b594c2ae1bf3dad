"""Make lists: score the queries with a fitted model, and apply the rules to its best songs."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import islice

import numpy as np

from jobs.compute.threads import ParallelMap, in_threads
from jobs.models.base import Lists
from jobs.models.ranker import check_lists, rank_blocks
from jobs.models.rules import Rules
from jobs.serving.asking import UnitQueries
from jobs.serving.store import FittedModel
from jobs.settings import RuleSettings
from warehouse.data.catalog import NONE, Integers
from warehouse.data.restrictions import Restrictions
from warehouse.results.lists import ListRows
from warehouse.units import Unit

SPARE_SONGS = 5  # So many follow each stored list, to replace songs until the next refresh.
_SONGS_PER_WRITE = 100_000


@dataclass(frozen=True)
class ListMaker:
    """Makes lists of `top` songs under these settings and the database's restrictions.

    In place of all restrictions, it takes a function that reads those on some songs, by their ids.
    That suits a single query.
    """

    rule_settings: RuleSettings
    top: int
    restrictions: Restrictions | Callable[[list[int]], Restrictions]
    parallel_map: ParallelMap = in_threads

    def lists(self, fitted: FittedModel, asked: UnitQueries, spare: int = 0) -> Iterator[Lists]:
        """Yield a list for each query, in blocks. `spare` more songs follow each list."""
        rules = self._rules(fitted, asked)
        return rank_blocks(fitted.scorer, asked.queries, self.top, rules, spare, self.parallel_map)

    def rows_to_store(
        self, fitted: FittedModel, asked: UnitQueries, spare: int = SPARE_SONGS
    ) -> Iterator[ListRows]:
        """Yield the checked lists in batches, each of which fits one short transaction."""
        blocks, done = self.lists(fitted, asked, spare), 0
        for first in blocks:
            lists = Lists.joined([first, *islice(blocks, _SONGS_PER_WRITE // first.songs.size)])
            rows = slice(done, done := done + len(lists.songs))
            check_lists(lists, asked.queries[rows])
            song_ids = np.where(lists.songs == NONE, NONE, fitted.catalog.songs.ids[lists.songs])
            yield ListRows(asked.ids[rows], song_ids, lists.scores, lists.from_model, self.top)

    def _rules(self, fitted: FittedModel, asked: UnitQueries) -> Rules:
        catalog, rule_settings, restrictions = fitted.catalog, self.rule_settings, self.restrictions
        rules = Rules.of(catalog, **rule_settings.model_dump(exclude={"avoid"}, by_alias=True))
        playlist_ids = np.full(len(asked.ids), NONE)
        if asked.unit is Unit.PLAYLIST:  # Only these have blocks, and they need no new artists.
            playlist_ids, rules = asked.ids, replace(rules, new_artists=0)

        def under(found: Restrictions) -> Rules:
            return rules.restricted(
                catalog,
                found,
                playlist_ids,
                asked.avoid,
                avoid=rule_settings.avoid,
                other_versions=rule_settings.other_releases,
            )

        if isinstance(restrictions, Restrictions):
            return under(restrictions)

        def look_up(songs: Integers) -> Rules:
            with_cues = np.append(songs, asked.queries.cues.indices)  # Their versions matter too.
            return under(restrictions(catalog.songs.ids[with_cues].tolist()))

        return replace(rules, look_up=look_up)
