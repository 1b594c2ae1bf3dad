"""The first step to a list: turn playlists or listeners, as they are now, into a model's queries.

A model has no number for a song that is newer than its fit. Such a song counts through a version of
it that the model knows, or else through its artist: their most popular song stands in for it.
"""

from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple, Self

import numpy as np
from scipy.sparse import csr_array
from sqlalchemy import Connection

from jobs.models.base import Queries
from jobs.models.parts.products import only_cells
from jobs.models.rules import Rules
from warehouse.data.arrays import (
    NONE,
    Booleans,
    Floats,
    Integers,
    Matrix,
    Texts,
    binary_matrix,
    row_of_each_cell,
)
from warehouse.data.catalog import Catalog
from warehouse.data.feedback import Marks
from warehouse.data.restrictions import Restrictions, read_own_restrictions
from warehouse.data.sequences import Sequences
from warehouse.data.unit_songs import NewSong, UnitSongs, read_new_songs
from warehouse.results.shelves import Rests, read_rests
from warehouse.results.stored_models import Published
from warehouse.text import split_flags
from warehouse.units import Unit


class UnitQueries(NamedTuple):
    """A query for each playlist or listener who asks.

    ids         Each one's database id, or NONE if it is not stored.
    avoid       The flags that each one avoids.
    resting     A matrix of queries × songs, with those that stay out of the list for now.
    is_ignored  Whether those were shown and ignored, and so stay off every shelf too.
    stands_for  For a single query, the id of the newer song that each such cue stands in for.
    """

    unit: Unit
    queries: Queries
    ids: Integers
    avoid: Texts
    stands_for: Mapping[int, int] = {}
    resting: Matrix | None = None
    is_ignored: bool = False

    @classmethod
    def by_everyone(cls, unit: Unit, queries: Queries, catalog: Catalog) -> Self:
        """Return these queries, of which there is one for each of the catalogue's playlists."""
        return cls(unit, queries, catalog.units.ids, catalog.units.avoid)

    @classmethod
    def by_nobody(cls, queries: Queries) -> Self:
        """Return these queries, to which only the rules for everyone apply."""
        count = len(queries)
        return cls(Unit.PLAYLIST, queries, np.full(count, NONE), np.full(count, "", object))

    def take(self, rows: Integers) -> Self:
        """Return some of these queries, to which no rests have been added yet."""
        return self._replace(queries=self.queries[rows], ids=self.ids[rows], avoid=self.avoid[rows])

    def with_rests(self, catalog: Catalog, rests: Rests) -> Self:
        resting = rests.resting.matrix(self.ids, catalog)
        return self._replace(resting=resting, is_ignored=rests.by_exposures)

    def with_feedback(
        self, catalog: Catalog, dismissed: Marks, restrictions: Restrictions | None
    ) -> Self:
        """Add the dismissed songs. What a listener dismisses, blocks or avoids leaves their taste.

        Such songs stay among the cues, which are all that the listener knows.
        """
        queries = replace(self.queries, dismissed=dismissed.matrix(self.ids, catalog))
        if (liking := queries.liking) is None:
            return self._replace(queries=queries)
        own = Rules.none(len(catalog.songs)).barring(queries.dismissed)
        if restrictions is not None:
            own = own.for_units(catalog, restrictions, self.unit, self.ids, self.avoid)
        if own.barred is None and own.avoided is None:
            return self._replace(queries=queries)
        is_wanted = ~own.ruled_out(row_of_each_cell(liking), liking.indices)
        if timeline := queries.timeline:
            timeline = timeline.where(~own.ruled_out(timeline.rows, timeline.songs))
        liking = only_cells(liking, is_wanted)
        return self._replace(queries=replace(queries, liking=liking, timeline=timeline))


