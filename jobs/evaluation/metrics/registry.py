"""Every metric by name, with the direction that is better and the range of its values.

The formulas are in docs/evaluation.md, and in the docstrings of the functions that compute them.
"""

from math import inf
from typing import NamedTuple


class Measure(NamedTuple):
    better: int = 1  # 1 if higher is better, -1 if lower is better.
    bounds: tuple[float, float] = (0, 1)
    root: bool = False  # Whether it is the square root of a mean.


_SHARE, _LOW_SHARE = Measure(), Measure(-1)

MEASURES = {
    "mae": Measure(-1, (0, inf)),
    "rmse": Measure(-1, (0, inf), root=True),
    "accuracy": _SHARE,
    "precision": _SHARE,
    "recall": _SHARE,
    "f1": _SHARE,
    "ndcg": _SHARE,
    "map": _SHARE,
    "hit_rate": _SHARE,
    "reciprocal_rank": _SHARE,
    "r_precision": _SHARE,
    "prediction_coverage": _SHARE,
    "coverage_with_fallback": _SHARE,
    "fallback_share": _LOW_SHARE,
    "catalogue_coverage": _SHARE,
    "gini": _LOW_SHARE,
    "diversity": _SHARE,
    "novelty": Measure(1, (0, inf)),
    "serendipity": _SHARE,
    "selection_probability": _SHARE,
    "prediction_shift": Measure(-1, (-inf, inf)),
    "target_hit_rate": _LOW_SHARE,
    "shelf_precision": _SHARE,
    "rule_precision": _SHARE,
    "shelf_lead": Measure(1, (-1, 1)),
}
