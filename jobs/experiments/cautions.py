"""Say in words where an A/B test's figures could mislead."""

from collections.abc import Iterator, Sequence
from typing import Any

SPLIT_ALARM = 0.001  # Give no verdict if the p-value of the arms' sizes is below this.
_FEW_EVENTS = 30  # Chance alone moves a count of 30 by a third, one time in 20.
_COUNTED = ("clicks", "clicked", "saves", "purchases")


def cautions(rows: Sequence[Any]) -> Iterator[str]:
    """Yield the warnings for one experiment's rows of `experiment_results`."""
    first = rows[0]
    if first.split_p_value is not None and first.split_p_value < SPLIT_ALARM:
        sizes = " / ".join(f"{row.n:,}" for row in rows if row.metric == first.metric)
        yield (
            f"The split is broken: the arms have {sizes} units, which is not as planned "
            f"(p = {first.split_p_value:.1g}). No lift can be trusted, and there is no verdict. "
            "Check that every arm's events are logged alike."
        )
    for metric in dict.fromkeys(row.metric for row in rows):
        control, *treated = (row for row in rows if row.metric == metric)
        yield from _of_metric(metric, control, treated)


def _of_metric(metric: str, control: Any, treated: Sequence[Any]) -> Iterator[str]:
    if not any(row.mean for row in (control, *treated)):
        yield f"No arm has any {metric}{', the primary metric' * bool(control.is_primary)}."
    elif not control.mean:
        yield f"The control's mean of {metric} is 0, so there is no lift, but there is a test."
    for row in (row for row in treated if row.lift is not None):
        events = round(control.mean * control.n)
        if row.ci_low is None or (metric in _COUNTED and events < _FEW_EVENTS):
            yield (
                f"Arm {row.arm}'s lift of {row.lift:+.0%} in {metric} rests on too few events, "
                f"and its size means little. The control's total is {events:,}."
            )
        if (
            row.verdict == "inconclusive"
            and row.ci_low is not None
            and row.ci_low * row.ci_high > 0
        ):
            yield (
                f"Arm {row.arm}'s interval for {metric} excludes 0, but is for that arm alone. The "
                f"p-value allows for testing {len(treated)} arms, and the verdict follows it."
            )
