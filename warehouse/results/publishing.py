"""Choose which lists readers see, by rewriting the `published` table in one transaction.

That table holds a pointer from each model to its newest standing fit. A fit is "standing" if it has
lists and belongs to a published run that was not rolled back.
"""

from datetime import UTC, datetime

from sqlalchemy import Connection, delete, exists, insert, select, update

from warehouse.db.database import SqlDatabase
from warehouse.db.locks import publish_lock
from warehouse.errors import BadInputError, NotFoundError, SegueError
from warehouse.experiments import track_interruptions
from warehouse.schema.results import fits, published, runs
from warehouse.units import Unit
from warehouse.wording import call

STANDING_FITS = (
    select(fits, runs.c.default_model, runs.c.listener_model)
    .join(runs)
    .where(fits.c.has_lists, runs.c.status == "published", runs.c.rolled_back_at.is_(None))
    .order_by(fits.c.run_id.desc(), fits.c.id)
)


def publish(database: SqlDatabase, run_id: int, error: str | None = None) -> None:
    """Finish a run and publish its lists. Models that are not in the run keep their old lists."""
    with publish_lock(database) as connection:
        ours = (runs.c.id == run_id) & (runs.c.status == "running")
        outcome = {"status": "published", "error": error, "finished_at": datetime.now(UTC)}
        if not connection.execute(update(runs).where(ours).values(outcome)).rowcount:
            raise SegueError(f"Run {run_id} lost its lock, and another run took over.")
        _update_pointers(connection)


def roll_back(database: SqlDatabase) -> int:
    """Undo the newest published run, and return the id of the one before it."""
    with publish_lock(database) as connection:
        standing = sorted({fit.run_id for fit in connection.execute(STANDING_FITS)})
        if len(standing) < 2:
            raise BadInputError("There is no earlier run with lists to go back to.")
        _go_to(connection, standing[-2])
        return int(standing[-2])


def publish_stored(database: SqlDatabase, run_id: int) -> None:
    """Publish an earlier, rolled-back or rejected run whose lists are still stored."""
    with publish_lock(database) as connection:
        usable = select(runs.c.id).where(
            runs.c.status.in_(["published", "rejected"]),
            exists().where(fits.c.run_id == runs.c.id, fits.c.has_lists),
        )
        if run_id not in (stored := sorted(connection.scalars(usable))):
            raise BadInputError(
                f"Run {run_id} has no stored lists. "
                f"Runs that have: {', '.join(map(str, stored)) or 'none'}."
            )
        _go_to(connection, run_id)


def published_models(database: SqlDatabase) -> set[str]:
    with database.read() as connection:
        return set(connection.scalars(select(published.c.model)))


def require_lists(connection: Connection, model: str | None) -> None:
    """Raise unless `model` has published lists. If it is None, any model will do."""
    if not (models := sorted(connection.scalars(select(published.c.model)))):
        raise NotFoundError(f"Nothing is published yet. Start with {call('run')}.")
    if model is not None and model not in models:
        raise NotFoundError(f"{model!r} has no published lists. These have: {', '.join(models)}.")


def _go_to(connection: Connection, run_id: int) -> None:
    """Mark this run as published and all later published runs as rolled back."""
    later = (runs.c.id > run_id) & (runs.c.status == "published") & runs.c.rolled_back_at.is_(None)
    connection.execute(update(runs).where(later).values(rolled_back_at=datetime.now(UTC)))
    connection.execute(
        update(runs).where(runs.c.id == run_id).values(status="published", rolled_back_at=None)
    )
    _update_pointers(connection)


def _update_pointers(connection: Connection) -> None:
    """Rebuild the `published` table from the standing fits."""
    standing = connection.execute(STANDING_FITS).all()
    newest = {fit.model: fit for fit in reversed(standing)}

    def served(unit: Unit) -> str | None:
        """Choose the model to serve: the newest default that has lists, or else any that has."""
        choices = [getattr(fit, unit.model_setting) for fit in standing]
        choices += [fit.model for fit in standing]
        flag = unit.is_fitted.name
        return next((name for name in choices if getattr(newest.get(name), flag, False)), None)

    chosen = {unit.is_served.name: served(unit) for unit in Unit}
    connection.execute(delete(published))
    connection.execute(
        insert(published),
        [
            {"model": name, "fit_id": fit.id}
            | {flag: name == model for flag, model in chosen.items()}
            for name, fit in newest.items()
        ],
    )
    track_interruptions(connection)
