"""Nights past one machine: python -m benchmarks.sharding sample, or cluster PLAYLISTS URL."""

import os
import signal
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter, process_time
from typing import TYPE_CHECKING, Annotated
from unittest.mock import patch

import typer

from benchmarks.databases import empty_databases
from benchmarks.timing import print_table, run_module

if TYPE_CHECKING:
    from distributed import Client

    from segue import Database

app = typer.Typer()

_LOOPBACK = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
_STORED = {
    "lists": "playlist_id, song_ids, scores, origins, spare_song_ids, spare_scores",
    "similar_song_lists": "song_id, song_ids, scores",
    "listed_songs": "song_id, times",
}


@app.command()
def sample(
    size: Annotated[int, typer.Option(help="The sample.")] = 250_000,
    keep: Annotated[Path | None, typer.Option(help="A folder for reusing the databases.")] = None,
) -> None:
    """Time a night of blend on synthetic playlists: twice the sample, and eight times."""
    shapes = [(8 * size, 4 * size), (2 * size, 4 * size), (2 * size, size)]

    def rows(folder: Path) -> Iterator[list[str]]:
        largest: dict[str, float] = {}
        for playlists, songs in shapes:
            segue = ["segue", "--db", _synthetic(folder, playlists, songs)]
            cost = run_module(*segue, "--set", f"run.sample={size}", "run", "--models", "blend")
            largest = largest or cost
            figures = [*cost.values(), *(largest[name] / cost[name] for name in cost)]
            yield [f"{playlists:,}", f"{songs:,}", *(f"{each:.2f}" for each in figures)]

    columns = ["Synthetic playlists", "Songs", "Seconds", "GB"]
    with TemporaryDirectory() as scratch:
        ratios = ["The first's time over it", "The first's memory over it"]
        print_table(columns + ratios, rows(keep or Path(scratch)))


@app.command()
def cluster(playlists: Path, postgres: str) -> None:
    """Run a default night here, on two workers, and on two of which one is killed as it writes."""
    from distributed import Client, LocalCluster

    import segue

    options = {"threads_per_worker": 1, "worker_dashboard_address": "127.0.0.1:0", **_LOOPBACK}
    with (
        TemporaryDirectory() as folder,
        empty_databases(Path(folder), postgres) as urls,
        LocalCluster(n_workers=2, **options) as workers,
        Client(workers) as client,
    ):
        db, killed = segue.connect(urls["PostgreSQL"]), Path(folder, "killed")
        db.import_playlists(playlists)
        local = db.run(evaluate=False)
        with _cpu_of_shards(client) as cpu:
            spread = db.run(evaluate=False, dask=workers.scheduler_address)
        client.run(_die_while_writing, killed, workers=[*client.nthreads()][:1])
        wounded = db.run(evaluate=False, dask=workers.scheduler_address)
        rows = []
        for table in _STORED:
            here, *there = (_digest(db, table, run.id) for run in (local, spread, wounded))
            rows.append([table, f"{here[0]:,}", *(here == each for each in there)])
        print(f"A worker was killed: {killed.exists()}")
    print_table(["Table", "Rows", "Equal on workers", "Equal with one killed"], rows)
    share = cpu["own"] / (cpu["own"] + cpu["workers"])
    print_table(
        ["Ranking and writing, s", "The coordinator's CPU, s", "The workers'", "Its share"],
        [[*(f"{cpu[name]:.1f}" for name in ("seconds", "own", "workers")), f"{share:.1%}"]],
    )


@contextmanager
def _cpu_of_shards(client: "Client") -> Iterator[Counter[str]]:
    """Add up the CPU time of all work on shards, which includes sending the models to the workers.

    The scheduler is in this process, so its time counts as the coordinator's.
    """
    from jobs.night.sharding import Sharding

    spent, work_through = Counter[str](), Sharding.work_through

    def clocks() -> dict[str, float]:
        workers = sum(client.run(process_time).values())
        return {"seconds": perf_counter(), "own": process_time(), "workers": workers}

    def measured(*arguments: object) -> float:
        spent.subtract(clocks())
        result = work_through(*arguments)
        spent.update(clocks())
        return result

    with patch.object(Sharding, "work_through", measured):
        yield spent


def _die_while_writing(mark: Path) -> None:
    """Make this worker kill itself after it has inserted a shard's lists, before the commit."""
    from jobs.night import listing

    def die(*_: object) -> None:
        mark.touch()
        os.kill(os.getpid(), signal.SIGKILL)

    listing.insert_rests = die


def _digest(db: "Database", table: str, run_id: int) -> tuple[int, str]:
    """Return the number of a run's rows in the table, and a hash of them."""
    query = f"""
        SELECT count(*) AS size, md5(string_agg(line, '' ORDER BY line)) AS hash FROM (
            SELECT md5((model, {_STORED[table]})::text) AS line
            FROM {table} JOIN fits ON id = fit_id WHERE run_id = :run
        ) lines
    """
    [row] = db.sql(query, {"run": run_id})
    return row["size"], row["hash"]


def _synthetic(folder: Path, playlists: int, songs: int) -> str:
    file = folder / f"synthetic-{playlists}-{songs}.db"
    if not file.exists():
        with TemporaryDirectory() as scratch:
            run_module("benchmarks.data", scratch, playlists, "--songs", songs)
            for kind in ("songs", "playlists"):
                given = f"{scratch}/synthetic-{kind}.csv"
                run_module("segue", "--db", f"sqlite:///{file}", "import", kind, given)
    return f"sqlite:///{file}"


if __name__ == "__main__":
    app()
