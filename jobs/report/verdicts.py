"""Say which model is ahead and how certain that is, in words for a non-statistician.

Only models that one run measured are compared, because only they had the same test.
"""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from sqlalchemy import select

from jobs.models import RATING_MODELS
from warehouse.db.database import SqlDatabase
from warehouse.operations.served import read_audiences
from warehouse.results.baseline import last_difference
from warehouse.results.reports import run_report
from warehouse.schema.results import fits, published
from warehouse.units import Unit


class Contest(NamedTuple):
    """A leaderboard: its report, the unit that it is for, and the metric that orders it."""

    report: str
    unit: Unit
    metric: str
    caption: str


class Verdict(NamedTuple):
    """`compared` has the leaderboard's rows from the leader's night, and `others` the rest."""

    contest: Contest
    headline: str
    sentences: list[str]
    compared: list[Any]
    others: list[Any]


CONTESTS = [
    Contest("leaderboard", Unit.PLAYLIST, "ndcg", "For playlists"),
    Contest("listener_leaderboard", Unit.LISTENER, "ndcg", "For listeners"),
    Contest("rating_leaderboard", Unit.LISTENER, "rmse", "At predicting ratings"),
]


def verdicts(database: SqlDatabase, run: int | None = None) -> Iterator[Verdict]:
    """Yield a verdict on each leaderboard that has rows, for the published models or for a run."""
    differences = [*run_report(database, "differences", run).values]
    with database.read() as connection:
        shown = [] if run else connection.execute(select(published, fits).join(fits)).all()
        audiences = [] if run else read_audiences(connection)
    for contest in CONTESTS:
        rows: list[Any] = [*run_report(database, contest.report, run).values]
        if board := [row for row in rows if getattr(row, contest.metric) is not None]:
            entrants = [fit for fit in shown if _takes_part(fit, contest)]
            verdict = _verdict(database, contest, board, differences, entrants)
            served = [each.model for each in audiences if each.unit == contest.unit]
            verdict.sentences.extend(_on_serving(served, entrants, board))
            yield verdict


def _takes_part(fit: Any, contest: Contest) -> bool:
    is_for_unit = getattr(fit, f"for_{contest.unit}s")
    return bool(is_for_unit and (contest.metric == "ndcg" or fit.model in RATING_MODELS))


def _verdict(
    database: SqlDatabase,
    contest: Contest,
    board: Sequence[Any],
    differences: Sequence[Any],
    entrants: Sequence[Any],
) -> Verdict:
    first = board[0]
    compared = [row for row in board if row.run_id == first.run_id]
    others = board[len(compared) :]
    headline, sentences = _among(contest, compared, differences)
    if absent := sorted({fit.model for fit in entrants} - {row.model for row in compared}):
        doubts = {model: [*_doubts(database, contest, first, model, others)] for model in absent}
        if len(compared) > 1:
            headline = f"Of the {len(compared)} models from run {first.run_id}, {headline}"
        elif _measured_by(database, contest, first.run_id) > 1:  # The others have newer lists.
            headline = f"Only {first.model} has lists and figures from run {first.run_id}"
        if rivals := [model for model in absent if doubts[model]]:
            sentences.insert(0, f"{headline}.")
            headline = f"No winner: {first.model} and {rivals[0]} are from different nights"
            sentences += doubts[rivals[0]]
        sentences.append(f"Not compared here: {', '.join(_dated(entrants, absent, first.run_id))}.")
    return Verdict(contest, headline, sentences, compared, [*others])


def _measured_by(database: SqlDatabase, contest: Contest, run_id: int) -> int:
    """Count the models that a run measured, whether or not they are still published."""
    rows = run_report(database, contest.report, run_id).values
    return sum(getattr(row, contest.metric) is not None for row in rows)


