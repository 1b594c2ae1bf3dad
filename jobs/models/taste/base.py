"""What the signals of `taste` have in common."""

import numpy as np

from jobs.models.blend.signals.base import lift
from warehouse.data.arrays import NONE, Floats, Integers

_LEADERS, _TYPICAL, _NEGLIGIBLE = 20, 0.15, 1e-9


def relative(scores: Floats, songs: Integers) -> list[Floats]:
    """Return r and L(r, 0.15), where r is each score over the mean of its shortlist's 20 highest.

    Raw scores grow with a listener's history, and one weight must suit short and long ones.
    """
    scores = np.where(songs == NONE, 0, scores).astype(np.float32)
    leaders = np.sort(scores, axis=1)[:, -_LEADERS:].clip(0)
    usual = leaders.sum(axis=1, keepdims=True) / np.count_nonzero(leaders, 1, keepdims=True).clip(1)
    ratios = (scores / np.where(usual > _NEGLIGIBLE, usual, np.inf)).clip(-1).astype(np.float32)
    return [ratios, lift(ratios.clip(0), _TYPICAL)]
