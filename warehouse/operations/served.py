"""The one account of what is served: which models, to how many, and from which nights.

It is read from the views that choose each unit's model, so it cannot disagree with the lists.
"""

from collections.abc import Iterator
from datetime import datetime
from typing import NamedTuple

from sqlalchemy import Connection, select

from warehouse.schema.experiments import arms, experiments
from warehouse.schema.results import fits, published, runs
from warehouse.text import counted
from warehouse.units import Unit


class RunningArm(NamedTuple):
    """`ended_at` is when the night of its model's lists ended, or None if it has no lists."""

    experiment: str
    unit: Unit
    arm: str
    model: str
    ended_at: datetime | None


class Audience(NamedTuple):
    """The playlists or listeners who get one model. Its newcomers get popular songs for now."""

    unit: Unit
    model: str
    size: int
    newcomers: int
    arms: list[RunningArm]

    def __str__(self) -> str:
        remarks = [f"arm {arm.arm} of the A/B test {arm.experiment}" for arm in self.arms]
        if self.newcomers:
            remarks.append(f"{self.newcomers:,} with popular songs until a refresh")
        return counted(self.size, self.unit) + (f" ({'; '.join(remarks)})" if remarks else "")


def read_audiences(connection: Connection) -> list[Audience]:
    """Return each model that anybody gets. Each unit's default comes before its arms."""
    running = read_running_arms(connection)
    return [audience for unit in Unit for audience in _audiences(connection, unit, running)]


def read_running_arms(connection: Connection) -> list[RunningArm]:
    query = (
        select(experiments.c.name, experiments.c.unit, arms.c.arm, arms.c.model, runs.c.finished_at)
        .add_columns(*(unit.is_fitted for unit in Unit))
        .select_from(experiments.join(arms))
        .outerjoin(published, published.c.model == arms.c.model)
        .outerjoin(fits, fits.c.id == published.c.fit_id)
        .outerjoin(runs, runs.c.id == fits.c.run_id)
        .where(experiments.c.stopped_at.is_(None))
        .order_by(arms.c.id)
    )
    return [
        RunningArm(row.name, unit, row.arm, row.model, row.finished_at if has_lists else None)
        for row in connection.execute(query)
        for unit in [Unit(row.unit)]
        for has_lists in [getattr(row, unit.is_fitted.name)]
    ]


def _audiences(connection: Connection, unit: Unit, running: list[RunningArm]) -> Iterator[Audience]:
    default = connection.scalar(select(published.c.model).where(unit.is_served))
    counts = connection.exec_driver_sql(f"""
        SELECT p.model, count(*), count(*) - count(l.fit_id)
        FROM {unit}_models m JOIN published p ON p.model = m.model
        LEFT JOIN {unit.lists} l ON l.fit_id = p.fit_id AND l.{unit}_id = m.{unit}_id
        GROUP BY p.model
    """)
    found = [*map(tuple, counts)] or [(default, 0, 0)] * (default is not None)
    for model, size, newcomers in sorted(found, key=lambda row: (row[0] != default, row[0])):
        own = [arm for arm in running if (arm.unit, arm.model) == (unit, model)]
        yield Audience(unit, model, size, newcomers, own)
