"""`segue import`."""

import logging
import os
from pathlib import Path
from typing import Annotated, Literal

import typer

from segue.cli.invocation import invocation
from segue.cli.output import AsCsv, AsJson, printer
from warehouse.errors import BadInputError

app = typer.Typer()
log = logging.getLogger(__name__)


@app.command("import")
def import_(
    context: typer.Context,
    kind: Annotated[
        Literal["playlists", "songs", "ratings", "responses", "events"],
        typer.Argument(help="What the rows are."),
    ],
    paths: Annotated[
        list[Path] | None, typer.Argument(help="Files or folders, gzipped or not.")
    ] = None,
    url: Annotated[
        str | None,
        typer.Option("--from", metavar="URL", help="The database to query. Else SEGUE_FROM."),
    ] = None,
    query: Annotated[
        Path | None, typer.Option(metavar="FILE", help="One SELECT to read, in place of files.")
    ] = None,
    source: Annotated[
        str | None, typer.Option(metavar="NAME", help="The namespace of the collection's own ids.")
    ] = None,
    replace: Annotated[
        bool, typer.Option("--replace", help="Replace same-named playlists, however different.")
    ] = False,
    sync: Annotated[
        bool, typer.Option("--sync", help="Remove what the source has and the input does not.")
    ] = False,
    force: Annotated[
        bool, typer.Option("--force", help="Let --sync remove a suspiciously large share.")
    ] = False,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Check and summarise, but store nothing.")
    ] = False,
    format_: Annotated[
        str | None, typer.Option("--format", metavar="NAME", help="Where it is not recognised.")
    ] = None,
    columns: Annotated[
        list[str] | None,
        typer.Option("--column", metavar="COLUMN=HEADER", help="As in artist=Interpret."),
    ] = None,
    scale: Annotated[
        str | None, typer.Option(metavar="LOW-HIGH", help="The rating scale, as in 1-5.")
    ] = None,
    skip_bad_rows: Annotated[
        bool, typer.Option("--skip-bad-rows", help="Set bad rows aside, and import the rest.")
    ] = False,
    rejects: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Where they are written. Else segue-rejects.csv."),
    ] = None,
    title_first: Annotated[
        bool | None,
        typer.Option(
            "--title-first/--artist-first", help='Whether an M3U file has "Title - Artist".'
        ),
    ] = None,
    library: Annotated[
        bool, typer.Option("--library", help="The playlists are whole libraries or liked songs.")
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
    """Add playlists, songs, ratings, responses or events.

    It adds all of them or, if a row is bad, none.

    Example: segue import playlists my-playlists.csv
    """
    from warehouse.importers import Count, ImportOptions, import_files, import_query, parse_scale

    show = printer(as_json, as_csv)
    options = ImportOptions(
        source=source,
        replace=replace,
        sync=sync,
        force=force,
        dry_run=dry_run,
        encoding=encoding,
        date_order=date_order,
        format=format_,
        title_first=title_first,
        library=library,
        columns=dict(map(_column_and_header, columns or [])),
        scale=None if scale is None else parse_scale(scale),
        skip_bad_rows=skip_bad_rows,
        rejects=rejects,
    )
    called = invocation(context)
    database = called.config.database(called.url)  # The import creates it, if need be.
    if paths and not (url or query):
        summary = import_files(database, kind, paths, options)
    elif query and not paths and (url := url or os.environ.get("SEGUE_FROM")):
        summary = import_query(database, kind, url, query, options)
    else:
        raise BadInputError(
            "Name either files to import, or both --from URL (or SEGUE_FROM) and --query FILE."
        )
    show(Count._fields, summary.counts)
    for note in summary.notes:
        log.info("%s", note)
    if dry_run:
        log.info("This was a dry run: nothing was stored.")


def _column_and_header(assignment: str) -> tuple[str, str]:
    column, _, header = map(str.strip, assignment.partition("="))
    if not (column and header):
        raise BadInputError(f"--column takes COLUMN=HEADER, as in artist=Band: {assignment!r}.")
    return column, header
