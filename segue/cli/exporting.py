"""`segue export`."""

import io
import logging
import sys
from pathlib import Path
from tempfile import TemporaryFile
from typing import Annotated, Any

import typer

from segue.cli.invocation import database, model_names
from segue.cli.output import print_text

app = typer.Typer()
log = logging.getLogger(__name__)


@app.command()
def export(
    context: typer.Context,
    path: Annotated[
        Path | None,
        typer.Argument(
            help="A file, or a folder for many M3U8 or JSPF files (default: standard output)."
        ),
    ] = None,
    playlist: Annotated[
        str | None, typer.Option(metavar="KEY", help="Write only this playlist's list.")
    ] = None,
    listener: Annotated[
        str | None, typer.Option(metavar="KEY", help="Write only this listener's list.")
    ] = None,
    shelf: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="Write this shelf of that listener or playlist."),
    ] = None,
    shelves: Annotated[
        bool,
        typer.Option("--shelves", help="Keep a file for each shelf in the folder, as M3U8."),
    ] = False,
    source: Annotated[
        str | None, typer.Option(metavar="NAME", help="Write only the lists of this source.")
    ] = None,
    model: Annotated[
        str | None,
        typer.Option(
            metavar="NAME",
            autocompletion=model_names,
            help="Write this model's lists, not those that are served.",
        ),
    ] = None,
    format_name: Annotated[
        str | None,
        typer.Option(
            "--format",
            metavar="NAME",
            help="csv, parquet, m3u8, jspf or listenbrainz (default: the file's suffix).",
        ),
    ] = None,
) -> None:
    """Write published lists for a player or another program.

    Example: segue export --playlist Morning morning.m3u8
    """
    db = database(context)
    which: dict[str, Any] = {"format": format_name, "source": source, "model": model}
    which |= {"playlist": playlist, "listener": listener, "shelf": shelf, "shelves": shelves}
    if path:
        db.export(path, **which)
        log.info("Wrote %s.", path)
    elif not sys.stdout.isatty():
        db.export(sys.stdout.buffer, **which)
    else:
        with TemporaryFile() as draft:
            db.export(draft, **which)
            draft.seek(0)
            for line in io.TextIOWrapper(draft, "utf-8"):
                print_text(line)
