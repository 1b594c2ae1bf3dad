"""Make lists: score the queries with a fitted model, and apply the rules to its best songs."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import islice

import numpy as np

from jobs.compute.threads import ParallelMap, in_threads
from jobs.models.base import Lists
from jobs.models.files import Files
from jobs.models.ranker import check_lists, rank_blocks
from jobs.models.rules import Rules
from jobs.serving.asking import UnitQueries
from jobs.serving.store import FittedModel
from jobs.settings import RuleSettings
from warehouse.data.arrays import NONE, Integers
from warehouse.data.catalog import Catalog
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
        rules = self.rules(fitted.catalog, asked).barring(asked.resting)
        if asked.unit is Unit.PLAYLIST:  # Its list is suggestions to pick from, not a set to play.
            rules = replace(rules, new_artists=0, spread=False)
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

    def files(self, catalog: Catalog, unit: Unit, ids: Integers, songs: Integers) -> Files:
        """Return which songs have a file for these units. It may leave out any but `songs`."""
        found = self.restrictions
        if not isinstance(found, Restrictions):
            found = found(catalog.songs.ids[songs].tolist())
        assert found.playable is not None
        return Files.of(catalog, found.playable, unit, ids)

    def rules(self, catalog: Catalog, asked: UnitQueries) -> Rules:
        """Return the rules that every list and shelf of these playlists or listeners obeys."""
        settings, restrictions = self.rule_settings, self.restrictions
        of_catalog = settings.model_dump(exclude={"avoid", "playable"}, by_alias=True)
        rules = Rules.of(catalog, **of_catalog)
        who = asked.unit, asked.ids, asked.avoid

        def under(rules: Rules, found: Restrictions) -> Rules:
            rules = rules.restricted(
                catalog, found, *who, avoid=settings.avoid, other_versions=settings.other_releases
            )
            if not (settings.playable and found.playable):
                return rules
            return rules.only_playable(Files.of(catalog, found.playable, asked.unit, asked.ids))

        if isinstance(restrictions, Restrictions):
            return under(rules, restrictions)

        def look_up(rules: Rules, songs: Integers) -> Rules:
            with_cues = np.append(songs, asked.queries.cues.indices)  # Their versions matter too.
            return under(rules, restrictions(catalog.songs.ids[with_cues].tolist()))

        return replace(rules, look_up=look_up)
