"""Messages and progress, on standard error."""

import logging
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from jobs.cli.output import printable

_PREFIXES = {logging.WARNING: "Notice: ", logging.ERROR: "Error: "}


class _Messages(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        # sys.stderr is looked up each time, because a progress bar swaps it to stay below the text.
        lines = map(printable, self.format(record).split("\n"))
        print(_PREFIXES.get(record.levelno, "") + "\n".join(lines), file=sys.stderr)


def show_messages() -> None:
    for package in ("jobs", "warehouse"):
        logger = logging.getLogger(package)
        logger.handlers = [_Messages()]
        logger.setLevel(logging.INFO)


@contextmanager
def progress_bar() -> Iterator[Callable[[str, float], None]]:
    """A bar on a terminal, and nothing elsewhere."""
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
