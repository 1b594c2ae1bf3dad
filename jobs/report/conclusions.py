"""Say in a sentence or two what an A/B test or a study has found."""

from collections.abc import Iterator, Sequence
from typing import Any

from jobs.evaluation.comparison import ALPHA


def of_ab_test(primary: Sequence[Any]) -> Iterator[str]:
    """Yield a sentence on each arm but the control, from the rows of the primary metric."""
    control, *treated = primary
    for row in treated:
        arm, against = f"{row.model} (arm {row.arm})", f"{control.model} in {row.metric}"
        if row.verdict in ("better", "worse"):
            size = "" if row.ci_low is None else f", by {abs(row.lift):,.1%}"
            yield f"{arm} is {row.verdict} than {against}{size}."
        elif row.verdict and not (row.n and control.n and (row.mean or control.mean)):
            yield f"There is no result on {arm} yet, because too little is logged."
        elif row.verdict:
            yield f"{arm} is not shown to differ from {against}."
        else:
            yield f"There is no verdict on {arm}, because {row.reason}."


def of_study(statistics: Sequence[Any]) -> Iterator[str]:
    """Yield the sentences on one study's real or simulated participants."""
    known = [row for row in statistics if row.value is not None]
    yield from _of_completion(known)
    yield from _of_ratings(known)
    for row in _best_first(known, "preference"):
        pair = [row.model, row.segment.removeprefix("against ")]
        first, second = pair if row.value >= 0.5 else reversed(pair)
        yield (
            f"Side by side, {max(row.value, 1 - row.value):.0%} of votes were for {first} over "
            f"{second}. {_how_sure(row.p_value)}"
        )


def completion_table(statistics: Sequence[Any]) -> dict[str, dict[str, Any]]:
    """Return each model's cross-validated statistics, or else those of its stated parameters."""
    table: dict[str, dict[str, Any]] = {}
    for segment in ("all", "cross_validated"):
        for row in statistics:
            is_wanted = row.statistic.startswith(("f1_", "gradient_")) and row.segment == segment
            if is_wanted and row.model and row.value is not None:
                table.setdefault(row.model, {})[row.statistic] = row
    return table


def _of_completion(rows: Sequence[Any]) -> Iterator[str]:
    table = completion_table(rows)
    if people := table.get("people", {}).get("f1_playlist"):
        yield f"People found the playlists' own songs with an F1 of {people.value:.2f}."
    chosen = [row for own in table.values() for row in own.values()]
    match _best_first(chosen, "f1_people"):
        case [only]:
            yield f"{only.model} agrees with their choices with an F1 of {only.value:.2f}."
        case [best, second, *_]:
            yield (
                f"{best.model} comes closest to their choices, with an F1 of {best.value:.2f}, "
                f"against {second.value:.2f} for {second.model}. No test compares the two."
            )


def _of_ratings(rows: Sequence[Any]) -> Iterator[str]:
    if len(means := _best_first(rows, "mean_rating")) < 2:
        return
    best, second, *_ = means
    pair = {best.model, second.model}
    tests = (
        row.p_value
        for row in _best_first(rows, "difference")
        if {row.model, row.segment.removeprefix("against ")} == pair
    )
    yield (
        f"The songs of {best.model} were rated highest, at {best.value:.2f} on average, against "
        f"{second.value:.2f} for {second.model}. {_how_sure(next(tests, None))}"
    )


def _best_first(rows: Sequence[Any], statistic: str) -> list[Any]:
    return sorted((row for row in rows if row.statistic == statistic), key=lambda row: -row.value)


def _how_sure(p_value: float | None) -> str:
    if p_value is None:
        return "There are too few participants for a test."
    return "That is unlikely to be chance." if p_value < ALPHA else "Chance could explain that."
