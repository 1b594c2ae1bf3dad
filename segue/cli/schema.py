"""`segue db`."""

import typer

from segue.cli.invocation import database

app = typer.Typer(name="db", help="Create or upgrade the database's schema.", no_args_is_help=True)


@app.command()
def upgrade(context: typer.Context) -> None:
    """Create the schema, or bring it up to this version of Segue.

    It is done in one transaction. Back the database up first.

    Example: segue --db postgresql://segue@host/music db upgrade
    """
    database(context).upgrade()
