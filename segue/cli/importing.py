"""`segue import`."""

import inspect
from collections.abc import Callable
from dataclasses import Field, fields
from pathlib import Path
from typing import Annotated, Any

import typer

from segue.cli.invocation import database
from segue.cli.output import AsCsv, AsJson, AsLatex, AsMarkdown, Printer
from warehouse.errors import BadInputError
from warehouse.importers import ImportOptions
from warehouse.importers.stream import RowKind

app = typer.Typer()

# How an option is typed in a shell, wherever that does not follow from its name and its type.
_FLAGS = {"columns": "--column", "title_first": "--title-first/--artist-first"}
_TYPES = {"columns": list[str] | None, "scale": str | None}
_METAVARS = {"columns": "COLUMN=HEADER", "scale": "LOW-HIGH", "rejects": "FILE", "listener": "KEY"}


def _with_import_options(command: Callable[..., None]) -> Callable[..., None]:
    """Give the command a flag for each field of `ImportOptions`, in place of its `**options`."""
    *own, _ = inspect.signature(command).parameters.values()
    parameters = [*own, *map(_parameter, fields(ImportOptions))]
    vars(command)["__signature__"] = inspect.Signature(parameters)
    command.__annotations__ = {each.name: each.annotation for each in parameters}
    return command


def _parameter(option: Field[Any]) -> inspect.Parameter:
    name, kind = option.name, _TYPES.get(option.name, option.type)
    flag = typer.Option(
        _FLAGS.get(name, f"--{name.replace('_', '-')}"),
        metavar=_METAVARS.get(name, "NAME" if kind == str | None else None),
        help=option.metadata["help"],
    )
    default = False if kind is bool else None
    annotation = Annotated[kind, flag]  # type: ignore[valid-type]
    return inspect.Parameter(
        name, inspect.Parameter.KEYWORD_ONLY, default=default, annotation=annotation
    )


@app.command("import")
@_with_import_options
def import_(
    context: typer.Context,
    kind: Annotated[RowKind, typer.Argument(help="What the rows are.")],
    paths: Annotated[
        list[Path] | None, typer.Argument(help="The files, folders or zip archives to read.")
    ] = None,
    url: Annotated[
        str | None,
        typer.Option(
            "--from", metavar="URL", help="The database that --query reads (default: SEGUE_FROM)."
        ),
    ] = None,
    query: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE", help="Import the rows of the SELECT in this file, in place of files."
        ),
    ] = None,
    as_json: AsJson = False,
    as_csv: AsCsv = False,
    as_markdown: AsMarkdown = False,
    as_latex: AsLatex = False,
    **options: Any,
) -> None:
    """Add playlists, songs, ratings, plays, responses or events.

    It adds all of the rows or, if one is bad, none.

    Example: segue import playlists my-playlists.csv --column artist=Band
    """
    show = Printer(as_json, as_csv, as_markdown, as_latex)
    options["columns"] = dict(map(_column_and_header, options["columns"] or []))
    show(getattr(database(context), f"import_{kind}")(paths, url=url, query=query, **options))


def _column_and_header(assignment: str) -> tuple[str, str]:
    column, sign, header = map(str.strip, assignment.partition("="))
    if not (column and sign):
        raise BadInputError(f"--column takes COLUMN=HEADER, as in artist=Band: {assignment!r}.")
    return column, header
