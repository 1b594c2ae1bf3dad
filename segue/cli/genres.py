"""`segue genres`."""

import logging
from pathlib import Path
from typing import Annotated

import typer

from segue.cli.invocation import database
from segue.cli.messages import progress_bar
from segue.cli.output import AsCsv, AsJson, AsLatex, AsMarkdown, Printer
from warehouse.errors import SegueError

app = typer.Typer()
log = logging.getLogger(__name__)


@app.command()
def genres(
    context: typer.Context,
    dump: Annotated[
        Path | None, typer.Argument(help="Discogs' monthly dump of releases, gzipped or not.")
    ] = None,
    api: Annotated[
        bool,
        typer.Option(
            "--api", help="Ask Discogs' API about the songs that remain. It needs DISCOGS_TOKEN."
        ),
    ] = False,
    limit: Annotated[
        int | None, typer.Option(metavar="N", min=1, help="Ask the API about N songs at most.")
    ] = None,
    infer: Annotated[
        bool,
        typer.Option("--infer", help="Give songs that still have no genre those of their artist."),
    ] = False,
    dry_run: Annotated[
        bool,
        typer.Option(
            "--dry-run", help="Count the changes, but store nothing and ask the API nothing."
        ),
    ] = False,
    as_json: AsJson = False,
    as_csv: AsCsv = False,
    as_markdown: AsMarkdown = False,
    as_latex: AsLatex = False,
) -> None:
    """Give songs genres from Discogs.

    Without arguments, it shows how many songs have a genre.

    Example: segue genres discogs_20250101_releases.xml.gz --infer
    """
    show, db = Printer(as_json, as_csv, as_markdown, as_latex), database(context)
    if not (dump or api or infer or limit):
        show(db.genre_coverage())
        log.info(
            "To add genres, download the latest releases dump from https://data.discogs.com and "
            "run: segue genres DUMP --infer"
        )
        return
    with progress_bar() as progress:
        search = db.add_genres(
            dump,
            api=api,
            limit=limit,
            infer=infer,
            dry_run=dry_run,
            progress=progress,
        )
    show(search.outcomes)
    if search.failed:
        raise SegueError(
            f"Discogs gave no answer for {search.failed:,} of the songs. The next run asks again."
        )
