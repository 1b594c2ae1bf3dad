"""`segue report` and `segue sql`."""

import logging
from pathlib import Path
from typing import Annotated

import typer

from segue.api.database import Database
from segue.cli.invocation import database
from segue.cli.output import AsCsv, AsJson, Printer
from warehouse.errors import BadInputError
from warehouse.files.resources import report_names

app = typer.Typer()
log = logging.getLogger(__name__)


@app.command()
def report(
    context: typer.Context,
    name: Annotated[
        str | None,
        typer.Argument(
            help="The report to run. Without one, the reports are listed.",
            autocompletion=report_names,
        ),
    ] = None,
    html: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Write the whole report as one page with charts."),
    ] = None,
    query: Annotated[
        bool, typer.Option("--sql", help="Print the report's query instead of its rows.")
    ] = False,
    as_json: AsJson = False,
    as_csv: AsCsv = False,
) -> None:
    """Run a named report, or write the whole report as a page.

    Example: segue report leaderboard --csv

    Example: segue report --html report.html
    """
    show = Printer(as_json, as_csv)
    if html and (name or query or as_json or as_csv):
        raise BadInputError("--html writes the whole page, and takes no NAME or other format.")
    if query and (name is None or as_json or as_csv):
        raise BadInputError("--sql prints the query of one report, as in: segue report trend --sql")
    if html:
        log.info("Wrote %s.", database(context).write_report(html))
    elif name is None:
        show(Database.reports())
    elif query:
        print(Database.report_sql(name), end="")
    else:
        show(database(context).report(name))


@app.command()
def sql(
    context: typer.Context,
    query: Annotated[str, typer.Argument(help="One statement, in the database's own dialect.")],
    as_json: AsJson = False,
    as_csv: AsCsv = False,
) -> None:
    """Run a read-only query.

    Example: segue sql "SELECT * FROM current_metrics WHERE metric = 'ndcg'"
    """
    show = Printer(as_json, as_csv)
    with database(context).stream(query) as (columns, rows):
        show.rows(columns, rows)
