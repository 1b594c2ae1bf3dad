"""`segue report`, `segue dashboard` and `segue sql`."""

import logging
from pathlib import Path
from typing import Annotated

import typer

from segue.api.database import Database
from segue.cli.invocation import Source, database
from segue.cli.output import AsCsv, AsJson, Printer
from warehouse.errors import BadInputError
from warehouse.files.resources import report_names

app = typer.Typer()
log = logging.getLogger(__name__)

MaxAge = Annotated[
    str | None,
    typer.Option(
        metavar="DURATION", help="Show it as a problem if the served lists are older than this."
    ),
]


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
    playlist: Annotated[
        list[str] | None,
        typer.Option(
            metavar="KEY",
            help="With --html, show this playlist with its songs, lists and reasons. "
            "Give its key or its name. May be repeated.",
        ),
    ] = None,
    source: Source = None,
    max_age: MaxAge = None,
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
    if not html and (playlist or source or max_age):
        raise BadInputError("--playlist, --source and --max-age apply only to --html.")
    if query and (name is None or as_json or as_csv):
        raise BadInputError("--sql prints the query of one report, as in: segue report trend --sql")
    if html:
        options = {"source": source, "max_age": max_age}
        log.info("Wrote %s.", database(context).write_report(html, playlist=playlist, **options))
    elif name is None:
        show(Database.reports())
    elif query:
        print(Database.report_sql(name), end="")
    else:
        show(database(context).report(name))


@app.command()
def dashboard(
    context: typer.Context,
    port: Annotated[
        int, typer.Option(min=0, max=65_535, metavar="N", help="The port, or 0 for any free one.")
    ] = 8050,
    max_age: MaxAge = None,
) -> None:
    """Serve the report live, with a search and a page for every playlist, listener and song.

    It only reads, and only this machine can reach it.

    Example: segue dashboard --port 8050
    """
    from segue.dashboard import serve

    serve(database(context), port=port, max_age=max_age)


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
