"""Build the report's charts, each from the rows of a named report or a view."""

import json
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from jobs.report.charts import Chart, Point
from jobs.report.grouping import grouped
from jobs.report.verdicts import Verdict
from warehouse.operations.run_log import SETBACKS, LoggedRun

_TRENDS = {"ndcg": "Playlists", "listener_ndcg": "Listeners", "rmse": "Ratings"}
_SIZES = ("neighbours", "hypotheses", "keep")  # These parameters set a neighbourhood's size.
LABELS = {
    "ndcg": "NDCG (higher is better)",
    "rmse": "RMSE (lower is better)",
    "mae": "MAE (lower is better)",
    "prediction_coverage": "Prediction coverage",
    "seconds_per_prediction": "Microseconds per prediction",
}


class ChartSection(NamedTuple):
    """A part of the report: a title, a note on how to read it, and its charts."""

    title: str
    reading: str
    charts: list[Chart]


def board_chart(board: Verdict, rows: Sequence[Any]) -> Chart:
    """Chart these rows of a leaderboard as bars."""
    metric = board.contest.metric
    points = [Point(row.model, None, getattr(row, metric), row.ci_low, row.ci_high) for row in rows]
    return Chart("", "bars", points, y_label=LABELS[metric])


def by_cues(rows: Sequence[Any]) -> ChartSection:
    """Chart each model's NDCG against the number of cues."""
    points = [Point(row.model, row.cues, row.ndcg, row.ci_low, row.ci_high) for row in rows]
    return ChartSection(
        "Accuracy by cue count",
        "A model sees 1 to 5 songs of a withheld playlist, or 70% of it, and has to find the rest. "
        "At 70%, fewer songs are left to find, so NDCG may fall.",
        [Chart("", "lines", points, "Songs given", LABELS["ndcg"])],
    )


def tradeoffs(rows: Sequence[Any]) -> ChartSection:
    """Chart each model's NDCG against its novelty and its diversity."""
    axes = {"novelty": "Novelty (bits)", "diversity": "Diversity"}
    charts = []
    for unit, own in grouped(rows, lambda row: row.unit).items():
        for measure, label in axes.items():
            points = [
                Point(row.model, getattr(row, measure), row.ndcg, row.ci_low, row.ci_high)
                for row in own
                if None not in (row.ndcg, getattr(row, measure))
            ]
            title = f"{measure.title()}, for {unit}s"
            charts.append(Chart(title, "lines", points, label, LABELS["ndcg"]))
    return ChartSection(
        "Accuracy against novelty and diversity",
        "Up and to the right is better. Novel songs are little known, and a diverse list has "
        "songs that seldom go together.",
        charts,
    )


def trend(rows: Sequence[Any], nights: Sequence[LoggedRun]) -> ChartSection:
    """Chart each metric over these nights, which come newest first, and mark the setbacks."""
    ended = [night for night in reversed(nights) if night.outcome != "running"]
    places = {night.id: place for place, night in enumerate(ended)}
    marks = tuple((at, each.outcome) for at, each in enumerate(ended) if each.outcome in SETBACKS)
    dates = tuple(f"{night.started_at:%Y-%m-%d}\nrun {night.id}" for night in ended)
    shown = [row for row in rows if row.run_id in places and row.value is not None]
    charts = []
    for metric, own in grouped(shown * (len(ended) > 1), lambda row: row.metric).items():
        points = [
            _point(row, at)._replace(is_set_aside=ended[at].outcome in SETBACKS)
            for row in own
            if row.protocol == own[-1].protocol  # Another test's figures have another scale.
            for at in [places[row.run_id]]
        ]
        label = LABELS[metric.removeprefix("listener_")]
        charts.append(Chart(_TRENDS[metric], "lines", points, "", label, ticks=dates, marks=marks))
    return ChartSection(
        "Night by night",
        "Each night, on the data as it then was. A night that failed, was rejected or was rolled "
        "back has a line through it, and its figures are hollow.",
        charts,
    )


def neighbourhoods(rows: Sequence[Any]) -> ChartSection:
    """Chart accuracy against neighbourhood size, from each model's newest run that varied it.

    The other parameters are held at their best values.
    """
    overall = [row for row in rows if row.segment == "all" and row.metric in LABELS]
    newest: dict[tuple[str, str], list[Chart]] = {}
    for (_, model), own in grouped(overall, lambda row: (row.run_id, row.model)).items():
        for size in _SIZES:
            if charts := list(_size_curves(model, size, own)):
                newest[model, size] = charts
    return ChartSection(
        "Neighbourhood size",
        "From each model's latest evaluation or search that tried several sizes.",
        [chart for charts in newest.values() for chart in charts],
    )


def growth(rows: Sequence[Any]) -> ChartSection:
    """Chart accuracy and prediction time against the share of the training data used."""
    thinned = [row for row in rows if row.segment != "all"]
    runs = grouped(thinned, lambda row: row.run_id).values()
    newest = {any(row.metric == "rmse" for row in own): own for own in runs}
    charts = []
    for of_ratings, own in newest.items():
        first_settings = {row.model: row.params for row in reversed(own)}
        for metric in ("rmse" if of_ratings else "ndcg", "seconds_per_prediction"):
            points = [
                _point(row, float(row.segment.removeprefix("training=").removesuffix("%")))
                for row in own
                if row.metric == metric and row.params == first_settings[row.model]
            ]
            points.sort(key=lambda point: (point.series, point.x))
            what = "Time" if metric.startswith("seconds") else metric.upper()
            title = f"{what} in run {own[0].run_id}"
            charts.append(Chart(title, "lines", points, "Training data (%)", LABELS[metric]))
    return ChartSection(
        "As the data grows", "The same test, after training on part of the data.", charts
    )


def _size_curves(model: str, size: str, rows: Sequence[Any]) -> Iterator[Chart]:
    def others(row: Any) -> str:
        return json.dumps(json.loads(row.params) | {size: None})

    by_metric = grouped(
        [row for row in rows if json.loads(row.params).get(size)], lambda r: r.metric
    )
    main = "ndcg" if "ndcg" in by_metric else "mae"
    if main not in by_metric:
        return
    best = others((max if main == "ndcg" else min)(by_metric[main], key=lambda row: row.value))
    for metric in [main] if main == "ndcg" else [main, "prediction_coverage"]:
        chosen = [row for row in by_metric.get(metric, ()) if others(row) == best]
        points = sorted(_point(row, json.loads(row.params)[size]) for row in chosen)
        if len(points) > 1 and (metric == main or len({point.y for point in points}) > 1):
            title = (
                f"{model}, {metric.rpartition('_')[2]}: run {rows[0].run_id} ({rows[0].protocol})"
            )
            yield Chart(title, "lines", points, size, LABELS[metric], log_x=True)


def _point(row: Any, x: float) -> Point:
    if row.metric == "seconds_per_prediction":
        return Point(row.model, x, 1e6 * row.value)
    return Point(row.model, x, row.value, row.ci_low, row.ci_high)
