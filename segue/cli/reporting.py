"""`segue report`, `segue dashboard` and `segue sql`."""

import logging
from pathlib import Path
from typing import Annotated

import typer

from segue.api.database import Database
from segue.cli.invocation import Source, database
from segue.cli.output import AsCsv, AsJson, AsLatex, AsMarkdown, FigureFormat, Printer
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
    run: Annotated[
        int | None,
        typer.Option(
            metavar="ID", help="Show this evaluation or tuning, in place of what is published."
        ),
    ] = None,
    figures: Annotated[
        Path | None,
        typer.Option(metavar="FOLDER", help="With --run, save the charts of its page there."),
    ] = None,
    figure_format: FigureFormat = None,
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
    as_markdown: AsMarkdown = False,
    as_latex: AsLatex = False,
) -> None:
    """Run a named report, or write the whole report as a page.

    Example: segue report leaderboard --csv

    Example: segue report --html report.html

    Example: segue report --html evaluation.html --run 3
    """
    show = Printer(as_json, as_csv, as_markdown, as_latex)
    if (html or figures) and (name or query or show.flag):
        what = "--html writes the whole page" if html else "--figures writes a run's figures"
        raise BadInputError(f"{what}, and takes no NAME or other format.")
    if not html and (playlist or source or max_age):
        raise BadInputError("--playlist, --source and --max-age apply only to --html.")
    if query and (name is None or show.flag):
        raise BadInputError("--sql prints the query of one report, as in: segue report trend --sql")
    if figure_format and not figures:
        raise BadInputError("--figure-format applies only to --figures.")
    if figures and run is None:
        raise BadInputError("--figures needs --run, with the id of an evaluation or a tuning.")
    if html or figures:
        db, written = database(context), []
        if html:
            options = {"source": source, "max_age": max_age}
            written.append(db.write_report(html, playlist=playlist, run=run, **options))
        if figures and run is not None:
            written += db.write_figures(figures, run=run, figure_format=figure_format or "png")
        for path in written:
            log.info("Wrote %s.", path)
    elif name is None and run is not None:
        raise BadInputError("--run needs the NAME of a report, --html or --figures.")
    elif name is None:
        show(Database.reports())
    elif query:
        print(Database.report_sql(name, run=run), end="")
    else:
        show(database(context).report(name, run=run))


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
    as_markdown: AsMarkdown = False,
    as_latex: AsLatex = False,
) -> None:
    """Run a read-only query.

    Example: segue sql "SELECT * FROM current_metrics WHERE metric = 'ndcg'"
    """
    show = Printer(as_json, as_csv, as_markdown, as_latex)
    with database(context).stream(query) as (columns, rows):
        show.rows(columns, rows)
