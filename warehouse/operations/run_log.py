"""Read the record of runs: how each ended, how long it took, and what its models learned."""

from datetime import datetime
from typing import Any, Literal, NamedTuple

from sqlalchemy import Row, exists, func, select

from warehouse.db.database import SqlDatabase
from warehouse.db.query import rows_where
from warehouse.errors import NotFoundError
from warehouse.results.runs import KILLED, find_killed_runs
from warehouse.schema.results import fits, published, runs, timings

Outcome = Literal["running", "published", "completed", "failed", "rejected", "rolled back"]
SETBACKS: tuple[Outcome, ...] = ("failed", "rejected", "rolled back")
_COUNTED = ("playlists", "songs", "listeners", "ratings", "plays")


class LoggedRun(NamedTuple):
    """A run. `counts` has the size of its data, and `seconds` is None until it has ended."""

    id: int
    kind: str
    outcome: Outcome
    started_at: datetime
    seconds: float | None
    error: str | None
    counts: dict[str, int]


class LoggedFit(NamedTuple):
    """One model's part in a run, with the seconds of each stage. None is what the models share."""

    model: str | None
    params: str | None
    error: str | None
    stages: dict[str, float]


def read_runs(database: SqlDatabase, limit: int, **wanted: object) -> list[LoggedRun]:
    """Return the newest runs whose columns have these values, newest first."""
    killed = find_killed_runs(database)
    with database.read() as connection:
        lost = exists().where(fits.c.run_id == runs.c.id, fits.c.error.is_not(None))
        query = (
            select(runs, lost.label("lost_a_model"))
            .filter_by(**wanted)
            .order_by(runs.c.id.desc())
            .limit(limit)
        )
        return [_logged(run, run.id in killed) for run in connection.execute(query)]


def read_run(database: SqlDatabase, run_id: int) -> LoggedRun:
    if not (found := read_runs(database, 1, id=run_id) if 0 < run_id < 2**31 else []):
        raise NotFoundError(f"There is no run {run_id}.")
    return found[0]


def read_fits(database: SqlDatabase, run_id: int) -> list[LoggedFit]:
    spent = select(timings.c.model, timings.c.stage, func.sum(timings.c.seconds))
    spent = spent.filter_by(run_id=run_id).group_by(timings.c.model, timings.c.stage)
    fitted = select(*fits.c["model", "params", "error"]).filter_by(run_id=run_id)
    with database.read() as connection:
        seconds = connection.execute(spent.order_by(func.min(timings.c.id))).all()
        rows = [(None, None, None), *connection.execute(fitted.order_by(fits.c.id))]
    return [
        LoggedFit(model, params, error, {stage: s for own, stage, s in seconds if own == model})
        for model, params, error in rows
    ]


def read_learned(database: SqlDatabase) -> list[Any]:
    """Return the rows of `model_weights` that belong to published lists."""
    with database.read() as connection:
        shown = connection.execute(select(*fits.c["run_id", "model"]).join(published)).all()
        return [
            row
            for run_id, model in sorted(shown, key=lambda fit: fit.model)
            for row in rows_where(connection, "model_weights", run_id=run_id, model=model).values
        ]


def _logged(run: Row[Any], is_killed: bool) -> LoggedRun:
    outcome: Outcome = "failed" if is_killed else run.status
    error = KILLED if is_killed else run.error
    if error and outcome == "published" and not run.lost_a_model:
        error = "The gate rejected it, and it was then published by hand."
    return LoggedRun(
        run.id,
        run.kind,
        "rolled back" if run.rolled_back_at else outcome,
        run.started_at,
        run.finished_at and (run.finished_at - run.started_at).total_seconds(),
        error,
        {what: count for what in _COUNTED if (count := getattr(run, what))},
    )
