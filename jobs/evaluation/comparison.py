"""Test whether one model beats another, by paired t-tests on the same playlists or listeners."""

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations
from math import comb
from typing import NamedTuple

import numpy as np
from scipy.special import stdtr  # `scipy.stats` would take half a second to load.

from jobs.evaluation.metrics.estimates import OVERALL, Estimate, Findings, Key, Tally, margin_of
from jobs.evaluation.metrics.registry import MEASURES

ALPHA = 0.05
_CLAIM = re.compile(r"(\S+?)(?: beats |\s*>\s*)(\S+?)(?: on |:)(\w+)(@\d+)?(?: in (.+))?", re.I)
_VERDICTS = {
    "hypothesis": ("inconclusive", "supported", "refuted"),
    "exploratory": ("inconclusive", "better", "worse"),
}


class Hypothesis(NamedTuple):
    """A claim that `model` beats `other` on one metric in one segment."""

    model: str
    other: str
    metric: str
    k: int | None  # A cutoff selects the list metric, not the like/dislike one of the same name.
    segment: str

    @classmethod
    def parse(cls, text: str) -> "Hypothesis":
        """Parse a claim such as "A beats B on ndcg@10 in songs=new"."""
        if not (found := _CLAIM.fullmatch(" ".join(text.split()))):
            raise ValueError('write it as "A beats B on MEASURE", or end it with "in SEGMENT"')
        model, other, metric, k, segment = found.groups()
        if metric.lower() not in MEASURES:
            raise ValueError(f"there is no measure {metric!r}; choose from {', '.join(MEASURES)}")
        return cls(model, other, metric.lower(), int(k[1:]) if k else None, segment or OVERALL)

    def key(self, findings: Findings, unit: str) -> Key:
        """Return the key of the claimed metric. Without k, prefer the one that has no cutoff."""
        exact = Key(self.metric, self.k, unit, self.segment)
        alike = (key for key in findings if key._replace(k=self.k) == exact)
        return exact if self.k or exact in findings else next(alike, exact)


class Comparison(NamedTuple):
    fit_id: int
    other_fit_id: int
    key: Key
    difference: Estimate
    p_value: float | None


def compare(findings: Mapping[int, Findings], fit_id: int, other_id: int, key: Key) -> Comparison:
    """Test the mean of fit − other, over the units that have a value for both fits."""
    ours, theirs = findings[fit_id].get(key), findings[other_id].get(key)
    if not (isinstance(ours, Tally) and isinstance(theirs, Tally)):
        reason = f"this run has no such value for each {key.average}"
        return Comparison(fit_id, other_id, key, Estimate(None, n=0, reason=reason), None)
    _, here, there = np.intersect1d(ours.units, theirs.units, return_indices=True)
    differences = ours.values(key.metric)[here] - theirs.values(key.metric)[there]
    n, p_value = len(differences), None
    if n < 2:
        difference = Estimate(None, n=n, reason=f"a test needs two {key.average}s")
    elif np.ptp(differences) < 1e-12:
        difference = Estimate(float(differences[0]), n=n, reason="every difference is the same")
    else:
        mean, error = float(differences.mean()), float(differences.std(ddof=1) / np.sqrt(n))
        difference = Estimate(mean, mean - margin_of(error, n), mean + margin_of(error, n), n)
        p_value = float(2 * stdtr(n - 1, -abs(mean) / error))
    return Comparison(fit_id, other_id, key, difference, p_value)


def explore(findings: Mapping[int, Findings], keys: Sequence[Key]) -> Iterator[dict[str, object]]:
    """Compare every pair of fits that have a key, correcting its p-values as one family."""
    for key in keys:
        pairs = combinations([fit_id for fit_id in findings if key in findings[fit_id]], 2)
        family = [compare(findings, *pair, key) for pair in pairs]
        yield from judge(family, "exploratory")


def against_best(
    findings: Mapping[int, Findings], best: int, key: Key
) -> Iterator[dict[str, object]]:
    """Compare the best fit with each other one, where there may be too many to pair them all.

    The same figures chose the best, so the correction still allows for every pair.
    """
    others = [fit_id for fit_id in findings if fit_id != best and key in findings[fit_id]]
    family = [compare(findings, best, other, key) for other in others]
    return judge(family, "exploratory", untested=comb(len(others), 2))


def judge(
    family: Sequence[Comparison], kind: str, untested: int = 0
) -> Iterator[dict[str, object]]:
    """Yield rows for the `comparisons` table, with Holm's correction applied over the family.

    `untested` counts further members of the family, which are taken to have a p-value of 1.
    """
    p_values = [each.p_value for each in family if each.p_value is not None]
    corrected = iter(holm(p_values + [1.0] * untested))
    for fit_id, other_fit_id, key, (difference, *interval), p_value in family:
        p_holm = None if p_value is None else next(corrected)
        significant = p_holm is not None and p_holm < ALPHA
        side = int(np.sign(difference or 0)) * MEASURES[key.metric].better * significant
        yield {
            "fit_id": fit_id,
            "other_fit_id": other_fit_id,
            **dict(zip(("metric", "k", "unit", "segment"), key, strict=True)),
            "kind": kind,
            "difference": difference,
            **dict(zip(Estimate._fields[1:], interval, strict=True)),
            "p_value": p_value,
            "p_holm": p_holm,
            "verdict": None if difference is None else _VERDICTS[kind][side],
        }


def holm(p_values: Sequence[float]) -> list[float]:
    """Correct a family of p-values for multiple comparisons, by Holm's step-down method.

    Of m values, the smallest is multiplied by m, the next by m − 1, and so on. A corrected value
    is never below the one before it, and never above 1.

    >>> holm([0.04, 0.01, 0.03])
    [0.06, 0.03, 0.06]
    """
    order = np.argsort(p_values)
    scaled = np.take(p_values, order) * np.arange(len(order), 0, -1)
    corrected = np.empty(len(order))
    corrected[order] = np.maximum.accumulate(scaled).clip(max=1)
    return [*map(float, corrected)]
