"""Thirty nights with simulated feedback: python -m benchmarks.feedback PLAYS [--no-exposures].

The listeners and their last 90 days of plays are real, but all that they do next is simulated. Each
day they are shown the first ten songs of every shelf, click one in twenty, and dismiss one in a
hundred. The shipped weights are used, and nothing is evaluated.
"""

import random
from collections import Counter
from datetime import UTC, datetime, timedelta
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter
from unittest.mock import patch

import typer
from sqlalchemy import delete, func, select

import segue
from benchmarks.timing import print_table
from jobs.night import rests
from warehouse.db.migrations import open_database
from warehouse.schema.inputs import plays

DAYS, SEEN, CLICKED, DISMISSED = 30, 10, 0.05, 0.01
_SETTINGS = {"run.models": "taste", "run.evaluate": False, "taste.learn": False}
_COLUMNS = [
    "Day",
    "Dismissed, yet served",
    "Ignored, yet served",
    "Shortest list",
    "Events",
    "MB of results",
    "Seconds",
]
_RESULT_BYTES = """
    SELECT sum(pgsize) AS bytes FROM dbstat JOIN sqlite_master USING (name)
    WHERE tbl_name IN ('listener_lists', 'shelf_lists', 'rests', 'stored_models', 'stored_arrays',
    'changes')
"""


def main(path: Path, exposures: bool = True) -> None:
    with TemporaryDirectory() as folder:
        db = segue.connect(url := f"sqlite:///{folder}/benchmark.db", settings=_SETTINGS)
        db.import_plays(path)
        with open_database(url).write() as connection:
            latest = connection.execute(select(func.max(plays.c.played_at))).scalar_one()
            connection.execute(delete(plays).where(plays.c.played_at < latest - timedelta(days=90)))
        print_table(_COLUMNS, _simulate(db, exposures))
    print("All feedback is simulated.")


def _simulate(db: segue.Database, logs_exposures: bool) -> list[list[str]]:
    seeded, start, table = random.Random(0), rests.today(), []
    dismissed: set[tuple[str, str]] = set()
    ignored: Counter[tuple[str, str]] = Counter()  # The days since each was taken, or has rested.
    back_on: dict[tuple[str, str], int] = {}
    returned = stayed = logged = 0
    for day in range(DAYS):
        began = perf_counter()
        with patch.object(rests, "today", return_value=start + day):
            db.run(force=True)
        seconds, home = perf_counter() - began, db.sql("SELECT * FROM served_shelves")
        lists = home.where(shelf="discover")
        returned += len(dismissed & {(row.key, row.song_key) for row in home})
        watched = {(row.key, row.song_key) for row in (home if logs_exposures else lists)}
        stayed += sum(back_on.get(pair, 0) > day for pair in watched)

        noon, events = datetime.fromtimestamp((start + day + 0.5) * 86400, UTC), []
        shown = {(row.key, row.song_key): row.shelf for row in home if row.rank <= SEEN}
        if logs_exposures:
            ignored.update(shown.keys())
        else:
            ignored = Counter({pair: ignored[pair] + 1 for pair in watched})
        for pair, shelf in sorted(shown.items()):
            [taken] = seeded.choices(
                ["click", "dismiss", ""], [CLICKED, DISMISSED, 1 - CLICKED - DISMISSED]
            )
            event = {
                "listener_id": pair[0],
                "song_id": pair[1],
                "shelf": shelf,
                "occurred_at": noon,
            }
            events += [
                event | {"kind": kind} for kind in ("exposure" * logs_exposures, taken) if kind
            ]
            if taken:
                del ignored[pair]
            if taken == "dismiss":
                dismissed.add(pair)
        for pair in [
            pair for pair, days in ignored.items() if days >= (3 if logs_exposures else 7)
        ]:
            back_on[pair] = day + 28
            del ignored[pair]
        db.import_events(events)
        logged += len(events)
        if day % 5 == 4:
            shortest, size = min(Counter(lists["key"]).values()), db.sql(_RESULT_BYTES)[0].bytes
            table.append(
                [
                    *map(str, (day + 1, returned, stayed, shortest, logged)),
                    f"{size / 1e6:.1f}",
                    f"{seconds:.1f}",
                ]
            )
    return table


if __name__ == "__main__":
    typer.run(main)
