"""`segue import`."""

import logging
from pathlib import Path
from typing import Annotated, Literal

import typer

from jobs.cli.invocation import invocation
from jobs.cli.output import AsCsv, AsJson, printer

app = typer.Typer()
log = logging.getLogger(__name__)


@app.command("import")
def import_(
    context: typer.Context,
    kind: Annotated[
        Literal["playlists", "songs", "ratings"], typer.Argument(help="What the files hold.")
    ],
    paths: Annotated[list[Path], typer.Argument(help="Files or folders, gzipped or not.")],
    source: Annotated[
        str, typer.Option(metavar="NAME", help="The namespace of the collection's own ids.")
    ] = "default",
    replace: Annotated[
        bool, typer.Option("--replace", help="Replace same-named playlists, however different.")
    ] = False,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Check and summarise, but store nothing.")
    ] = False,
    encoding: Annotated[
        str | None, typer.Option(metavar="NAME", help="Where it is not recognised.")
    ] = None,
    date_order: Annotated[
        Literal["dmy", "mdy"] | None, typer.Option(help="How to read a date such as 01/02/2024.")
    ] = None,
    as_json: AsJson = False,
    as_csv: AsCsv = False,
) -> None:
    """Add playlists, songs or ratings: all of them or, if a row is bad, none.

    Example: segue import playlists my-playlists.csv
    """
    from warehouse.importers import ImportOptions, import_files

    show = printer(as_json, as_csv)
    options = ImportOptions(
        source=source, replace=replace, dry_run=dry_run, encoding=encoding, date_order=date_order
    )
    summary = import_files(invocation(context).database, kind, paths, options)
    show(["what", "added", "replaced", "unchanged"], summary.counts)
    for note in summary.notes:
        log.info("%s", note)
    if dry_run:
        log.info("This was a dry run: nothing was stored.")
