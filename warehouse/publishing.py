"""Show a run's lists to readers, all at once."""

from sqlalchemy import delete, insert, select

from warehouse.runs import Run, end_run
from warehouse.schema.results import fits, published


def publish(run: Run) -> None:
    """Point each of the run's models at it. Other models' lists stay as they are."""
    ours = select(fits.c.model, fits.c.id).where(fits.c.run_id == run.id)
    with run.database.write() as connection:
        connection.execute(
            delete(published).where(published.c.model.in_(ours.with_only_columns(fits.c.model)))
        )
        connection.execute(insert(published).from_select(["model", "fit_id"], ours))
        end_run(connection, run.id, "published")
