"""Segue's models as classes, and the base classes for a model of your own.

A model is a subclass of `Model` whose fields are its parameters. It is a frozen Pydantic
class: each field needs a type, and is passed by name. Its `fit` takes a `Catalog` and returns a
`Scorer`, which holds all that was learnt. The shortest way to a scorer is to subclass one of these:

- `CellScorer`: write `cells(queries)`, which returns a sparse matrix of queries × songs.
- `ProductScorer`: set `matrix`, and write `weights(queries)`. The scores are their product.
- `FactorScorer`: pass it the songs' factors, and write `tastes(queries)` for the queries' factors.

    class CoOccurrence(Model):
        def fit(self, catalog):
            return CoOccurrenceScorer(catalog)

    class CoOccurrenceScorer(CellScorer):
        def __init__(self, catalog):
            self.entries = catalog.entries  # Playlists × songs, as a SciPy CSR matrix of ones.

        def cells(self, queries):
            return (queries.cues @ self.entries.T @ self.entries).tocsr()

    db.evaluate("playlists", models=[CoOccurrence(), "item_knn"])

A model for listeners is a `ListenerModel`, whose `fit_listening` takes a `Listening`. One that
predicts ratings is a `RatingModel`, whose `fit_ratings` returns a `Predictor`.
"""

from pkgutil import resolve_name
from typing import Any

from jobs.models import ALL_MODELS
from jobs.models.base import Grid, ListenerModel, Lists, Model, Parts, Queries, Scorer
from jobs.models.parts.factors import FactorScorer
from jobs.models.parts.products import CellScorer, ProductScorer
from jobs.models.ratings.base import Predictions, Predictor, RatingModel
from warehouse.data.arrays import NONE
from warehouse.data.catalog import Catalog
from warehouse.data.listening import Listening
from warehouse.data.ratings import Ratings

__all__ = [
    "NONE",
    "Catalog",
    "CellScorer",
    "FactorScorer",
    "Grid",
    "ListenerModel",
    "Listening",
    "Lists",
    "Model",
    "Parts",
    "Predictions",
    "Predictor",
    "ProductScorer",
    "Queries",
    "RatingModel",
    "Ratings",
    "Scorer",
]

_CLASSES = {path.partition(":")[2]: path for path in ALL_MODELS.values()}


def __getattr__(name: str) -> Any:
    """Load one of Segue's models by the name of its class, such as `ItemKnn`."""
    if name not in _CLASSES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return resolve_name(_CLASSES[name])


def __dir__() -> list[str]:
    return sorted([*__all__, *_CLASSES])
