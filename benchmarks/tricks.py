"""Measure what each low-level speed trick saves: python -m benchmarks.tricks all PLAYLISTS.

Numba reads a kernel's globals when it compiles it. So each variant turns its trick off first, in a
process and a kernel cache of its own.
"""

import json
import os
import pickle
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter

import typer

from benchmarks.timing import medians, print_table, run_module

app = typer.Typer()

_WITHOUT = ("nothing", "prefetching", "thresholds")


@app.command("all")
def everything(playlists: Path, repeats: int = 3) -> None:
    """Print each work's seconds with every trick, and how much longer it takes without one."""
    with TemporaryDirectory() as folder:
        run_module("benchmarks.tricks", "prepare", folder, playlists)
        kernels = {each: ["benchmarks.tricks", "kernels", folder, each] for each in _WITHOUT}
        found = medians(kernels, repeats, float("inf"))
        usual = found.pop("nothing")
        rows = [
            (work, f"{seconds:.2f}", *(f"{each[work] / seconds:.2f}" for each in found.values()))
            for work, seconds in usual.items()
            if work != "runs"
        ]
        print_table(["Work", "Seconds", *(f"Without {each}" for each in found)], rows)
        short = {each: ["benchmarks.tricks", "command", folder, each] for each in ("on", "off")}
        on, off = (each["seconds"] for each in medians(short, 3 * repeats, float("inf")).values())
        columns = ["Work", "Seconds", "Without rare garbage collection"]
        print_table(columns, [("`segue status`", f"{on:.2f}", f"{off / on:.2f}")])


@app.command()
def prepare(folder: Path, playlists: Path) -> None:
    from benchmarks.data import load
    from warehouse.data.snapshot import take_snapshot
    from warehouse.db.migrations import open_database

    load(database := open_database(f"sqlite:///{folder}/segue.db"), playlists)
    (folder / "catalog").write_bytes(pickle.dumps(take_snapshot(database)))


@app.command()
def kernels(folder: Path, without: str) -> None:
    os.environ["NUMBA_CACHE_DIR"] = str(folder / without)
    from jobs.models import item_knn, nmf, noisy_bayes
    from jobs.models.base import Queries
    from jobs.models.kernels import heaps, kernel, products
    from jobs.models.ranker import rank

    if without == "prefetching":
        products.prefetch = nmf.prefetch = kernel(lambda array, index: None)
    if without == "thresholds":
        heaps._BISECTIONS, heaps._MOST_TO_RANK_BY_COUNTING = 0, -1
    catalog = pickle.loads((folder / "catalog").read_bytes())
    bayes, queries = noisy_bayes.NoisyBayes().fit(catalog), Queries.of_playlists(catalog)
    works = {
        "`noisy_bayes` rank": lambda rows, _: rank(bayes, queries[rows], 20),
        "`item_knn` fit and rank": lambda rows, _: rank(
            item_knn.ItemKnn().fit(catalog), queries[rows], 20
        ),
        "`nmf` fit": lambda _, sweeps: nmf.Nmf(**sweeps).fit(catalog),
    }
    seconds = {}
    for name, work in works.items():
        work(slice(2), {"sweeps": 1})  # This compiles the kernels, or loads them.
        start = perf_counter()
        work(slice(None), {})
        seconds[name] = perf_counter() - start
    print(json.dumps(seconds))


@app.command()
def command(folder: Path, trick: str) -> None:
    from segue import cli

    if trick == "off":
        cli._collect_garbage_rarely = lambda: None
    sys.argv = ["segue", "--db", f"sqlite:///{folder}/segue.db", "status"]
    cli.main()


if __name__ == "__main__":
    app()
