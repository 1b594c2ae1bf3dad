"""Fit the weights of a score that is linear in the terms, by Newton's method.

    score(y) = Σ over terms t and contexts c of weight[t, c] · context[c] · value[t, y]
    loss     = −Σ gain(y) · ln(the softmax of the scores in y's shortlist)
               + ridge / 2 · Σ (weight − prior)²

The loss is convex, so the result needs no seed and no learning rate. Boosted trees on the same
terms are slower, and no more accurate.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from jobs.compute.threads import map_blocks
from warehouse.data.arrays import Booleans, Floats

_MOST_STEPS, _CLOSE_ENOUGH = 20, 1e-4
_QUERIES_PER_BLOCK = 64  # Fixed, so that sums do not depend on the number of threads.


class Examples(NamedTuple):
    """Shortlists that hold at least one withheld song.

    values    An array of queries × terms × places.
    contexts  An array of queries × contexts.
    listed    Whether each place of each query holds a song.
    gains     For each place, 0 or what finding that withheld song is worth.
    """

    values: Floats
    contexts: Floats
    listed: Booleans
    gains: Floats


def learn(examples: Examples, prior: Floats, ridge: float) -> Floats:
    """Return the weights with the least loss, as an array of terms × contexts like `prior`."""
    weights = prior
    loss, chances = _loss(examples, weights, prior, ridge)
    for _ in range(_MOST_STEPS):
        slope, curvature = _derivatives(examples, chances)
        slope += ridge * (weights - prior).ravel()
        step = np.linalg.solve(curvature + ridge * np.eye(prior.size), slope)
        if step @ slope < _CLOSE_ENOUGH * loss:
            break
        for fraction in 0.5 ** np.arange(10):
            tried = weights - fraction * step.reshape(prior.shape)
            new_loss, new_chances = _loss(examples, tried, prior, ridge)
            if new_loss < loss:
                weights, loss, chances = tried, new_loss, new_chances
                break
    return weights


def importances(examples: Examples, weights: Floats, groups: Sequence[slice]) -> Floats:
    """Return each group of terms' share of how much the scores vary within a shortlist."""
    by_query = (examples.contexts @ weights.T).astype(np.float32)[:, np.newaxis]
    parts = ((by_query[:, :, terms] @ examples.values[:, terms])[:, 0] for terms in groups)
    spreads = np.array([part.std(axis=1, where=examples.listed).mean() for part in parts], float)
    shares: Floats = spreads / (spreads.sum() or 1)
    return shares


def _loss(examples: Examples, weights: Floats, prior: Floats, ridge: float) -> tuple[float, Floats]:
    """Return the loss, and the softmax of each shortlist's scores."""
    by_query = (examples.contexts @ weights.T).astype(np.float32)
    scores = (by_query[:, np.newaxis] @ examples.values)[:, 0]
    scores -= np.where(examples.listed, scores, -np.inf).max(axis=1, keepdims=True)
    odds = np.exp(scores, where=examples.listed, out=np.zeros_like(scores))
    totals = odds.sum(axis=1, keepdims=True)
    surprise = (examples.gains * (np.log(totals) - scores)).sum(dtype=np.float64)
    return surprise + ridge / 2 * ((weights - prior) ** 2).sum(), odds / totals


def _derivatives(examples: Examples, chances: Floats) -> tuple[Floats, Floats]:
    def block(rows: slice) -> tuple[Floats, Floats]:
        return _derivatives_of(Examples._make(each[rows] for each in examples), chances[rows])

    slopes, curvatures = zip(*map_blocks(block, len(chances), _QUERIES_PER_BLOCK), strict=True)
    return np.sum(slopes, axis=0), np.sum(curvatures, axis=0)


def _derivatives_of(examples: Examples, chances: Floats) -> tuple[Floats, Floats]:
    values, contexts, _, gains = examples
    totals = gains.sum(axis=1, keepdims=True)
    errors = (values @ (totals * chances - gains)[:, :, np.newaxis])[:, :, 0]
    means = values @ chances[:, :, np.newaxis]
    spread = values - means
    spread *= np.sqrt(totals * chances)[:, np.newaxis]
    covariances = spread @ spread.transpose(0, 2, 1)
    pairs = contexts[:, :, np.newaxis] * contexts[:, np.newaxis]
    curvature = np.tensordot(covariances, pairs, (0, 0)).transpose(0, 2, 1, 3)
    return (errors.T @ contexts).ravel(), curvature.reshape(2 * [errors.shape[1] * pairs.shape[1]])
