"""Say which model is ahead and how certain that is, in words for a non-statistician."""

from collections.abc import Sequence
from typing import Any, NamedTuple


class Verdict(NamedTuple):
    whom: str
    leader: str
    headline: str
    sentences: list[str]


def verdict(
    whom: str, metric: str, board: Sequence[Any], differences: Sequence[Any], served: str | None
) -> Verdict:
    """Return the verdict on a non-empty leaderboard, using the `differences` report's rows."""
    first, *others = (row for row in board if row.run_id == board[0].run_id)
    name = f"NDCG@{first.k}" if metric == "ndcg" else "RMSE"
    sentences = [f"Its {name} is {getattr(first, metric):.3f}."]
    if not others:
        headline = f"Only {first.model} was measured in run {first.run_id}"
    else:
        # The nearest rival is the best of those that are not clearly behind.
        rival = next((row for row in others if row.standing != "behind"), others[0])
        headline = (
            f"{first.model} is clearly ahead"
            if rival.standing == "behind"
            else f"{first.model} and {rival.model} are too close to call"
        )
        sentences = [
            f"The {name} of {first.model} is {getattr(first, metric):.3f}, "
            f"against {getattr(rival, metric):.3f} for {rival.model}."
        ]
        pair = {first.model, rival.model}
        tests = [d for d in differences if d.metric == metric and {d.model, d.other_model} == pair]
        sentences += [
            _how_sure(test, first.model, whom) for test in tests if test.p_holm is not None
        ]
    if served:
        sentences.append(
            f"{first.model} is the model that is served."
            if served == first.model
            else f"The model that is served is {served}."
        )
    return Verdict(whom, first.model, headline, sentences)


def _how_sure(test: Any, leader: str, whom: str) -> str:
    sign = (1 if test.model == leader else -1) * (1 if test.metric == "ndcg" else -1)
    low, high = sorted([sign * test.ci_low, sign * test.ci_high])
    chance = "below 0.001" if test.p_holm < 0.001 else f"= {test.p_holm:.3f}"
    reading = (
        "Chance could explain it"
        if test.verdict == "inconclusive"
        else "That is unlikely to be chance"
    )
    return (
        f"On the same {test.n:,} {whom}, each counting once, its lead is "
        f"{sign * test.difference:.3f}, with a 95% interval from {low:.3f} to {high:.3f}. "
        f"{reading} (p {chance}, allowing for every pair that was compared)."
    )
