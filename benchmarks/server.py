"""The HTTP API under 16 clients, also during a night: python -m benchmarks.server PLAYLISTS.

The clients share the machine with the server. Each keeps its connection, and sends its next request
as soon as it has an answer. It needs Linux, for the server's memory.
"""

import json
import random
import re
import subprocess
import sys
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPConnection
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter
from urllib.parse import quote

import numpy as np
import typer

import segue
from benchmarks.data import load
from benchmarks.databases import Postgres, empty_databases
from benchmarks.timing import print_table
from warehouse.db.migrations import open_database

CLIENTS = 16
_COLUMNS = [
    "Route",
    "Requests",
    "A second",
    "Of /health",
    "Median, ms",
    "99th percentile",
    "Errors",
    "MB after",
]
_NIGHT = ["run", "--models", "blend", "--no-evaluate"]
Ask = Callable[[int], tuple[str, object]]  # From a request's number to its path and its body.


def main(path: Path, postgres: Postgres = None, requests: int = 50_000) -> None:
    with TemporaryDirectory() as folder, empty_databases(Path(folder), postgres) as urls:
        for name, url in urls.items():
            load(open_database(url), path)
            command = [sys.executable, "-m", "segue", "--db", url]
            subprocess.run([*command, *_NIGHT], check=True, capture_output=True)
            with subprocess.Popen(
                [*command, "serve", "--port", "0"], stderr=subprocess.PIPE, text=True
            ) as server:
                try:
                    rows = [*_rows(segue.connect(url), server, command, requests)]
                finally:
                    server.terminate()
            print(f"\n{path.name}, {name}")
            print_table(_COLUMNS, rows)


def _rows(
    db: segue.Database, server: "subprocess.Popen[str]", command: list[str], requests: int
) -> Iterator[list[str]]:
    headers = {"Authorization": f"Bearer {db.tokens.create('benchmark')}"}
    assert server.stderr is not None
    [port] = next(filter(None, (re.findall(r":(\d+)/", line) for line in server.stderr)))
    keys, songs = (db.sql(f"SELECT key FROM {table}")["key"] for table in ("playlists", "songs"))
    random.Random(0).shuffle(keys)
    health_rates: list[float] = []  # Each rate is compared with the latest of these.

    def measure(
        title: str, ask: Ask, goes_on: Callable[[int], bool], clients: int = CLIENTS
    ) -> list[str]:
        numbers, start = count(), perf_counter()

        def client(_: int) -> list[tuple[float, bool]]:
            connection, results = HTTPConnection("127.0.0.1", int(port)), []
            while goes_on(number := next(numbers)):
                (path, body), began = ask(number), perf_counter()
                connection.request(
                    "POST" if body else "GET", path, body and json.dumps(body), headers
                )
                with connection.getresponse() as response:
                    response.read()
                results.append((perf_counter() - began, response.status != 200))
            return results

        with ThreadPoolExecutor(clients) as pool:
            seconds, errors = np.concatenate([*filter(None, pool.map(client, range(clients)))]).T
        rate = len(seconds) / (perf_counter() - start)
        health_rates.extend([rate] * (ask is health))
        [kilobytes] = re.findall(
            r"RssAnon:\s*(\d+)", Path(f"/proc/{server.pid}/status").read_text()
        )
        figures = rate, rate / health_rates[-1], *np.quantile(1000 * seconds, [0.5, 0.99])
        return [
            title,
            f"{len(seconds):,}",
            *(f"{each:.3g}" if each < 100 else f"{each:,.0f}" for each in figures),
            f"{errors.sum():.0f}",
            f"{int(kilobytes) / 1000:.0f}",
        ]

    def stored(number: int) -> tuple[str, None]:
        return f"/v1/lists?playlist={quote(keys[number % len(keys)])}", None

    def made(number: int) -> tuple[str, object]:
        return "/v1/recommend", {"playlist": keys[number % len(keys)]}

    def played(number: int) -> tuple[str, object]:
        times = range(1_700_000_000 + 30_000 * number, 1_700_030_000 + 30_000 * number, 300)
        return "/v1/plays", [
            {"listener_id": "a", "song_id": songs[t % 997], "played_at": t} for t in times
        ]

    def health(_: int) -> tuple[str, None]:
        return "/health", None

    for title, ask in {"/health": health, "/v1/lists": stored}.items():
        with subprocess.Popen(
            [*command, *_NIGHT], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
        ) as night:
            yield measure(
                f"{title} during a night", ask, lambda _, night=night: night.poll() is None
            )
    yield measure("/health", health, lambda n: n < requests // 5)
    for half in ("first", "second"):
        yield measure(f"/v1/lists, {half} half", stored, lambda n: n < requests // 2)
    yield measure("/v1/recommend, the first", made, lambda n: n < 1)
    yield measure("/v1/recommend", made, lambda n: n < requests // 25)
    yield measure("/v1/plays of 100 rows, from one client", played, lambda n: n < 10, clients=1)


if __name__ == "__main__":
    typer.run(main)
