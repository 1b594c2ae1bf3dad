"""What the options before the command stand for."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from jobs.models import ALL_MODELS
from segue.cli.messages import LogFormat

if TYPE_CHECKING:
    from jobs.config import Config
    from warehouse.db.database import Database

Dask = Annotated[
    str | None, typer.Option(metavar="ADDRESS", help="Work on this Dask scheduler's cluster.")
]


@dataclass(frozen=True)
class Invocation:
    db: str | None
    config_file: Path | None
    assignments: list[str]
    log_format: LogFormat

    @cached_property
    def config(self) -> "Config":
        from jobs.config import load_config

        return load_config(self.config_file, self.assignments)

    @cached_property
    def url(self) -> str:
        from warehouse.db.location import choose_url

        return choose_url(self.db, self.config.db)

    @cached_property
    def database(self) -> "Database":
        """The database, which must exist. Only a command that brings data in may create one."""
        from warehouse.db.migrations import require_schema

        require_schema(database := self.config.database(self.url))
        return database


def invocation(context: typer.Context) -> Invocation:
    found: Invocation = context.obj
    return found


def given(**options: object) -> dict[str, object]:
    """The options that the user did not leave out."""
    return {name: value for name, value in options.items() if value is not None}


def model_names(incomplete: str) -> list[str]:
    """For the shell: completes the last name of A,B."""
    return [incomplete[: incomplete.rfind(",") + 1] + name for name in ALL_MODELS]
