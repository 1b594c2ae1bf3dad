"""One timed piece of work, in a process of its own: python -m benchmarks.works NAME FOLDER.

It prints the seconds of the work alone, after the same on a scrap of the data to warm up.
"""

import json
import pickle
import resource
import sys
from collections.abc import Callable
from pathlib import Path
from time import perf_counter

import numpy as np
from scipy.sparse import csr_matrix

from benchmarks import peers
from benchmarks.timing import gigabytes
from warehouse.data.catalog import Catalog

_SCRAP = 300  # Units.


def prepare(folder: Path, url: str, data: Path) -> None:
    """Import the data, and save what the works start from."""
    from benchmarks.data import load
    from jobs.models.nmf import Nmf
    from warehouse.db.migrations import open_database

    load(open_database(url), data)
    np.save(folder / "factors.npy", Nmf().factorise(save_catalog(folder, url))[1])


def save_catalog(folder: Path, url: str) -> Catalog:
    from warehouse.data.snapshot import take_snapshot
    from warehouse.db.migrations import open_database

    catalog = take_snapshot(open_database(url))
    (folder / "catalog").write_bytes(pickle.dumps(catalog))
    return catalog


def _item_knn(catalog: Catalog, _: np.ndarray) -> object:
    from jobs.models.item_knn import ItemKnn

    return _rank(ItemKnn().fit(catalog), catalog)


def _nmf_fit(catalog: Catalog, _: np.ndarray) -> object:
    from jobs.models.nmf import Nmf

    return Nmf().factorise(catalog)


def _nmf_rank(catalog: Catalog, factors: np.ndarray) -> object:
    from jobs.models.nmf import NmfScorer

    return _rank(NmfScorer(factors), catalog)


def _rank(scorer: object, catalog: Catalog) -> object:
    from jobs.models.base import Queries
    from jobs.models.ranker import rank

    return rank(scorer, Queries.of_playlists(catalog), peers.TOP)


def _x(catalog: Catalog) -> csr_matrix:
    return csr_matrix(catalog.entries, dtype=np.float32)


WORKS: dict[str, Callable[[Catalog, np.ndarray], object]] = {
    "item_knn": _item_knn,
    "similaripy_knn": lambda catalog, _: peers.similaripy_knn(_x(catalog)),
    "implicit_knn": lambda catalog, _: peers.implicit_knn(_x(catalog)),
    "nmf_fit": _nmf_fit,
    "sklearn_fit": lambda catalog, _: peers.sklearn_nmf(_x(catalog)),
    "nmf_rank": _nmf_rank,
    "implicit_rank": lambda catalog, factors: peers.implicit_top(_x(catalog), factors),
}


def measure(name: str, folder: Path) -> dict[str, float]:
    catalog = pickle.loads((folder / "catalog").read_bytes())
    factors = np.load(folder / "factors.npy") if name.endswith("rank") else np.empty(0)
    WORKS[name](_scrap_of(catalog), factors[:_SCRAP])
    start = perf_counter()
    result = WORKS[name](catalog, factors)
    found = {"seconds": perf_counter() - start}
    found["gigabytes"] = gigabytes(resource.getrusage(resource.RUSAGE_SELF))
    return found | {"objective": _objective(catalog, *result)} if name.endswith("fit") else found


def _scrap_of(catalog: Catalog) -> Catalog:
    first = np.arange(_SCRAP)
    return Catalog(
        catalog.playlists.take(first),
        catalog.songs.take(first),
        catalog.entries[:_SCRAP, :_SCRAP],
        catalog.libraries[:_SCRAP, :_SCRAP],
        catalog.genre_names,
        catalog.genres[:, :_SCRAP],
    )


def _objective(catalog: Catalog, playlists: np.ndarray, songs: np.ndarray) -> float:
    """½‖X − WH‖², without the product."""
    w, h = playlists.astype(np.float64), songs.astype(np.float64)
    x = catalog.entries
    return (x.nnz - 2 * np.sum((x @ h) * w) + np.sum((w.T @ w) * (h.T @ h))) / 2


if __name__ == "__main__":
    name, folder, *rest = sys.argv[1:]
    if name == "prepare":
        prepare(Path(folder), rest[0], Path(rest[1]))
    elif name == "catalog":
        save_catalog(Path(folder), rest[0])
    else:
        print(json.dumps(measure(name, Path(folder))))
