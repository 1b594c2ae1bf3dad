"""`segue report` and `segue sql`."""

import logging
from pathlib import Path
from typing import Annotated

import typer

from segue.cli.invocation import invocation
from segue.cli.output import AsCsv, AsJson, printer
from warehouse.errors import BadInputError
from warehouse.files.resources import report_names

app = typer.Typer()
log = logging.getLogger(__name__)


@app.command()
def report(
    context: typer.Context,
    name: Annotated[
        str | None,
        typer.Argument(help="Without one, they are listed.", autocompletion=report_names),
    ] = None,
    html: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write one page of charts instead.")
    ] = None,
    query: Annotated[bool, typer.Option("--sql", help="Print the report's query.")] = False,
    as_json: AsJson = False,
    as_csv: AsCsv = False,
) -> None:
    """Run a named report, or write the whole report as a page.

    Example: segue report leaderboard --csv

    Example: segue report --html report.html
    """
    from warehouse.results.reports import list_reports, report_sql, run_report, what_it_needs

    show, called = printer(as_json, as_csv), invocation(context)
    if html and (name or query or as_json or as_csv):
        raise BadInputError("--html writes the whole page, and takes no NAME or other format.")
    if query and (name is None or as_json or as_csv):
        raise BadInputError("--sql prints the query of one report, as in: segue report trend --sql")
    if html:
        from jobs.report.page import write_page

        write_page(called.database, html)
        log.info("Wrote %s.", html.resolve())
    elif name is None:
        show(*list_reports())
    elif query:
        print(report_sql(name), end="")
    else:
        report_sql(name)  # A mistyped name is the first thing to hear of.
        rows = run_report(called.database, name)
        show(*rows)
        if not rows.values:
            log.info("No rows yet. %s", what_it_needs(name))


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
    from warehouse.db.query import read_only_query

    show = printer(as_json, as_csv)
    with read_only_query(invocation(context).database, query) as rows:
        show(*rows)
