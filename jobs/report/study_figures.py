"""The paper's figures 2, 3 and 4A.

A study's come from rows of `study_results`, and their error bars are ± 1 SEM. An evaluation under
the protocol `paper` has the models' side of figures 2 and 3, with 95% intervals.
"""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from jobs.report.charts import FORMATS, Chart, Point, save_figure
from jobs.report.sections import ChartSection
from warehouse.db.database import SqlDatabase
from warehouse.files.outputs import make_folder, whole_file
from warehouse.studies.store import Study, drawn_figures, note_figures

CAPTIONS = {
    "2": "F1 on the completion task, with cross-validated parameters",
    "3": "Selection probability by level and number of cues",
    "4A": "Mean rating of each model's songs",
    "preferences": "Which of two lists people prefer",
}
SIMULATED = "SIMULATED participants"
_F1_TITLES = {"f1_playlist": "A. Against the playlist", "f1_people": "B. Against people's choices"}


def figures(rows: Sequence[Any]) -> dict[str, list[Chart]]:
    """Return the figures that have data, given one study's real or simulated results."""
    known = [row for row in rows if row.value is not None]
    made = {"2": _f1(known), "3": _gradients(known), "4A": _ratings(known)}
    made["preferences"] = _preferences(known)
    filled = {name: [chart for chart in charts if chart.points] for name, charts in made.items()}
    return {name: charts for name, charts in filled.items() if charts}


def without_participants(
    rows: Sequence[Any], label: Mapping[tuple[str, str], str]
) -> dict[str, ChartSection]:
    """Return figures 2A and 3, given rows of `all_metrics` and each candidate's label."""
    bars: list[Point] = []
    curves: dict[str, list[Point]] = {}
    for row in (row for row in rows if row.value is not None):
        name, interval = label[row.model, row.params], (row.value, row.ci_low, row.ci_high)
        if (row.metric, row.segment) == ("f1", "all"):
            bars.append(Point(name, None, *interval))
        elif cell := re.fullmatch(r"level=(\w+) cues=(\d+)", row.segment):
            curves.setdefault(name, []).append(Point(cell[1], int(cell[2]), *interval))
    return {
        "figure-2": ChartSection(
            "Figure 2: F1 on the completion task",
            "How well each model picks a playlist's songs out of a choice set, with the parameters "
            "and the threshold that it was given. Panel B, against people's choices, needs a "
            "study.",
            [_f1_chart("f1_playlist", bars)],
        ),
        "figure-3": ChartSection(
            f"Figure 3: {CAPTIONS['3']}",
            "How readily each model picks songs of the playlist, of its genre, and of other "
            "genres. The panel of people's choices needs a study.",
            [_gradient_chart(name, points) for name, points in curves.items()],
        ),
    }


def save_figures(
    database: SqlDatabase,
    study: Study,
    rows: Iterable[Any],
    folder: Path | None,
    figure_format: str = "png",
) -> Iterator[Path]:
    """Save the figures as files, real and simulated separately, and yield their paths."""
    folder, everyone = folder or _default_folder(study.name), list(rows)
    for simulated in (False, True):
        for name, charts in figures([r for r in everyone if r.simulated == simulated]).items():
            make_folder(folder, database.protected)
            path = folder / f"figure-{name}{'-simulated' * simulated}.{figure_format}"
            heading = f"{study.name}: {CAPTIONS[name]}{f' ({SIMULATED})' * simulated}"
            heading += ". Error bars are ± 1 standard error."
            with whole_file(path, database.protected) as draft:
                save_figure(charts, heading, draft, figure_format)
            note_figures(database, study.id, [path])
            yield path


def existing_figures(database: SqlDatabase, study: Study) -> list[Path]:
    """Return the study's saved figure files that still exist."""
    folder = _default_folder(study.name).resolve()
    in_default_folder = (path for suffix in FORMATS for path in folder.glob(f"figure-*.{suffix}"))
    return sorted(filter(Path.exists, {*drawn_figures(database, study.id), *in_default_folder}))


def _default_folder(study: str) -> Path:
    return Path(re.sub(r"\W+", "-", f"{study} figures"))


def _f1(rows: Sequence[Any]) -> Iterator[Chart]:
    for statistic in _F1_TITLES:
        points = [
            _point(row, row.model, None)
            for row in rows
            if row.statistic == statistic and row.cues is None
            if row.segment == "cross_validated" or row.model == "people"
        ]
        yield _f1_chart(statistic, points)


def _f1_chart(statistic: str, points: Sequence[Point]) -> Chart:
    return Chart(_F1_TITLES[statistic], "bars", points, y_label="F1", limits=(0, 1))


def _gradients(rows: Sequence[Any]) -> Iterator[Chart]:
    cells = [row for row in rows if row.statistic == "selection_probability" and row.cues]
    for model in dict.fromkeys(row.model for row in cells):
        points = [_point(row, row.segment, row.cues) for row in cells if row.model == model]
        yield _gradient_chart(model, points)


def _gradient_chart(model: str, points: Sequence[Point]) -> Chart:
    return Chart(model, "lines", points, "Cues", "Selection probability", (-0.03, 1.03))


def _ratings(rows: Sequence[Any]) -> Iterator[Chart]:
    means = [row for row in rows if row.statistic == "mean_rating" and row.cues is None]
    overall = [_point(row, row.model, None) for row in means if row.rank is None]
    by_rank = [_point(row, row.model, row.rank) for row in means if row.rank is not None]
    yield Chart("Over all ranks", "bars", overall, y_label="Mean rating")
    yield Chart("By rank", "lines", by_rank, "Rank in the model's list", "Mean rating")


def _preferences(rows: Sequence[Any]) -> Iterator[Chart]:
    for row in (row for row in rows if row.statistic == "preference"):
        other = row.segment.removeprefix("against ")
        point = _point(row, row.model, None)
        low, high = (None if end is None else 1 - end for end in (point.high, point.low))
        bars = [point, Point(other, None, 1 - row.value, low, high)]
        yield Chart(f"{row.model} or {other}", "bars", bars, y_label="Preferred", limits=(0, 1))


def _point(row: Any, series: str, x: int | None) -> Point:
    if row.sem is None:
        return Point(series, x, row.value)
    return Point(series, x, row.value, row.value - row.sem, row.value + row.sem)
