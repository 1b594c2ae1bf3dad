"""The `segue` command: arguments in, text out.

Commands import what they need when they run, so that `--help` and light commands start at once.
"""

import atexit
import gc
import logging
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from segue.cli import (
    database,
    evaluating,
    experiments,
    exporting,
    forgetting,
    genres,
    importing,
    operating,
    recommending,
    reporting,
    running,
    studies,
)
from segue.cli.invocation import Invocation
from segue.cli.messages import LogFormat
from segue.cli.process import prepare_process
from warehouse.errors import SegueError, explain, is_expected, is_interruption
from warehouse.text import hide_passwords

_INTERRUPTED = 130
_INTERRUPTION = "Interrupted. Whatever was unfinished has no effect."
_BEFORE_THE_COMMAND = ("--db", "--config", "--set", "--log-format")
_OBJECTS_BETWEEN_COLLECTIONS = 100_000

log = logging.getLogger(__name__)


class _Commands(TyperGroup):
    """Typer's usage errors repeat what was typed, and that may be a URL with a password."""

    def make_context(self, *args: Any, **kwargs: Any) -> Any:
        with _hiding_passwords():
            return super().make_context(*args, **kwargs)

    def invoke(self, ctx: Any) -> Any:
        with _hiding_passwords():
            return super().invoke(ctx)


@contextmanager
def _hiding_passwords() -> Iterator[None]:
    try:
        yield
    except Exception as error:
        if isinstance(message := vars(error).get("message"), str):
            vars(error)["message"] = hide_passwords(message)
        raise


app = typer.Typer(
    cls=_Commands, no_args_is_help=True, pretty_exceptions_enable=False, rich_markup_mode=None
)
for commands in (
    *(running, importing, genres, recommending, reporting, exporting, evaluating),
    *(operating, forgetting, database, studies, experiments),
):
    app.add_typer(commands.app)


def _show_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"segue {version('segue')}")
        raise typer.Exit


@app.callback()
def options(
    context: typer.Context,
    db: Annotated[
        str | None,
        typer.Option(
            metavar="URL",
            help="The database. Else SEGUE_DB, else db in segue.toml, else sqlite:///segue.db.",
        ),
    ] = None,
    config: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Settings, in place of ./segue.toml.")
    ] = None,
    assignments: Annotated[
        list[str] | None,
        typer.Option(
            "--set", metavar="MODEL.PARAM=VALUE", help="Override one setting. May be repeated."
        ),
    ] = None,
    log_format: Annotated[
        LogFormat,
        typer.Option(envvar="SEGUE_LOG_FORMAT", help="Of the messages on standard error."),
    ] = "text",
    _version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version and exit.")
    ] = False,
) -> None:
    """Recommend songs for every playlist in a database, and measure the models that do it.

    Start with: segue demo
    """
    prepare_process(log_format)
    context.obj = Invocation(db, config, assignments or [], log_format)


def main() -> None:
    # Libraries make a million objects as they load, and none is garbage. Looking for some among
    # them, then and again at exit, would take a third of a short command's time.
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    atexit.register(gc.freeze)
    try:
        app(prog_name="segue")
    except SystemExit as stop:
        if stop.code == _INTERRUPTED:
            log.error(_INTERRUPTION)
        if (option := getattr(stop.__context__, "option_name", None)) in _BEFORE_THE_COMMAND:
            log.info("It goes before the command: segue %s ... COMMAND", option)
        raise
    except Exception as error:
        if is_interruption(error):
            log.error(_INTERRUPTION)
            raise SystemExit(_INTERRUPTED) from None
        log.error("%s", explain(error), exc_info=not is_expected(error))
        raise SystemExit(error.exit_code if isinstance(error, SegueError) else 1) from None
