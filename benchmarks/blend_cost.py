"""What blend costs beside noisy_bayes: python -m benchmarks.blend_cost PLAYLISTS."""

import tracemalloc
from collections import defaultdict
from pathlib import Path
from statistics import median
from time import perf_counter

import typer

from benchmarks.data import scratch_database
from benchmarks.timing import print_table
from jobs.models.base import Model, Queries
from jobs.models.blend.model import Blend
from jobs.models.noisy_bayes import NoisyBayes
from jobs.models.ranker import rank
from warehouse.data.catalog import Catalog
from warehouse.data.snapshot import take_snapshot


def main(playlists: Path, repeats: int = 3) -> None:
    """Fit each model and rank for every playlist, in turn. The first round measures memory."""
    with scratch_database(playlists) as database:
        catalog = take_snapshot(database)
    models = {"noisy_bayes": NoisyBayes(), "blend": Blend()}
    peaks = {name: _peak_megabytes(model, catalog) for name, model in models.items()}
    times = defaultdict(list)
    for _ in range(repeats):
        for name, model in models.items():
            times[name].append(_seconds(model, catalog))
    base = median(times["noisy_bayes"])
    print_table(
        ["Model", "Seconds", "Times noisy_bayes", "Arrays, MB"],
        [
            (name, f"{median(each):.2f}", f"{median(each) / base:.1f}", f"{peaks[name]:.0f}")
            for name, each in times.items()
        ],
    )


def _seconds(model: Model, catalog: Catalog) -> float:
    start = perf_counter()
    rank(model.fit(catalog), Queries.of_playlists(catalog), 20)
    return perf_counter() - start


def _peak_megabytes(model: Model, catalog: Catalog) -> float:
    tracemalloc.start()
    _seconds(model, catalog)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


if __name__ == "__main__":
    typer.run(main)
