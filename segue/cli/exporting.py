"""`segue export`."""

import logging
from pathlib import Path
from typing import Annotated

import typer

from segue.cli.invocation import invocation, model_names
from segue.cli.output import print_file
from warehouse.errors import BadInputError

app = typer.Typer()
log = logging.getLogger(__name__)


@app.command()
def export(
    context: typer.Context,
    path: Annotated[
        Path | None,
        typer.Argument(help="A file, or a folder for many M3U8 or JSPF. Else standard output."),
    ] = None,
    playlist: Annotated[
        str | None, typer.Option(metavar="KEY", help="Only this playlist's list.")
    ] = None,
    source: Annotated[
        str | None, typer.Option(metavar="NAME", help="Only playlists of this source.")
    ] = None,
    model: Annotated[
        str | None,
        typer.Option(
            metavar="M", autocompletion=model_names, help="This model's lists, not the served ones."
        ),
    ] = None,
    format_name: Annotated[
        str | None,
        typer.Option(
            "--format", metavar="NAME", help="csv, parquet, m3u8 or jspf. Else the file's suffix."
        ),
    ] = None,
) -> None:
    """Write published lists for a player or another program.

    Example: segue export --playlist Morning morning.m3u8
    """
    from warehouse.exporters import FORMATS, export_lists
    from warehouse.files.scratch import scratch_folder

    database = invocation(context).database
    name = (format_name or (path.suffix[1:] if path else "csv")).lower()
    if path:
        export_lists(database, path, name, playlist=playlist, source=source, model=model)
        log.info("Wrote %s.", path)
        return
    if name == "parquet" or (name in FORMATS and not FORMATS[name].holds_many and not playlist):
        raise BadInputError(f"Name a file or a folder to write {name} to.")
    with scratch_folder() as folder:
        draft = folder / "lists"
        export_lists(database, draft, name, playlist=playlist, source=source, model=model)
        print_file(draft)
