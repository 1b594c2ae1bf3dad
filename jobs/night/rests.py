"""Decide which songs rest tonight, because they were offered and not taken."""

from datetime import UTC, datetime

import numpy as np
from sqlalchemy import Connection

from jobs.settings import Settings
from jobs.settings.shelves import DISCOVER
from warehouse.data import DAY
from warehouse.data.arrays import NONE
from warehouse.data.feedback import Marks, are_exposures_logged, read_ignored
from warehouse.results.lists import ListRows
from warehouse.results.shelves import Rests, read_rests
from warehouse.results.stored_models import published_fits
from warehouse.units import Unit


def today() -> int:
    """Return the days since 1970, in UTC."""
    return int(datetime.now(UTC).timestamp() // DAY)


def read_rests_by_exposures(connection: Connection, settings: Settings, unit: Unit) -> Rests | None:
    """Return the songs that were shown and ignored, or None if no recent exposure is logged."""
    limits, ignored = settings.feedback, Marks.none()
    if not are_exposures_logged(connection, unit, today() - limits.rest_days):
        return None
    if limits.shown_days:
        ignored = read_ignored(connection, unit, today(), limits.shown_days, limits.rest_days)
    return Rests(ignored._replace(days=ignored.days + limits.rest_days), by_exposures=True)


class RestKeeper:
    """Without exposures, this carries a model's rests from its published fit over to tonight's.

    Every model has rests, served or not, so that the arms of a new A/B test start alike. All goes
    by whole days, so a second run on the same day lets the same songs rest.
    """

    def __init__(
        self,
        connection: Connection,
        settings: Settings,
        unit: Unit,
        model: str,
        by_exposures: Rests | None,
    ) -> None:
        limits, discover, self._day = settings.feedback, settings.shelves[DISCOVER], today()
        self._listed: list[Marks] = []
        self._before, self._watched_places = Marks.none(), 0
        self.rests = by_exposures or Rests()
        if by_exposures or unit is Unit.PLAYLIST or not (limits.listed_days and discover.enabled):
            return
        self._watched_places = min(discover.size or settings.run.top, settings.run.top)
        for fit in published_fits(connection):
            if (fit.unit, fit.model) == (unit, model):
                resting, self._before, _ = read_rests(connection, fit.fit_id, unit)
                stale = self._before.take(self._before.days <= self._day - limits.listed_days)
                stale = stale._replace(days=np.full_like(stale.days, self._day + limits.rest_days))
                self.rests = Rests(Marks.joined(resting.take(resting.days > self._day), stale))

    def watch(self, rows: ListRows) -> None:
        """Note the songs of these lists, if it is their time in a list that makes songs rest."""
        at, places = np.nonzero(rows.song_ids[:, : self._watched_places] != NONE)
        columns = rows.ids[at], rows.song_ids[at, places], np.full(len(at), self._day)
        self._listed.append(Marks._make(each.astype(np.int32) for each in columns))

    def to_store(self) -> Rests:
        """Return the rests, and since when each song has been in its list without a break."""
        listed = Marks.joined(*self._listed)
        _, now, before = np.intersect1d(listed.pairs, self._before.pairs, return_indices=True)
        listed.days[now] = self._before.days[before]
        return self.rests._replace(listed=listed)
