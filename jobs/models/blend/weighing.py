"""Settle the weight of every term: learned from examples where there are some, or else shipped."""

from collections.abc import Mapping, Sequence
from typing import TypeAlias

import numpy as np

from jobs.models.base import Weight
from jobs.models.blend import learner
from jobs.models.blend.scorer import as_array
from jobs.models.blend.shortlist import CONTEXTS, groups_of
from jobs.models.blend.signals.base import Signal

Shipped: TypeAlias = Mapping[str, Mapping[str, float]]  # The weights by context and term.

RIDGE = 10  # How strongly the learned weights are drawn to the shipped ones.


def weigh(
    signals: Sequence[Signal | type[Signal]],
    shipped: Shipped,
    examples: learner.Examples | None,
    added: Mapping[tuple[str, str], float],
    *,
    knows_dates: bool,
    ridge: float = RIDGE,
) -> list[Weight]:
    """Return a weight for each term and context. `added` changes some after they are learned."""
    terms = [term for signal in signals for term in signal.terms]
    given = [
        Weight("", term, context, weight)
        for context, weights in shipped.items()
        for term, weight in weights.items()
    ]
    weights = as_array(given, terms)
    importances: list[float | None] = [None] * len(signals)
    if examples:
        learned = learner.learn(examples, weights, ridge)
        is_learned = [[signal.is_learned] for signal in signals for _ in signal.terms]
        weights = np.where(is_learned, learned, weights)
        importances = learner.importances(examples, weights, groups_of(signals)).tolist()
    for (term, context), amount in added.items():
        weights[terms.index(term), CONTEXTS.index(context)] += amount
    return [
        Weight(signal.kind(), term, context, round(float(weight), 6), importance)
        for signal, importance in zip(signals, importances, strict=True)
        for term in signal.terms
        for context, weight in zip(CONTEXTS, weights[terms.index(term)], strict=True)
        if knows_dates or context != "dated"
    ]
