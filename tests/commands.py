"""Run the `segue` command."""

import json
import logging
import signal
import subprocess
import sys
import time
from typing import NamedTuple

import pytest

from segue.cli import main
from warehouse.wording import Spelling, use_spelling


class Result(NamedTuple):
    code: int
    out: str
    err: str

    @property
    def rows(self):
        assert self.code == 0, self.err
        return json.loads(self.out)


def start(*arguments, **options):
    """Start the command in a process of its own, with a pipe for its messages."""
    command = [sys.executable, "-m", "segue", *map(str, arguments)]
    return subprocess.Popen(command, **{"stderr": subprocess.PIPE, "text": True} | options)


def wait_until(condition, seconds=120):
    """The limit only keeps a broken test from hanging."""
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


@pytest.fixture
def segue(monkeypatch, capsys):
    """Run the command in this process, as its entry point does."""
    for package in ("segue", "jobs", "warehouse"):
        monkeypatch.setattr(logging.getLogger(package), "handlers", [])
    monkeypatch.setattr(signal, "signal", lambda number, handler: None)

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["segue", *map(str, arguments)])
        with pytest.raises(SystemExit) as stopped:
            main()
        use_spelling(Spelling())
        return Result(stopped.value.code, *capsys.readouterr())

    return run
