"""Messages and progress, on standard error."""

import json
import logging
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from typing import Literal

from segue.api.layout import printable
from segue.cli.spelling import ShellSpelling
from warehouse.text import hide_passwords
from warehouse.wording import use_spelling

LogFormat = Literal["text", "json"]
_PREFIXES = {logging.WARNING: "Notice: ", logging.ERROR: "Error: "}


class _Messages(logging.Handler):
    def __init__(self, log_format: LogFormat, timestamps: bool) -> None:
        super().__init__()
        self.log_format = log_format
        self.timestamps = timestamps

    def emit(self, record: logging.LogRecord) -> None:
        time = datetime.fromtimestamp(record.created, UTC).isoformat(timespec="seconds")
        message = hide_passwords(self.format(record))
        if self.log_format == "json":
            line = json.dumps({"time": time, "level": record.levelname.lower(), "message": message})
        else:
            line = _PREFIXES.get(record.levelno, "") + "\n".join(
                map(printable, message.split("\n"))
            )
            line = f"{time} {line}" if self.timestamps else line
        # sys.stderr is looked up each time, because a progress bar swaps it to stay below the text.
        with suppress(OSError):  # A job goes on even if its log is full, or nobody reads it.
            print(line, file=sys.stderr)


def show_messages(log_format: LogFormat, *, timestamps: bool) -> None:
    use_spelling(ShellSpelling())
    for package in ("segue", "jobs", "warehouse"):
        logger = logging.getLogger(package)
        logger.handlers = [_Messages(log_format, timestamps)]
        logger.setLevel(logging.INFO)


@contextmanager
def progress_bar() -> Iterator[Callable[[str, float], None]]:
    """Show a progress bar if standard error is a terminal, and yield what updates it."""
    from rich.console import Console
    from rich.progress import BarColumn, Progress, SpinnerColumn, TimeElapsedColumn

    with Progress(
        SpinnerColumn(),
        "{task.description:<28}",
        BarColumn(),
        TimeElapsedColumn(),
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=False,
        disable=not sys.stderr.isatty(),
    ) as bar:
        task = bar.add_task("Starting", total=1)
        # Rich stops the clock at 100%.
        yield lambda doing, done: bar.update(task, description=doing, completed=min(done, 0.999))
