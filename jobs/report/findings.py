"""What the page shows of A/B tests and studies: all that their analyses say, and their charts."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from jobs.experiments.cautions import cautions
from jobs.report import conclusions
from jobs.report.charts import Chart, Point
from jobs.report.grouping import grouped
from jobs.report.study_figures import CAPTIONS, figures
from warehouse import activity, experiments
from warehouse.analyses import AnalysisRecord
from warehouse.db.database import SqlDatabase
from warehouse.db.query import read_view
from warehouse.results.reports import run_report
from warehouse.studies.store import last_analysis
from warehouse.wording import call

_HEAD_COUNTS = ("participants", "excluded", "in_progress", "dropped_out")


class AbTest(NamedTuple):
    """`results` has the rows of its last analysis by metric, the primary one first."""

    name: str
    arms: list[Any]
    results: dict[str, list[Any]]
    cautions: list[str]
    charts: list[Chart]
    record: AnalysisRecord
    conclusion: list[str]


class StudyFindings(NamedTuple):
    """The real or the simulated participants of a study. `figures` has the charts by caption."""

    name: str
    is_simulated: bool
    head_counts: dict[str, int]
    exclusions: list[Any]
    statistics: list[Any]
    figures: dict[str, list[Chart]]
    record: AnalysisRecord
    conclusion: list[str]
    by_model: dict[str, dict[str, Any]]  # This is empty unless the task was completion.


def ab_tests(database: SqlDatabase) -> Iterator[AbTest]:
    """Yield every A/B test, analysed or not."""
    analysed = grouped(read_view(database, "experiment_results").values, lambda r: r.experiment)
    all_arms = grouped(experiments.list_arms(database).values, lambda row: row.experiment)
    for name, arms in all_arms.items():
        rows = sorted(analysed.get(name, []), key=lambda row: not row.is_primary)
        results = grouped(rows, lambda row: row.metric)
        charts = [_lifts(metric, own) for metric, own in results.items()]
        warnings = [*cautions(rows)] if rows else []
        drawn = [chart for chart in charts if chart.points]
        conclusion = [*conclusions.of_ab_test(results[rows[0].metric])] if rows else []
        record = activity.last_analysis(database, name)
        yield AbTest(name, arms, results, warnings, drawn, record, conclusion)


def studies(database: SqlDatabase) -> Iterator[StudyFindings]:
    """Yield every analysed study, with its simulated participants apart."""
    everything = grouped(read_view(database, "study_results").values, _group_of)
    main = grouped(run_report(database, "studies").values, lambda r: (r.study, r.participants))
    for (name, who), rows in main.items():
        counts = [row for row in rows if row.statistic in _HEAD_COUNTS]
        yield StudyFindings(
            name,
            who == "simulated",
            {row.statistic: int(row.value) for row in counts if row.segment == "all"},
            [row for row in counts if row.segment != "all"],
            [row for row in rows if row.statistic not in _HEAD_COUNTS],
            {CAPTIONS[each]: charts for each, charts in figures(everything[name, who]).items()},
            last_analysis(database, name),
            [*conclusions.of_study(rows)],
            conclusions.completion_table(rows),
        )


def outdated_analyses(database: SqlDatabase, kind: str, rows: Iterable[Any]) -> Iterator[str]:
    """Warn of those in a report that are out of date. `kind` is "experiment" or "study"."""
    read, analyse = {
        "experiment": (activity.last_analysis, "experiments.analyse"),
        "study": (last_analysis, "studies.analyse"),
    }[kind]
    for name in dict.fromkeys(getattr(row, kind) for row in rows):
        if not read(database, name).is_current:
            yield f"The figures of {name} are out of date. For current ones, run {call(analyse)}."


def _group_of(row: Any) -> tuple[str, str]:
    return row.study, "simulated" if row.simulated else "real"


def _lifts(metric: str, rows: Sequence[Any]) -> Chart:
    """Only a lift with an interval and a verdict is drawn, because a bare bar looks certain."""
    points = [
        Point(f"{row.model} ({row.arm})", None, row.lift, row.ci_low, row.ci_high)
        for row in rows
        if row.ci_low is not None and row.verdict
    ]
    return Chart(metric, "bars", points, y_label=f"Lift over {rows[0].model} (A)", percent=True)
