"""Decide which songs rest tonight, because they were offered and not taken."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from typing import Self

import numpy as np
from sqlalchemy import Connection

from jobs.settings import FeedbackSettings, Settings
from jobs.settings.shelves import DISCOVER
from warehouse.data import DAY
from warehouse.data.arrays import NONE
from warehouse.data.feedback import Marks, are_exposures_logged, read_ignored
from warehouse.db.database import SqlDatabase
from warehouse.results.lists import ListRows
from warehouse.results.shards import Shard
from warehouse.results.shelves import Rests, read_rests
from warehouse.results.stored_models import published_fits
from warehouse.units import Unit


def today() -> int:
    """Return the days since 1970, in UTC."""
    return int(datetime.now(UTC).timestamp() // DAY)


@dataclass(frozen=True)
class RestKeeper:
    """Songs rest after they were shown and ignored or, without exposures, after long in a list.

    Every model has rests, served or not, so that the arms of a new A/B test start alike. All goes
    by whole days, so a second run on the same day lets the same songs rest.

        watched_places  In so many of a list's first places, a song's days are counted.
        source_fit_id   The fit whose stored rests tonight's follow from, or 0.
    """

    unit: Unit
    limits: FeedbackSettings
    day: int
    by_exposures: bool
    watched_places: int = 0
    source_fit_id: int = 0

    @classmethod
    def of(cls, connection: Connection, settings: Settings, unit: Unit) -> Self:
        limits, discover, day = settings.feedback, settings.shelves[DISCOVER], today()
        if are_exposures_logged(connection, unit, day - limits.rest_days):
            return cls(unit, limits, day, by_exposures=True)
        is_watched = unit is Unit.LISTENER and limits.listed_days and discover.enabled
        places = min(discover.size or settings.run.top, settings.run.top) if is_watched else 0
        return cls(unit, limits, day, by_exposures=False, watched_places=places)

    def for_model(self, connection: Connection, model: str, done_tonight: Sequence[int]) -> Self:
        """Exposures make the same songs rest for all models, so only the first works them out."""
        own = (
            f.fit_id for f in published_fits(connection) if (f.unit, f.model) == (self.unit, model)
        )
        return replace(
            self, source_fit_id=next(iter(done_tonight if self.by_exposures else own), 0)
        )

    def read(self, database: SqlDatabase, shard: Shard, ids: Sequence[int]) -> Rests:
        """Return the songs that rest for a shard's units, and those in their last lists."""
        limits, day = self.limits, self.day
        if not (limits.shown_days if self.by_exposures else self.watched_places):
            return Rests(by_exposures=self.by_exposures)
        with database.read() as connection:
            if self.by_exposures and not self.source_fit_id:
                theirs, days = shard.holds(f"{self.unit}_id"), (limits.shown_days, limits.rest_days)
                ignored = read_ignored(connection, self.unit, day, *days, theirs)
                ignored = ignored.take(np.isin(ignored.unit_ids, ids))
                return Rests(
                    ignored._replace(days=ignored.days + limits.rest_days), by_exposures=True
                )
            resting, listed, _ = read_rests(connection, self.source_fit_id, self.unit, ids)
        stale = listed.take(listed.days <= day - limits.listed_days)
        stale = stale._replace(days=np.full_like(stale.days, day + limits.rest_days))
        resting = Marks.joined(resting.take(resting.days > day), stale)
        return Rests(resting, listed, self.by_exposures)

    def after(self, rests: Rests, rows: ListRows) -> Rests:
        """Return the rests, and since when each song of these lists has been in without a break."""
        at, places = np.nonzero(rows.song_ids[:, : self.watched_places] != NONE)
        columns = rows.ids[at], rows.song_ids[at, places], np.full(len(at), self.day)
        listed = Marks._make(each.astype(np.int32) for each in columns)
        _, now, before = np.intersect1d(listed.pairs, rests.listed.pairs, return_indices=True)
        listed.days[now] = rests.listed.days[before]
        return rests._replace(listed=listed)
