"""`segue genres`."""

import logging
import os
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from segue.cli.invocation import invocation
from segue.cli.messages import progress_bar
from segue.cli.output import AsCsv, AsJson, Printer, printer
from warehouse.errors import BadInputError, SegueError

if TYPE_CHECKING:
    from warehouse.db.database import Database
    from warehouse.genres.client import Client

DISCOGS_URL = "https://api.discogs.com"

app = typer.Typer()
log = logging.getLogger(__name__)


@app.command()
def genres(
    context: typer.Context,
    dump: Annotated[
        Path | None, typer.Argument(help="Discogs' monthly dump of releases, gzipped or not.")
    ] = None,
    named_dump: Annotated[
        Path | None, typer.Option("--dump", metavar="FILE", help="The same, as an option.")
    ] = None,
    api: Annotated[
        bool, typer.Option("--api", help="Ask Discogs' API about the rest. Needs DISCOGS_TOKEN.")
    ] = False,
    limit: Annotated[
        int | None, typer.Option(metavar="N", min=1, help="Ask the API about N songs at most.")
    ] = None,
    infer: Annotated[
        bool, typer.Option("--infer", help="Give songs still without a genre their artist's.")
    ] = False,
    dry_run: Annotated[
        bool,
        typer.Option("--dry-run", help="Summarise, but store nothing and ask the API nothing."),
    ] = False,
    as_json: AsJson = False,
    as_csv: AsCsv = False,
) -> None:
    """Give songs genres from Discogs. Alone, show how many songs have one.

    Example: segue genres discogs_20250101_releases.xml.gz --infer
    """
    show = printer(as_json, as_csv)
    if dump and named_dump:
        raise BadInputError("Name one dump, with or without --dump.")
    if limit and not api:
        raise BadInputError("--limit counts searches of the API, so it needs --api.")
    if not (dump or named_dump or api or infer):
        _show_coverage(invocation(context).database, show)
        return

    from warehouse.genres.routes import add_genres
    from warehouse.genres.store import Outcome

    with _open_api() if api else nullcontext() as client, progress_bar() as progress:
        report = add_genres(
            invocation(context).database,
            dump=dump or named_dump,
            api=client,
            limit=limit,
            infer=infer,
            dry_run=dry_run,
            progress=progress,
        )
    show(Outcome._fields, report.outcomes)
    if dry_run:
        log.info("This was a dry run: nothing was stored.")
    if report.failed:
        raise SegueError(
            f"Discogs gave no answer for {report.failed:,} of the songs. The next run asks again."
        )


def _open_api() -> AbstractContextManager["Client"]:
    from warehouse.genres.client import open_client
    from warehouse.genres.pacing import Pacer

    url = os.environ.get("SEGUE_DISCOGS_URL", DISCOGS_URL)
    return open_client(url, os.environ.get("DISCOGS_TOKEN", ""), Pacer())


def _show_coverage(database: "Database", show: Printer) -> None:
    from warehouse.genres.coverage import Coverage, genre_coverage

    show(Coverage._fields, genre_coverage(database))
    log.info(
        "To add genres, download the latest releases dump from https://data.discogs.com and run: "
        "segue genres DUMP --infer"
    )