def ask(
    connection: Connection,
    catalog: Catalog,
    units: UnitSongs,
    fit: Published | None,
    restrictions: Restrictions | None = None,
) -> UnitQueries:
    """Return the units' queries, in the numbers of this catalogue.

    Songs rest as they do in the `fit`, if the model is a published one. Without the restrictions on
    all songs, there must be a single unit, whose own are read here.
    """
    unit, ids = units.unit, units.ids.tolist()
    if restrictions is None and unit is Unit.LISTENER:
        restrictions = read_own_restrictions(
            connection, units.song_ids.tolist(), (unit, ids[0]), split_flags(units.avoid[0])
        )
    asked = _queries(connection, catalog, units).with_feedback(
        catalog, units.dismissed, restrictions
    )
    if fit is None or ids == [NONE]:
        return asked
    return asked.with_rests(catalog, read_rests(connection, fit.fit_id, unit, ids))


def _queries(connection: Connection, catalog: Catalog, units: UnitSongs) -> UnitQueries:
    heard, scales, count = units.heard, units.scales, len(units.ids)
    liking = np.ones(len(units.rows)) if heard is None or scales is None else heard.liking(scales)
    songs = catalog.song_numbers(units.song_ids)
    is_new, is_stand_in = songs == NONE, np.zeros(len(songs), bool)
    if is_new.any():
        new_songs = read_new_songs(connection, {*units.song_ids[is_new].tolist()})
        songs, is_stand_in = _with_substitutes(catalog, units, songs, liking > 0, new_songs)
    is_cue, shape = songs != NONE, (count, len(catalog.songs))
    rows, cues = units.rows[is_cue], songs[is_cue]

    def matrix(values: Floats | Booleans) -> Matrix:
        places = rows.astype(np.int32), cues.astype(np.int32)
        cells = csr_array((values[is_cue].astype(np.float32), places), shape=shape)
        cells.eliminate_zeros()
        return cells

    own = catalog.unit_numbers(units.ids)
    queries = Queries(binary_matrix(rows, cues, shape), own, units.names)
    if timeline := units.timeline:
        known = timeline.where(is_cue[timeline.songs]).renumbered(songs)
        queries = replace(queries, timeline=known)
    if heard is None or scales is None:
        queries = replace(queries, order=Sequences.of(np.bincount(rows, None, count), cues))
    else:
        skipping, disliked = matrix(heard.skipping), matrix(heard.disliked(scales))
        queries = replace(queries, liking=matrix(liking), skipping=skipping, disliked=disliked)
    if units.idle is not None:
        queries = replace(queries, idle=matrix(units.idle))
    if (is_listable := is_stand_in & (liking > 0)).any():
        # A song that stands in for one in k of the unit's songs takes the kth place.
        ranks = matrix(is_listable / np.bincount(units.rows)[units.rows])
        ranks.data = np.rint(1 / ranks.data)
        queries = replace(queries, stand_ins=ranks)
    stands_for = zip(songs[is_new].tolist(), units.song_ids[is_new].tolist(), strict=True)
    return UnitQueries(units.unit, queries, units.ids, units.avoid, dict(stands_for))


def _with_substitutes(
    catalog: Catalog,
    units: UnitSongs,
    songs: Integers,
    is_liked: Booleans,
    new_songs: Mapping[int, NewSong],
) -> tuple[Integers, Booleans]:
    """Replace the NONE of each new song where possible, and mark the stand-ins among the results.

    An artist of whom the unit likes a known song already needs no stand-in.
    """
    cues, is_stand_in = songs.copy(), np.zeros(len(songs), bool)
    for row in np.unique(units.rows[songs == NONE]):
        own = np.arange(*np.searchsorted(units.rows, [row, row + 1]))
        for at in own[cues[own] == NONE]:
            versions = catalog.song_numbers(np.array(new_songs[units.song_ids[at]].versions, int))
            cues[at] = min(versions[versions != NONE], default=NONE)
        held, liked = {*cues[own].tolist()}, {*cues[own[is_liked[own]]].tolist()}
        for at in own[cues[own] == NONE]:
            by_artist = (catalog.songs_by(name) for name in new_songs[units.song_ids[at]].artists)
            theirs: list[int] = next((each.tolist() for each in by_artist if len(each)), [])
            if liked.isdisjoint(theirs):
                cues[at] = next((song for song in theirs if song not in held), NONE)
                is_stand_in[at] = cues[at] != NONE
    return cues, is_stand_in
