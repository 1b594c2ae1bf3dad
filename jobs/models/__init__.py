"""The models, by name. A new one is a file beside this one and a line below."""

from pkgutil import resolve_name
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from jobs.models.base import Parameters

# Import paths, so that a command that runs no model never waits for Numba.
MODELS = {
    "noisy_bayes": "jobs.models.noisy_bayes:NoisyBayes",
    "bayes": "jobs.models.bayes:Bayes",
    "prototype": "jobs.models.prototype:Prototype",
    "item_knn": "jobs.models.item_knn:ItemKnn",
    "nmf": "jobs.models.nmf:Nmf",
    "popularity": "jobs.models.popularity:Popularity",
    "content": "jobs.models.content:Content",
}
RATING_MODELS = {
    "biased_mf": "jobs.models.biased_mf:BiasedMf",
    "residual_knn": "jobs.models.rating_knn:ResidualKnn",
    "user_knn": "jobs.models.rating_knn:UserKnn",
    "biases": "jobs.models.biases:Biases",
    "content": MODELS["content"],
}
ALL_MODELS = MODELS | RATING_MODELS


def model_class(name: str) -> "type[Parameters]":
    found: type[Parameters] = resolve_name(ALL_MODELS[name])
    return found
