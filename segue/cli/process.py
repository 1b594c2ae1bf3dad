"""How a Segue process talks to whoever started it."""

import io
import logging
import signal
import sys
import threading
from _thread import interrupt_main

from segue.cli.messages import LogFormat, show_messages
from warehouse.db.interrupts import cancel_work
from warehouse.errors import is_interruption

_SECONDS_BETWEEN_REPEATS = 0.5


def prepare_process(log_format: LogFormat = "text", *, timestamps: bool = False) -> None:
    """Send messages to standard error, and let SIGTERM stop us as cleanly as Ctrl-C does."""
    show_messages(log_format, timestamps=timestamps)
    # Without a writable home, Matplotlib uses a temporary folder, and says so outside our format.
    logging.getLogger("matplotlib").setLevel(logging.ERROR)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # Not every locale can show every name.
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, _interrupt)


def _interrupt(_number: int, _frame: object) -> None:
    """Raise `KeyboardInterrupt`, unless the process is already cleaning up after one.

    A service manager and the scheduler may both send SIGTERM. A second Ctrl-C kills at once.
    """
    if signal.signal(signal.SIGINT, signal.SIG_DFL) is _interrupt:
        threading.Thread(target=_insist, daemon=True).start()
    if not is_interruption(sys.exception()):
        cancel_work()
        raise KeyboardInterrupt


def _insist() -> None:
    """Repeat the signal until the process ends.

    Some libraries swallow a `KeyboardInterrupt`, as DuckDB does while it imports a module.
    """
    main = threading.main_thread()
    while True:
        main.join(_SECONDS_BETWEEN_REPEATS)
        if not main.is_alive():
            return
        interrupt_main(signal.SIGTERM)
