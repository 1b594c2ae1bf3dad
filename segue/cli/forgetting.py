"""`segue forget`."""

import logging
import sys
from functools import partial
from typing import Annotated

import typer

from segue.cli.invocation import database
from segue.cli.output import AsCsv, AsJson, AsLatex, AsMarkdown, Printer
from warehouse.errors import SegueError

app = typer.Typer()
log = logging.getLogger(__name__)


@app.command()
def forget(
    context: typer.Context,
    owner: Annotated[
        str | None,
        typer.Option(
            metavar="NAME", help="Erase this person, with their playlists, ratings and plays."
        ),
    ] = None,
    listener: Annotated[
        str | None, typer.Option(metavar="KEY", help="The same as --owner.")
    ] = None,
    playlist: Annotated[
        str | None, typer.Option(metavar="KEY", help="Erase this playlist.")
    ] = None,
    source: Annotated[
        str | None,
        typer.Option(
            metavar="NAME", help="The source to look in, if several have that key or name."
        ),
    ] = None,
    leftovers: Annotated[
        bool,
        typer.Option("--leftovers", help="Erase what deletions by SQL or --sync left behind."),
    ] = False,
    yes: Annotated[bool, typer.Option("--yes", help="Erase without asking first.")] = False,
    as_json: AsJson = False,
    as_csv: AsCsv = False,
    as_markdown: AsMarkdown = False,
    as_latex: AsLatex = False,
) -> None:
    """Erase a person's data for good.

    Their lists, scores, assignments and events go too, in every run that is kept. It shows what
    will go, and asks first.

    Example: segue forget --owner ann
    """
    show, db = Printer(as_json, as_csv, as_markdown, as_latex), database(context)
    erase = partial(
        db.forget,
        owner=owner,
        listener=listener,
        playlist=playlist,
        source=source,
        leftovers=leftovers,
    )
    if yes:
        show(erase())
        return
    show(erase(dry_run=True))
    if not _confirmed():
        raise SegueError("Nothing was erased. To erase without being asked, add --yes.")
    log.info("%s", erase().notes[-1])


def _confirmed() -> bool:
    print("Erase all of this for good? [y/N] ", end="", file=sys.stderr, flush=True)
    return sys.stdin.readline().strip().lower() in ("y", "yes")
