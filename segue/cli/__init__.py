"""The `segue` command. It reads arguments, calls the Python API, and prints the result."""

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
    credits,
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
    schema,
    serving,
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
_OBJECTS_BETWEEN_COLLECTIONS = 500_000

log = logging.getLogger(__name__)


class _Commands(TyperGroup):
    """The group of all commands. It tidies Typer's usage errors."""

    def make_context(self, *args: Any, **kwargs: Any) -> Any:
        with _tidy_usage_errors():
            return super().make_context(*args, **kwargs)

    def invoke(self, ctx: Any) -> Any:
        with _tidy_usage_errors():
            return super().invoke(ctx)


@contextmanager
def _tidy_usage_errors() -> Iterator[None]:
    """A usage error repeats what was typed, which may be a URL with a password."""
    try:
        yield
    except Exception as error:
        if isinstance(message := vars(error).get("message"), str):
            vars(error)["message"] = hide_passwords(message).removeprefix("Value error, ")
        raise


app = typer.Typer(
    cls=_Commands, no_args_is_help=True, pretty_exceptions_enable=False, rich_markup_mode=None
)
for commands in (
    *(running, importing, genres, recommending, reporting, exporting, evaluating),
    *(operating, serving, credits, forgetting, schema, studies, experiments),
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
            help="The database. The default is SEGUE_DB, else db in segue.toml, "
            "else sqlite:///segue.db.",
        ),
    ] = None,
    config: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE", help="Read the settings from this file, not from ./segue.toml."
        ),
    ] = None,
    assignments: Annotated[
        list[str] | None,
        typer.Option(
            "--set",
            metavar="MODEL.PARAM=VALUE",
            help="Override one setting, as in nmf.factors=50 or run.top=30. May be repeated.",
        ),
    ] = None,
    log_format: Annotated[
        LogFormat,
        typer.Option(
            envvar="SEGUE_LOG_FORMAT", help="The format of the messages on standard error."
        ),
    ] = "text",
    _version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version and exit.")
    ] = False,
) -> None:
    """Recommend songs for every playlist in a database, and measure the models that do it.

    Example: segue demo

    The same can be done from Python. To see how: python -c "import segue; help(segue)"
    """
    prepare_process(log_format)
    context.obj = Invocation(db, config, assignments or [], log_format)


def _collect_garbage_rarely() -> None:
    """Spare the collector the objects that libraries make as they load, since none is garbage.

    docs/benchmarks.md has the time that this saves a short command.
    """
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    atexit.register(gc.freeze)


def main() -> None:
    """Run the command, and turn an error into a message and an exit code."""
    _collect_garbage_rarely()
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
