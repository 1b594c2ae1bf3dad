"""Summarise an evaluation or a tuning run in tables that fit a terminal."""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from sqlalchemy import Row

from jobs.evaluation.paper.choice_sets import LEVELS
from warehouse.db.database import SqlDatabase
from warehouse.db.query import Rows, rows_of_run

_HEADLINES = {
    "playlist": ("ndcg", "recall", "hit_rate", "catalogue_coverage", "diversity", "novelty"),
    "prediction": ("rmse", "mae", "precision", "recall", "prediction_coverage", "computations"),
    "listener": ("ndcg",),
}
_COSTS = ("fit_seconds", "seconds_per_prediction", "bytes_per_prediction")


def of_evaluation(database: SqlDatabase, run_id: int) -> Iterator[Rows]:
    """Yield tables of the run's main metrics, costs and model comparisons."""
    rows = [row for row in rows_of_run(database, "all_metrics", run_id) if row.fold is None]
    label = _labels(rows)
    headlines = [row for row in rows if row.metric in _HEADLINES.get(row.average, ())]
    if rows[0].protocol == "paper":
        headlines = [row for row in rows if row.metric in ("f1", "precision", "recall")]
    yield _pivot((row for row in headlines if row.segment == "all"), label)
    if gradients := [row for row in rows if row.segment.startswith("level=")]:
        yield _gradients(gradients, label)
    yield _pivot((row for row in rows if row.metric in _COSTS and row.segment == "all"), label)
    if curves := [row for row in rows if row.segment.startswith("training=")]:
        first = headlines[0]
        main = [row for row in curves if (row.metric, row.average) == (first.metric, first.average)]
        costs = [row for row in curves if row.metric in ("training_size", *_COSTS)]
        yield _pivot(main + costs, label)
    if attacks := [row for row in rows if row.segment.startswith("attack=")]:
        yield _pivot(attacks, label)

    compared = rows_of_run(database, "model_comparisons", run_id)
    main_metric = next((m for m in ("rmse", "ndcg") if any(r.metric == m for r in compared)), "f1")
    shown = [
        (
            *(label[row.model, row.params], label[row.other_model, row.other_params]),
            *(row.metric, row.segment, row.unit, row.kind, row.difference, row.ci_low, row.ci_high),
            *(row.p_holm, row.verdict or row.reason),
        )
        for row in compared
        if row.kind == "hypothesis" or (row.metric, row.segment) == (main_metric, "all")
    ]
    if shown:
        columns = "model against metric segment per kind difference ci_low ci_high p_holm verdict"
        yield Rows(columns.split(), shown)


def winners(database: SqlDatabase, run_id: int) -> Rows:
    """Return each model's best candidate for each of the main metrics."""
    rows = rows_of_run(database, "tuning_winners", run_id)
    label = _labels(rows_of_run(database, "all_metrics", run_id))
    shown = [row for row in rows if row.metric in _HEADLINES.get(row.average, ())]
    return Rows(
        ["metric", "value", "winner"],
        [
            (r.metric, r.value, label[r.model, r.params])
            for r in sorted(shown, key=lambda r: r.model)
        ],
    )


def _labels(rows: Sequence[Row[Any]]) -> dict[tuple[str, str], str]:
    """Label each candidate with its model's name and the parameters that vary for that model."""
    settings = {(row.model, row.params): json.loads(row.params) for row in rows}
    seen = defaultdict(set)
    for (model, _), params in settings.items():
        for name, value in params.items():
            seen[model, name].add(repr(value))
    return {
        (model, text): " ".join(
            [
                model,
                *(
                    f"{name}={_as_toml(v)}"
                    for name, v in params.items()
                    if len(seen[model, name]) > 1
                ),
            ]
        )
        for (model, text), params in settings.items()
    }


def _as_toml(value: object) -> object:
    return str(value).lower() if isinstance(value, bool) else value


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
