"""`segue serve` and `segue token`."""

import logging
from typing import Annotated

import typer

from segue.cli.invocation import database, invocation
from segue.cli.output import AsCsv, AsJson, AsLatex, AsMarkdown, Printer
from segue.cli.process import prepare_process

app = typer.Typer()
token = typer.Typer(no_args_is_help=True, help="Manage the tokens that `segue serve` accepts.")
app.add_typer(token, name="token")
log = logging.getLogger(__name__)

Name = Annotated[str, typer.Argument(help="The token's name.")]


@app.command()
def serve(
    context: typer.Context,
    host: Annotated[
        str, typer.Option(metavar="ADDRESS", help="The address to listen on.")
    ] = "127.0.0.1",
    port: Annotated[
        int, typer.Option(min=0, max=65_535, metavar="N", help="The port, or 0 for any free one.")
    ] = 8040,
) -> None:
    """Serve lists, and take events, plays and scrobbles, over HTTP.

    Every request needs a token from `segue token create`.

    Example: segue serve --port 8040
    """
    prepare_process(invocation(context).log_format, timestamps=True)
    try:
        database(context).serve(host=host, port=port)
    except KeyboardInterrupt:
        log.info("Stopped.")


@token.command()
def create(
    context: typer.Context,
    name: Name,
    listener: Annotated[
        str | None,
        typer.Option(metavar="KEY", help="Reach only this listener's data (default: everything)."),
    ] = None,
    source: Annotated[
        str | None, typer.Option(metavar="NAME", help="The listener's source.")
    ] = None,
) -> None:
    """Print a new token. It is shown only this once.

    Example: segue token create phone --listener me
    """
    print(database(context).tokens.create(name, listener=listener, source=source))


@token.command("list")
def list_(
    context: typer.Context,
    as_json: AsJson = False,
    as_csv: AsCsv = False,
    as_markdown: AsMarkdown = False,
    as_latex: AsLatex = False,
) -> None:
    """List the tokens' names, and whose they are.

    Example: segue token list
    """
    Printer(as_json, as_csv, as_markdown, as_latex)(database(context).tokens.list())


@token.command()
def revoke(context: typer.Context, name: Name) -> None:
    """Delete a token. A running server refuses it at once.

    Example: segue token revoke phone
    """
    database(context).tokens.revoke(name)
    log.info("The token is revoked.")
