"""Our models of ratings beside Surprise's: python -m benchmarks.ratings ML_100K_FOLDER."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import surprise
import typer

from benchmarks.timing import median_seconds, print_table
from jobs.evaluation.splits.ratings import RatingSplit, withhold
from jobs.models.base import Parameters
from jobs.models.registry import Registry
from warehouse.data.snapshot import take_full_snapshot
from warehouse.db.migrations import open_database
from warehouse.importers import ImportOptions, import_files, read_rating_keys

Peer = Callable[[], surprise.AlgoBase]

MEANS = partial(surprise.KNNWithMeans, verbose=False)
BY_ITEM = {"name": "pearson_baseline", "user_based": False}
PAIRS: list[tuple[str, dict[str, object], Peer]] = [
    ("user_knn", {"similarity": "msd", "centre": False}, partial(surprise.KNNBasic, verbose=False)),
    ("user_knn", {"similarity": "msd"}, MEANS),
    ("user_knn", {}, partial(MEANS, sim_options={"name": "pearson"})),
    ("biases", {}, partial(surprise.BaselineOnly, verbose=False)),
    ("residual_knn", {}, partial(surprise.KNNBaseline, sim_options=BY_ITEM, verbose=False)),
    ("biased_mf", {}, partial(surprise.SVD, random_state=0)),
]


def main(folder: Path, repeats: int = 3) -> None:
    with TemporaryDirectory() as scratch:
        database = open_database(f"sqlite:///{scratch}/ratings.db")
        import_files(database, "ratings", [folder], ImportOptions())
        ratings = take_full_snapshot(database).ratings
    split = withhold(ratings, read_rating_keys(folder / "u1.test", ImportOptions()), None, 1)
    columns = ["Model", "RMSE", "MAE", "Surprise's", "RMSE", "MAE", "Seconds", "Times as fast"]
    print_table(columns, _rows(split, repeats))


def _rows(split: RatingSplit, repeats: int) -> Iterator[list[object]]:
    reader = surprise.Reader(rating_scale=(1, 5))
    triples = zip(*(array.tolist() for array in split.training.rated), strict=True)
    training = surprise.Dataset(reader).construct_trainset(list(triples))
    test = list(zip(*(array.tolist() for array in split.test[:3]), strict=True))

    def ours(model: Parameters) -> np.ndarray:
        predictor = split.fit(model)
        estimates = predictor.predict(split.test.listeners, split.test.songs).estimates
        return predictor.on_scale(estimates, split.test.listeners)

    def theirs(peer: Peer) -> np.ndarray:
        return np.array([each.est for each in peer().fit(training).test(test)])

    def errors(estimates: np.ndarray) -> list[str]:
        off = estimates - split.test.ratings
        return [f"{np.sqrt(np.mean(off**2)):.4f}", f"{np.abs(off).mean():.4f}"]

    for name, params, peer in PAIRS:
        model = type(Registry().get(name))(**params)
        works = {"ours": partial(ours, model), "theirs": partial(theirs, peer)}
        seconds = median_seconds(works, repeats)
        yield [
            f"`{' '.join([name, *(f'{key}={value}' for key, value in params.items())])}`",
            *errors(ours(model)),
            type(peer()).__name__,
            *errors(theirs(peer)),
            f"{seconds['ours']:.3f}",
            f"{seconds['theirs'] / seconds['ours']:.1f}",
        ]


if __name__ == "__main__":
    typer.run(main)
