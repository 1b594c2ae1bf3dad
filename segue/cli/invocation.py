"""The options that come before the command, and the options that several commands share."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

import typer

from jobs.models import ALL_MODELS
from segue.api.database import Database, connect
from segue.cli.messages import LogFormat

Dask = Annotated[
    str | None,
    typer.Option(metavar="ADDRESS", help="Do the work on the cluster of this Dask scheduler."),
]
Source = Annotated[
    str | None, typer.Option(metavar="NAME", help="The source to look in, if a key is in several.")
]
Top = Annotated[
    int | None,
    typer.Option("--top", "--k", metavar="N", help="The number of songs in a list (default: 20)."),
]


@dataclass(frozen=True)
class Invocation:
    url: str | None
    config_file: Path | None
    assignments: list[str]
    log_format: LogFormat


def invocation(context: typer.Context) -> Invocation:
    found: Invocation = context.obj
    return found


def database(context: typer.Context, url: str | None = None) -> Database:
    """Return the database that the options name, or the one at `url`, with their settings."""
    called = invocation(context)
    return connect(url or called.url, config=called.config_file, settings=called.assignments)


def model_names(incomplete: str) -> list[str]:
    """Complete the last name of a comma-separated list of models, for the shell."""
    return [incomplete[: incomplete.rfind(",") + 1] + name for name in ALL_MODELS]
