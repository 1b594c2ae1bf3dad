"""Find the list that a playlist or a listener was served before its present one.

No table records that. It follows from the times of nights, rollbacks and A/B tests.
"""

from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import Any, NamedTuple

from sqlalchemy import Connection, exists, select

from warehouse.results.lists import stored_ids
from warehouse.schema.experiments import arms, assignments, experiments
from warehouse.schema.operations import changes
from warehouse.schema.results import fits, runs
from warehouse.units import Unit

_INSTANT = timedelta(microseconds=1)
_ROUNDING = timedelta(seconds=1)  # A test's start is stored rounded down to the second.


class EarlierList(NamedTuple):
    run_id: int
    model: str
    song_ids: list[int]


class _Spell(NamedTuple):
    """The time that a unit spent in an arm of an A/B test."""

    model: str
    start: datetime
    stop: datetime | None


def earlier_list(
    connection: Connection, unit: Unit, unit_id: int, fit_id: int
) -> EarlierList | None:
    """Return the last list that was served before the one of this fit, if it is still stored."""
    nightly = connection.execute(
        select(
            *fits.c["id", "run_id", "model", "has_lists"],
            *runs.c["finished_at", "rolled_back_at"],
            runs.c[unit.model_setting].label("default"),
            unit.is_fitted.label("suits"),
        )
        .join_from(fits, runs)
        .where(
            runs.c.status == "published", runs.c.finished_at.is_not(None), fits.c.error.is_(None)
        )
        .order_by(fits.c.run_id.desc(), fits.c.id)
    ).all()
    spells = _spells(connection, unit, unit_id)
    moments = {time for fit in nightly for time in (fit.finished_at, fit.rolled_back_at)}
    moments |= {time for spell in spells for time in (spell.start, spell.stop)}
    has_changed = connection.scalar(
        select(
            exists().where(
                changes.c.unit == unit, changes.c.unit_id == unit_id, changes.c.stamp.is_not(None)
            )
        )
    )
    for moment in sorted(filter(None, moments), reverse=True):
        fit = _served_at(moment - _INSTANT, nightly, spells)
        if fit is None or not fit.has_lists:
            break
        # A refresh rewrites the lists of every published fit, whether or not they are served.
        is_rewritten = has_changed and fit in _published(_standing_at(moment, nightly)).values()
        if fit.id != fit_id and not is_rewritten:
            own = select(unit.lists.c.song_ids).filter_by(fit_id=fit.id, **{f"{unit}_id": unit_id})
            stored = connection.scalar(own)
            return (
                None if stored is None else EarlierList(fit.run_id, fit.model, stored_ids(stored))
            )
    return None


def _spells(connection: Connection, unit: Unit, unit_id: int) -> list[_Spell]:
    query = (
        select(arms.c.model, experiments.c.started_at, experiments.c.stopped_at)
        .join_from(experiments, arms)
        .join(assignments, assignments.c.experiment_id == experiments.c.id)
        .where(experiments.c.unit == unit, assignments.c.unit_id == unit_id)
        .where(assignments.c.arm == arms.c.arm)
    )
    return [
        _Spell(model, min(start + _ROUNDING, stop - _INSTANT) if stop else start + _ROUNDING, stop)
        for model, start, stop in connection.execute(query)
    ]


def _served_at(time: datetime, nightly: Sequence[Any], spells: Sequence[_Spell]) -> Any:
    """Return the fit that was served then, as publishing and the served views choose it."""
    standing = _standing_at(time, nightly)
    published = {model: fit for model, fit in _published(standing).items() if fit.suits}
    choices = [s.model for s in spells if s.start <= time and (s.stop is None or time < s.stop)]
    choices += [fit.default for fit in standing] + [fit.model for fit in standing]
    return next((published[model] for model in choices if model in published), None)


def _standing_at(time: datetime, nightly: Sequence[Any]) -> list[Any]:
    return [
        fit
        for fit in nightly
        if fit.finished_at <= time and (fit.rolled_back_at is None or time < fit.rolled_back_at)
    ]


def _published(standing: Sequence[Any]) -> dict[str, Any]:
    return {fit.model: fit for fit in reversed(standing)}