def _on_serving(
    served: Sequence[str], entrants: Sequence[Any], board: Sequence[Any]
) -> Iterator[str]:
    """Say which models are served, unless none of them takes part in this contest."""
    for fit in [fit for fit in entrants if fit.model in served][:1]:
        if len(served) > 1:
            names = " and ".join(served)
            yield f"An A/B test is running, so the models that are served are {names}."
        elif fit.model == board[0].model:
            yield f"{fit.model} is the model that is served."
        elif any(row.model == fit.model for row in board):
            yield f"The model that is served is {fit.model}."
        else:
            yield (
                f"The model that is served is {fit.model}, from run {fit.run_id}, which did not "
                "measure it."
            )


def _among(
    contest: Contest, compared: Sequence[Any], differences: Sequence[Any]
) -> tuple[str, list[str]]:
    """Return the headline and the sentences on the models of one run."""
    (first, *others), metric = compared, contest.metric
    name = f"NDCG@{first.k}" if metric == "ndcg" else "RMSE"
    figure = f"The {name} of {first.model} is {getattr(first, metric):.3f}"
    if not others:
        return f"{first.model} alone was measured in run {first.run_id}", [f"{figure}."]
    # The nearest rival is the best of those that are not clearly behind.
    rival = next((row for row in others if row.standing != "behind"), others[0])
    headline = f"{first.model} and {rival.model} are too close to call"
    if rival.standing == "behind":
        headline = f"{first.model} is clearly ahead"
    elif rival.standing == "not compared":
        headline = f"{first.model} has the best figure, but was not tested against {rival.model}"
    sentences = [f"{figure}, against {getattr(rival, metric):.3f} for {rival.model}."]
    for test in differences:
        is_theirs = {test.model, test.other_model} == {first.model, rival.model}
        if (
            is_theirs
            and (test.metric, test.unit) == (metric, contest.unit)
            and test.p_holm is not None
        ):
            sentences += _how_sure(test, first.model)
    return headline, sentences


def _how_sure(test: Any, leader: str) -> Iterator[str]:
    sign = (1 if test.model == leader else -1) * (1 if test.metric == "ndcg" else -1)
    low, high = sorted([sign * test.ci_low, sign * test.ci_high])
    yield (
        f"On the same {test.n:,} {test.unit}s, each counting once, its lead is "
        f"{sign * test.difference:z.3f}, with a 95% interval from {low:z.3f} to {high:z.3f}."
    )
    chance = "below 0.001" if test.p_holm < 0.001 else f"= {test.p_holm:.3f}"
    is_chance = test.verdict == "inconclusive"
    reading = "Chance could explain it" if is_chance else "That is unlikely to be chance"
    yield f"{reading} (p {chance}, allowing for every pair that was compared)."
    if is_chance and low * high > 0:
        yield (
            "The interval excludes 0 because it is for this pair alone. Among many pairs, some "
            "will differ this much by chance, so the verdict follows the p-value."
        )


def _doubts(
    database: SqlDatabase, contest: Contest, first: Any, model: str, others: Sequence[Any]
) -> Iterator[str]:
    """Yield the evidence that a model from another night may be better than the first one."""
    metric, sign = contest.metric, 1 if contest.metric == "ndcg" else -1
    for row in others:
        if row.model == model and sign * getattr(row, metric) > sign * getattr(first, metric):
            yield f"{model} has {getattr(row, metric):.3f} in run {row.run_id}, which is better."
    last = last_difference(database, model, first.model, metric, contest.unit)
    if last and sign * last[1] > 0:
        yield f"When a night last measured both, in run {last[0]}, {model} was ahead."


def _dated(entrants: Sequence[Any], models: Sequence[str], run_id: int) -> Iterator[str]:
    for fit in sorted((fit for fit in entrants if fit.model in models), key=lambda f: f.model):
        when = "older" if fit.run_id < run_id else "newer"
        yield f"{fit.model} ({'no result' if fit.run_id == run_id else when}, run {fit.run_id})"
