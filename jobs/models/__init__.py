"""The models, by name. A new one is a file beside this one and a line below."""

from pkgutil import resolve_name
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from jobs.models.base import Model

# Import paths, so that a command that runs no model never waits for Numba.
MODELS = {
    "noisy_bayes": "jobs.models.noisy_bayes:NoisyBayes",
    "bayes": "jobs.models.bayes:Bayes",
    "prototype": "jobs.models.prototype:Prototype",
    "item_knn": "jobs.models.item_knn:ItemKnn",
    "nmf": "jobs.models.nmf:Nmf",
    "popularity": "jobs.models.popularity:Popularity",
}


def model_class(name: str) -> "type[Model]":
    found: type[Model] = resolve_name(MODELS[name])
    return found
