"""Summarise an evaluation or a tuning run in small tables, for a terminal or a page."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from sqlalchemy import Row, select

from jobs.evaluation.paper.choice_sets import LEVELS
from jobs.report.grouping import grouped
from warehouse.db.database import SqlDatabase
from warehouse.db.query import Rows, rows_of_run
from warehouse.results.reports import run_report
from warehouse.schema.results import fits

_HEADLINES = {
    "playlist": ("ndcg", "recall", "hit_rate", "catalogue_coverage", "diversity", "novelty"),
    "prediction": ("rmse", "mae", "precision", "recall", "prediction_coverage", "computations"),
    "listener": ("ndcg",),
}
_COSTS = ("fit_seconds", "seconds_per_prediction", "bytes_per_prediction")


class Digest(NamedTuple):
    title: str
    rows: Rows


def of_evaluation(database: SqlDatabase, run_id: int) -> Iterator[Digest]:
    """Yield tables of the run's main metrics, costs and model comparisons."""
    rows = [row for row in rows_of_run(database, "all_metrics", run_id) if row.fold is None]
    label = labels(database, run_id)
    headlines = [row for row in rows if row.metric in _HEADLINES.get(row.average, ())]
    if rows[0].protocol == "paper":
        headlines = [row for row in rows if row.metric in ("f1", "precision", "recall")]
    yield Digest("Main measures", _pivot((r for r in headlines if r.segment == "all"), label))
    if gradients := [row for row in rows if row.segment.startswith("level=")]:
        yield Digest("Selection probability", _gradients(gradients, label))
    overall_costs = (row for row in rows if row.metric in _COSTS and row.segment == "all")
    yield Digest("Time and memory", _pivot(overall_costs, label))
    if curves := [row for row in rows if row.segment.startswith("training=")]:
        first = headlines[0]
        main = [row for row in curves if (row.metric, row.average) == (first.metric, first.average)]
        costs = [row for row in curves if row.metric in ("training_size", *_COSTS)]
        yield Digest("With part of the training data", _pivot(main + costs, label))
    if attacks := [row for row in rows if row.segment.startswith("attack=")]:
        yield Digest("Under attack", _pivot(attacks, label))

    compared = rows_of_run(database, "model_comparisons", run_id)
    main_metric = next((m for m in ("rmse", "ndcg") if any(r.metric == m for r in compared)), "f1")
    shown = [
        row
        for row in compared
        if row.kind == "hypothesis" or (row.metric, row.segment) == (main_metric, "all")
    ]
    if shown:
        yield Digest("Differences between models", _comparisons(shown, label))


def hypotheses(database: SqlDatabase, run_id: int) -> Rows:
    """Return the tests of the claims that were stated before the run."""
    stated = [
        r for r in rows_of_run(database, "model_comparisons", run_id) if r.kind == "hypothesis"
    ]
    columns = "model against verdict metric segment difference ci_low ci_high p_holm"
    return _comparisons(stated, labels(database, run_id)).only(columns.split())


def by_segment(database: SqlDatabase, run_id: int) -> Iterator[Digest]:
    """Yield a table for each main metric, with a row per segment and a column per model."""
    rows = run_report(database, "accuracy_by_segment", run_id).values
    for metric, own in grouped(rows, lambda row: row.metric).items():
        models = [row.model for row in own if row.segment == "all"]
        table = [
            (segment, found[0].n, *map({row.model: row.value for row in found}.get, models))
            for segment, found in grouped(own, lambda row: row.segment).items()
        ]
        if len(table) > 1:
            title = f"{metric.removeprefix('listener_').upper()} by segment"
            yield Digest(title, Rows(["segment", "n", *models], table))


def winners(database: SqlDatabase, run_id: int) -> Rows:
    """Return each model's best candidate for each of the main metrics."""
    rows = rows_of_run(database, "tuning_winners", run_id)
    label = labels(database, run_id)
    shown = [row for row in rows if row.metric in _HEADLINES.get(row.average, ())]
    return Rows(
        ["metric", "value", "winner"],
        [
            (r.metric, r.value, label[r.model, r.params])
            for r in sorted(shown, key=lambda r: r.model)
        ],
    )


def labels(database: SqlDatabase, run_id: int) -> dict[tuple[str, str], str]:
    """Return the label of each of the run's candidates, by its model and parameters."""
    with database.read() as connection:
        found = connection.execute(select(fits).filter_by(run_id=run_id))
        return {(fit.model, fit.params): fit.label or fit.model for fit in found}


def _comparisons(rows: Iterable[Row[Any]], label: dict[tuple[str, str], str]) -> Rows:
    columns = "model against metric segment per kind difference ci_low ci_high p_holm verdict"
    shown = [
        (
            *(label[row.model, row.params], label[row.other_model, row.other_params]),
            *(row.metric, row.segment, row.unit, row.kind, row.difference, row.ci_low, row.ci_high),
            *(row.p_holm, row.verdict or row.reason),
        )
        for row in rows
    ]
    return Rows(columns.split(), shown)


def _pivot(rows: Iterable[Row[Any]], label: dict[tuple[str, str], str]) -> Rows:
    """Return a table with a row per model and segment, and a column per metric."""
    cells: dict[tuple[str, str], dict[str, float]] = defaultdict(dict)
    for row in rows:
        column = f"{row.metric}@{row.k}" if row.k else row.metric
        cells[label[row.model, row.params], row.segment].setdefault(column, row.value)
    columns = list(dict.fromkeys(column for values in cells.values() for column in values))
    return Rows(
        ["model", "segment", *columns],
        [(*name, *map(values.get, columns)) for name, values in cells.items()],
    )


def _gradients(rows: Iterable[Row[Any]], label: dict[tuple[str, str], str]) -> Rows:
    """Return a table with a row per model and cue count, and a column per level."""
    cells: dict[tuple[str, str], list[float]] = defaultdict(list)
    for row in rows:
        cells[label[row.model, row.params], row.segment.partition(" ")[2] or "all"].append(
            row.value
        )
    return Rows(["model", "segment", *LEVELS], [(*name, *values) for name, values in cells.items()])
