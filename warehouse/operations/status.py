"""Report the current status: what is published, running or due, and the latest errors."""

from datetime import datetime
from typing import NamedTuple

from sqlalchemy import exists, func, select

from warehouse.db.database import SqlDatabase
from warehouse.operations.slots import ERROR
from warehouse.results.runs import find_killed_runs
from warehouse.schema.operations import slots
from warehouse.schema.results import fits, published, runs


class Fact(NamedTuple):
    # This is served, published, rolled back, running, killed, next slot, last error, last slot
    # error or problem.
    what: str
    name: str | None  # This names the model or the schedule.
    run_id: int | None
    time: datetime
    detail: str | None


def read_status(database: SqlDatabase) -> list[Fact]:
    shown = (
        select(published, runs, fits.c.for_playlists, fits.c.for_listeners)
        .join_from(published, fits)
        .join(runs)
    )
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
            *(
                Fact(
                    "served" if run.served or run.serves_listeners else "published",
                    run.model,
                    run.id,
                    run.finished_at,
                    ", ".join(
                        f"{getattr(run, whom):,} {whom}"
                        for whom in ("playlists", "listeners")
                        if getattr(run, f"for_{whom}")
                    ),
                )
                for run in rows(shown.order_by(published.c.served.desc(), published.c.model))
            ),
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
