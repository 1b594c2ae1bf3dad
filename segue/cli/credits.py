"""The command that shows and corrects how credits are split into artists."""

import logging
from typing import Annotated

import typer

from segue.cli.invocation import database
from segue.cli.output import AsCsv, AsJson, AsLatex, AsMarkdown, Printer
from warehouse.errors import BadInputError
from warehouse.text import listed

app = typer.Typer()
log = logging.getLogger(__name__)


@app.command("credits")
def list_credits(
    context: typer.Context,
    as_json: AsJson = False,
    as_csv: AsCsv = False,
    as_markdown: AsMarkdown = False,
    as_latex: AsLatex = False,
) -> None:
    """List the credits that are taken for several artists.

    Example: segue credits --csv
    """
    Printer(as_json, as_csv, as_markdown, as_latex)(database(context).credits())


@app.command("correct-credit")
def correct_credit(
    context: typer.Context,
    credit: Annotated[str, typer.Argument(help="The credit, as the songs have it.")],
    artist: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="One of the credit's artists. Repeat it for each."),
    ] = None,
    undo: Annotated[bool, typer.Option("--undo", help="Take the correction back.")] = False,
) -> None:
    """Say which artists a credit names. To keep a band's name whole, give it as the one artist.

    Example: segue correct-credit "Salt & Rope" --artist "Salt & Rope"
    """
    if bool(artist) == undo:
        raise BadInputError("Give either --artist, once for each artist, or --undo.")
    database(context).correct_credit(credit, artist)
    outcome = f"names {listed(artist)}" if artist else "is split by the usual rules again"
    log.info("%r %s. Blocks follow at once, and lists from the next run.", credit, outcome)
