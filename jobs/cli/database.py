"""`segue db`."""

import logging

import typer

from jobs.cli.invocation import invocation

app = typer.Typer(name="db", help="Look after the schema.", no_args_is_help=True)
log = logging.getLogger(__name__)


@app.command()
def upgrade(context: typer.Context) -> None:
    """Bring the schema up to this version of Segue, in one transaction."""
    from warehouse import migrations
    from warehouse.database import Database

    database = Database(invocation(context).url)
    before = migrations.current_revision(database) or "none"
    migrations.upgrade(database)
    log.info("The database %s has schema %s (before: %s).", database, migrations.HEAD, before)
