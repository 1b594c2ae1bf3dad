"""A fitted model with its rules, which answers for playlists and listeners as they are now."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

import numpy as np
from scipy.sparse import csr_array

from jobs.models.base import Queries, Scorer
from jobs.models.rules import Rules
from warehouse.askers import Askers
from warehouse.blocking import BlocksInForce
from warehouse.catalog import NONE, Blocks, Catalog, Floats, Integers, Matrix, binary_matrix
from warehouse.sequences import Sequences


class Asked(NamedTuple):
    """A query for each asker, and the rules for these queries."""

    queries: Queries
    rules: Rules


@dataclass(frozen=True)
class Fit:
    """A fitted model, with all that a request needs besides. It never changes."""

    scorer: Scorer
    catalog: Catalog
    rules: Rules
    blocks: Blocks  # Those on single playlists, including playlists that the catalogue lacks.
    playlist_order: Integers  # What `numbers_of` would otherwise work out at every request.
    song_order: Integers

    @classmethod
    def of(cls, scorer: Scorer, catalog: Catalog) -> Self:
        """Return the fit without any rules. `under` adds them."""
        orders = np.argsort(catalog.playlists.ids), np.argsort(catalog.songs.ids)
        return cls(scorer, catalog, Rules.none(len(catalog.songs)), Blocks(), *orders)

    def under(self, settings: Mapping[str, Any], blocks: BlocksInForce, unit: str) -> Self:
        """Return the fit with the rules of these settings and blocks."""
        catalog = blocks.applied_to(self.catalog)
        is_single = (catalog.blocks.playlist_ids != NONE) & (unit == "playlist")
        single = Blocks._make(ids[is_single] for ids in catalog.blocks)
        shared = Rules.shared(self.catalog, catalog.blocks, **settings)
        return replace(self, rules=shared, blocks=single)

    def songs(self, ids: Integers) -> Integers:
        """Return the number of each song, or NONE for one that is newer than the model."""
        return self.catalog.songs.numbers_of(ids, self.song_order)

    def rows(self, ids: Integers) -> Integers:
        """Return the number of each playlist or listener, or NONE for one that is newer."""
        return self.catalog.playlists.numbers_of(ids, self.playlist_order)

    def ask(self, askers: Askers, versions: Mapping[int, Sequence[int]] | None = None) -> Asked:
        """Return the askers' queries. Songs that are newer than the model are no cues.

        `versions` has the ids of such songs' versions, which are then kept out of the lists.
        """
        songs, count = self.songs(askers.song_ids), len(askers.ids)
        is_known, shape = songs != NONE, (count, len(self.catalog.songs))
        rows, cues = askers.rows[is_known], songs[is_known]
        queries = Queries(
            binary_matrix(rows, cues, shape),
            self.rows(askers.ids),
            askers.names,
            rule_rows=np.arange(count),
        )

        def matrix(values: Floats) -> Matrix:
            places = rows.astype(np.int32), cues.astype(np.int32)
            cells = csr_array((values[is_known].astype(np.float32), places), shape=shape)
            cells.eliminate_zeros()
            return cells

        if askers.heard is None or askers.scales is None:
            queries = replace(queries, order=Sequences.of(np.bincount(rows, None, count), cues))
        else:
            liking, skipping = askers.heard.liking(askers.scales), askers.heard.skipping
            queries = replace(queries, liking=matrix(liking), skipping=matrix(skipping))
        barred = self._barred(askers, np.flatnonzero(~is_known), versions or {})
        rules = self.rules.for_playlists(barred, askers.avoid, self.catalog.songs.flags)
        return Asked(queries, rules)

    def _barred(
        self, askers: Askers, unknown: Integers, versions: Mapping[int, Sequence[int]]
    ) -> Matrix:
        """Return askers × songs, with their own blocks and the versions of their unknown songs."""
        holders, blocked = self.blocks
        theirs = np.isin(holders, askers.ids)
        pairs = [*zip(np.searchsorted(askers.ids, holders[theirs]), blocked[theirs], strict=True)]
        pairs += [
            (askers.rows[at], other)
            for at in unknown
            for other in versions.get(int(askers.song_ids[at]), ())
        ]
        rows, ids = np.array(pairs, np.int64).reshape(-1, 2).T
        songs, shape = self.songs(ids), (len(askers.ids), len(self.catalog.songs))
        return binary_matrix(rows[songs != NONE], songs[songs != NONE], shape)
