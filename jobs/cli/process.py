"""How a Segue process talks to whoever started it."""

import io
import signal
import sys
from typing import NoReturn

from jobs.cli.messages import LogFormat, show_messages


def prepare_process(log_format: LogFormat = "text", *, timestamps: bool = False) -> None:
    """Send messages to standard error, and let SIGTERM stop us as cleanly as Ctrl-C does."""
    show_messages(log_format, timestamps=timestamps)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # Not every locale can show every name.
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, _interrupt)


def _interrupt(_number: int, _frame: object) -> NoReturn:
    # A service manager and the scheduler may both send SIGTERM. A second Ctrl-C means it.
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    raise KeyboardInterrupt
