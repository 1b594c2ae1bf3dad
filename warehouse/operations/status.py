"""Report the current status: what is published, running or due, and the latest errors."""

from collections.abc import Iterator
from datetime import datetime
from typing import NamedTuple

from sqlalchemy import Connection, exists, func, select

from warehouse.db.database import SqlDatabase
from warehouse.operations.served import read_audiences
from warehouse.operations.slots import ERROR
from warehouse.results.runs import find_killed_runs
from warehouse.schema.operations import slots
from warehouse.schema.results import fits, published, runs
from warehouse.text import counted
from warehouse.units import Unit


class Fact(NamedTuple):
    # This is served, published, rolled back, running, killed, next slot, last error, last slot
    # error or problem.
    what: str
    name: str | None  # This names the model or the schedule.
    run_id: int | None
    time: datetime
    detail: str | None


def read_status(database: SqlDatabase) -> list[Fact]:
    newest_shown = select(func.max(fits.c.run_id)).join(published).scalar_subquery()
    undone = select(runs).where(runs.c.rolled_back_at.is_not(None), runs.c.id > newest_shown)
    running = select(runs).where(runs.c.status == "running").order_by(runs.c.id)
    waiting = select(slots).where(slots.c.status == "waiting").order_by(slots.c.not_before)
    lost_a_model = exists().where(fits.c.run_id == runs.c.id, fits.c.error.is_not(None))
    # A rejected run that is published anyway keeps its reason, which no longer counts as an error.
    is_error = runs.c.error.is_not(None) & ((runs.c.status != "published") | lost_a_model)
    failed = select(runs).where(is_error).order_by(runs.c.id.desc()).limit(1)
    missed = select(slots).where(ERROR.is_not(None)).order_by(slots.c.id.desc()).limit(1)
    killed = find_killed_runs(database)
    with database.read() as connection:
        rows = connection.execute
        return [
            *_of_lists(connection),
            *(
                Fact("rolled back", None, run.id, run.rolled_back_at, None)
                for run in rows(undone.order_by(runs.c.id))
            ),
            *(
                Fact(state, None, r.id, r.started_at, f"process {r.process}")
                for r in rows(running)
                for state in ["killed" if r.id in killed else "running"]
            ),
            *(Fact("next slot", s.schedule, None, s.not_before, s.error) for s in rows(waiting)),
            *(Fact("last error", r.status, r.id, r.finished_at, r.error) for r in rows(failed)),
            *(
                Fact("last slot error", s.schedule, s.run_id, s.due_at, s.error)
                for s in rows(missed)
            ),
        ]


def _of_lists(connection: Connection) -> Iterator[Fact]:
    """Yield each model that anybody gets, with who gets it, and then the other published ones."""
    query = select(published.c.model, runs, *(unit.is_fitted for unit in Unit))
    rows = connection.execute(query.join_from(published, fits).join(runs))
    nights, audiences = {row.model: row for row in rows}, read_audiences(connection)
    for model in dict.fromkeys([*(each.model for each in audiences), *sorted(nights)]):
        night, served = nights[model], [str(each) for each in audiences if each.model == model]
        made_for = [
            counted(getattr(night, unit.plural), unit)
            for unit in Unit
            if getattr(night, unit.is_fitted.name)
        ]
        what = "served" if served else "published"
        yield Fact(what, model, night.id, night.finished_at, ", ".join(served or made_for))
