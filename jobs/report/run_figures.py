"""Choose the charts of one evaluation or tuning, and save them as files."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from jobs.evaluation.evaluate import CAVEATS
from jobs.report import digests, sections
from jobs.report.charts import checked_format, save_figure
from jobs.report.measured_run import MeasuredRun, read_measured_run
from jobs.report.sections import ChartSection
from jobs.report.study_figures import without_participants
from warehouse.db.database import SqlDatabase
from warehouse.files.outputs import make_folder, whole_file
from warehouse.results.reports import run_report


def run_sections(database: SqlDatabase, measured: MeasuredRun) -> dict[str, ChartSection]:
    """Return the sections that have something to draw, by the names of their files."""
    run_id = measured.run.id
    if measured.metrics[0].protocol == "paper":
        return without_participants(measured.metrics, digests.labels(database, run_id))
    charted = {row.model for board in measured.boards for row in measured.charted(board)}

    def report(name: str) -> list[Any]:
        rows: list[Any] = [*run_report(database, name, run_id).values]
        return [row for row in rows if row.model in charted]

    every: list[Any] = [*run_report(database, "evaluations").values]
    own = [row for row in every if row.run_id == run_id]
    by_cues = report("accuracy_by_cues")
    parts = {
        # A protocol that gives one number of cues has no curve to draw.
        "accuracy-by-cues": sections.by_cues(by_cues * (len({r.cues for r in by_cues}) > 1)),
        "tradeoffs": sections.tradeoffs(report("tradeoffs")),
        "neighbourhood-size": sections.neighbourhoods(own)._replace(
            reading="The other parameters are held at their best values."
        ),
        "growth": sections.growth(own),
    }
    filled = {
        name: [chart for chart in part.charts if chart.points] for name, part in parts.items()
    }
    return {name: parts[name]._replace(charts=charts) for name, charts in filled.items() if charts}


def save_run_figures(
    database: SqlDatabase, run_id: int, folder: Path, figure_format: str
) -> Iterator[Path]:
    """Save each part of the run's page that has charts as one figure, and yield its path."""
    suffix, measured = checked_format(figure_format), read_measured_run(database, run_id)
    parts = {
        board.contest.report.replace("_", "-"): ChartSection(
            board.contest.caption, "", [sections.board_chart(board, measured.charted(board))]
        )
        for board in measured.boards
    }
    make_folder(folder, database.protected)
    method = _method(measured)
    for name, part in (parts | run_sections(database, measured)).items():
        path = folder / f"run-{run_id}-{name}.{suffix}"
        with whole_file(path, database.protected) as draft:
            save_figure(part.charts, part.title, draft, suffix, method)
        yield path


def _method(measured: MeasuredRun) -> str:
    """Return what the reader of a figure needs to know, when it stands apart from its page."""
    protocol = measured.metrics[0].protocol
    lengths = {row.k for row in measured.metrics if row.metric == "ndcg"}
    facts = [f"Protocol {protocol}", *(f"k = {k}" for k in sorted(lengths)), "95% intervals"]
    return ", ".join(facts) + (f": {CAVEATS[protocol]}" if protocol in CAVEATS else "")
