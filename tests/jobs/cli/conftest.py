import json
import logging
import signal
import sys
from typing import NamedTuple

import pytest

from jobs.cli import main


class Result(NamedTuple):
    code: int
    out: str
    err: str

    @property
    def rows(self):
        assert self.code == 0, self.err
        return json.loads(self.out)


@pytest.fixture
def segue(monkeypatch, capsys):
    """Run the command in this process, as its entry point does."""
    for package in ("jobs", "warehouse"):
        monkeypatch.setattr(logging.getLogger(package), "handlers", [])
    monkeypatch.setattr(signal, "signal", lambda number, handler: None)

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["segue", *map(str, arguments)])
        with pytest.raises(SystemExit) as stopped:
            main()
        return Result(stopped.value.code, *capsys.readouterr())

    return run
