"""`segue db`."""

import logging

import typer

from segue.cli.invocation import invocation

app = typer.Typer(name="db", help="Look after the schema.", no_args_is_help=True)
log = logging.getLogger(__name__)


@app.command()
def upgrade(context: typer.Context) -> None:
    """Bring the schema up to this version of Segue, in one transaction.

    Back the database up first. Example: segue --db postgresql://segue@host/music db upgrade
    """
    from warehouse.db import migrations
    from warehouse.db.database import Database

    database = Database(invocation(context).url)
    before = migrations.current_revision(database) or "none"
    migrations.upgrade(database)
    change = "it was up to date" if before == migrations.HEAD else f"before: {before}"
    log.info("The database %s has schema %s (%s).", database, migrations.HEAD, change)
