"""Bayesian generalization in which any cue may be an outlier, drawn from p₀(s) = pop(s) / Σ pop.

evidence(h) = Σ over cues s in h of log(1 + (1 − noise) / (noise · |h| · p₀(s)))
weight(h)   = exp(sharpness · evidence(h) / √n) − 1
score(y)    = the share of the heaviest playlists' weight that holds y
"""

from typing import Annotated

import numpy as np
from pydantic import Field

from jobs.models.base import Grid, Model, Queries, Scorer
from jobs.models.products import (
    ProductScorer,
    as_matrix,
    top_products,
    with_values,
)
from warehouse.catalog import Catalog, Matrix, row_of_each_cell


class NoisyBayes(Model):
    noise: Annotated[float, Grid(0.5, 0.99)] = Field(
        default=0.9, ge=1e-9, lt=1, description="Chance that a cue is an outlier"
    )
    sharpness: Annotated[float, Grid(0.4, 1.6)] = Field(
        default=0.8, gt=0, le=1e6, description="How strongly evidence turns into weight"
    )
    hypotheses: Annotated[int, Grid(50, 800)] = Field(
        default=200, ge=1, description="How many playlists are kept"
    )

    def fit(self, catalog: Catalog) -> Scorer:
        return NoisyBayesScorer(self, catalog)


class NoisyBayesScorer(ProductScorer):
    binary = True

    def __init__(self, model: NoisyBayes, catalog: Catalog) -> None:
        self.model = model
        self.matrix = catalog.entries
        postings = catalog.postings
        # Multiplied as integers first, so that equal products give exactly equal evidence.
        products = catalog.sizes[postings.indices] * catalog.popularity[row_of_each_cell(postings)]
        odds = (1 - model.noise) / model.noise * postings.nnz / products
        self.evidence = with_values(postings, np.log1p(odds))

    def weights(self, queries: Queries) -> Matrix:
        playlists = self.matrix.shape[0]
        heaviest, evidence = top_products(
            queries.cues, self.evidence, self.model.hypotheses, queries.own_matrix(playlists)
        )
        power = self.model.sharpness * evidence / np.sqrt(queries.counts.clip(1))[:, np.newaxis]
        # exp(power) − 1, divided by exp(the highest power) so that it cannot overflow.
        weight = np.exp(power - power[:, :1]) * -np.expm1(-power)
        total = weight.sum(axis=1, keepdims=True)
        return as_matrix(heaviest, weight / np.where(total > 0, total, 1), playlists)
