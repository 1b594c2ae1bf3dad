"""What the benchmarks share: medians of runs taken in turn, and a table of them."""

import json
import os
import subprocess
import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from resource import struct_rusage
from statistics import median
from tempfile import TemporaryFile
from time import perf_counter


def median_seconds(works: Mapping[str, Callable[[], object]], repeats: int) -> dict[str, float]:
    """After one run to warm up. The works take turns, so that a busy spell slows them alike."""
    times: dict[str, list[float]] = {name: [] for name in works}
    for _ in range(repeats + 1):
        for name, work in works.items():
            start = perf_counter()
            work()
            times[name].append(perf_counter() - start)
    return {name: median(seconds[1:]) for name, seconds in times.items()}


def run_module(*arguments: object) -> dict[str, float]:
    """The seconds and peak memory of `python -m ...`, or what it reports of itself as JSON.

    A child's peak starts from its parent's memory, so the caller should hold no data.
    """
    command, start = [sys.executable, "-m", *map(str, arguments)], perf_counter()
    with TemporaryFile("w+") as messages:
        process = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=messages, text=True)
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode:
            messages.seek(0)
            sys.exit(messages.read() or f"A process ended with {process.returncode}.")
    whole = {"seconds": perf_counter() - start, "gigabytes": gigabytes(usage)}
    return json.loads(output) if output.startswith("{") else whole


def medians(
    commands: Mapping[str, Sequence[object]], repeats: int, patience: float
) -> dict[str, dict[str, float]]:
    """Of `run_module`, with the commands taking turns, and how many `runs` each median is of."""
    runs, start = [], perf_counter()
    for _ in range(repeats):
        runs.append({name: run_module(*each) for name, each in commands.items()})
        if len(runs) == 1 and perf_counter() - start > patience:
            break
    return {
        name: {figure: median(run[name][figure] for run in runs) for figure in first}
        | {"runs": len(runs)}
        for name, first in runs[0].items()
    }


def gigabytes(usage: struct_rusage) -> float:
    return usage.ru_maxrss / (1e9 if sys.platform == "darwin" else 1e9 / 1024)


def print_table(columns: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """In Markdown, as docs/benchmarks.md has it."""
    print(f"\n| {' | '.join(columns)} |\n{'|---' * len(columns)}|")
    for row in rows:
        print(f"| {' | '.join(map(str, row))} |", flush=True)
