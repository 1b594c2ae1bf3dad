"""How new each song is: newness(y) = exp(−days since its release / 60), for 120 days.

A song that nobody has, and whose only date is the current year, counts as 45 days old.
"""

from datetime import UTC, datetime
from time import time

import numpy as np

from warehouse.data import DAY
from warehouse.data.arrays import Floats
from warehouse.data.catalog import Catalog

NEW_FOR = 120 * DAY
_NEW_DAYS, _DAYS_WITHOUT_A_DATE = 60, 45


def newness(catalog: Catalog) -> Floats:
    """Return 1 for a song that has just come out, falling to 0 for one that is no longer new."""
    is_announced = catalog.songs.released > time() + DAY  # It is not out yet, or is mistyped.
    released, years = (
        np.where(is_announced, np.nan, each)
        for each in (catalog.songs.released, catalog.songs.years)
    )
    now = _present(catalog, released)
    year = (
        datetime.fromtimestamp(now, UTC).year if np.isfinite(now) else np.nanmax(years, initial=0)
    )
    is_of_this_year = np.isnan(released) & (years >= year) & ~catalog.is_used
    ages = np.where(is_of_this_year, _DAYS_WITHOUT_A_DATE, ((now - released) / DAY).clip(0))
    return np.where(ages * DAY <= NEW_FOR, np.exp(-ages / _NEW_DAYS), 0)


def _present(catalog: Catalog, released: Floats) -> float:
    """Return the end of the timeline, or else the latest time that other dates show."""
    if catalog.timeline:
        return catalog.timeline.end
    now = -np.inf
    for times in (catalog.units.times, released[catalog.is_used]):
        if len(known := times[~np.isnan(times)]):  # A few stray dates may be mistyped.
            now = max(now, float(np.quantile(known, 0.99, method="lower")))
    later = released[~catalog.is_used & (released > now)]
    return float(np.quantile(later, 0.5, method="lower")) if len(later) else now
