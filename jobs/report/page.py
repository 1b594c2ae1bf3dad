"""Read the reports, and write the page."""

from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

from jobs.evaluation.synthetic import SOURCE
from jobs.report import findings, sections
from jobs.report.briefing import brief
from jobs.report.templating import templates
from jobs.report.verdicts import Verdict, verdicts
from jobs.serving.inspection import Inspection
from jobs.settings import Settings
from warehouse.data.unit_songs import read_unit_songs
from warehouse.db.database import SqlDatabase
from warehouse.errors import BadInputError
from warehouse.files.outputs import whole_file
from warehouse.inspection.units import UnitProfile, read_unit, sample_ids
from warehouse.lookup import has_source
from warehouse.operations.run_log import LoggedRun, read_runs
from warehouse.results.reports import run_report
from warehouse.results.served import served_model
from warehouse.units import Unit

NIGHTS = 60  # The page looks back on so many nights.
MAX_PLAYLISTS = 100


def write_page(
    database: SqlDatabase,
    path: Path,
    settings: Settings,
    max_age: timedelta | None = None,
    keys: Sequence[str] = (),
    source: str | None = None,
) -> None:
    """With `keys`, the page shows those playlists in place of examples of its own choosing."""
    if len(keys) > MAX_PLAYLISTS:
        raise BadInputError(f"A page shows at most {MAX_PLAYLISTS} playlists.")
    inspection = Inspection(database, settings)
    with whole_file(path, database.protected) as draft:
        chosen = [inspection.profile(Unit.PLAYLIST, key, source) for key in dict.fromkeys(keys)]
        contents = page_contents(database, settings, max_age, chosen)
        draft.write_text(templates().get_template("page.html").render(contents), encoding="utf-8")


def page_contents(
    database: SqlDatabase,
    settings: Settings,
    max_age: timedelta | None,
    chosen: Sequence[UnitProfile] = (),
) -> dict[str, object]:
    """Return the variables of the page's template."""
    now, nights = datetime.now(UTC), read_runs(database, NIGHTS, kind="nightly")
    boards = [*verdicts(database)]
    with database.read() as connection:
        is_synthetic = has_source(connection, SOURCE)
        samples = [
            read_unit(connection, read_unit_songs(connection, unit, [each]))
            for unit in (() if chosen else Unit)
            for each in sample_ids(connection, unit)
        ]
    return {
        "now": now,
        "briefing": brief(database, settings, nights, now, max_age),
        "is_synthetic": is_synthetic,
        "boards": [(board, sections.board_chart(board, board.compared)) for board in boards],
        "unmeasured": [
            unit
            for unit in Unit
            if served_model(database, unit) and all(each.contest.unit != unit for each in boards)
        ],
        "sections": _sections(database, boards, nights),
        "ab_tests": [*findings.ab_tests(database)],
        "studies": [*findings.studies(database)],
        "ranked": [row.model for board in boards for row in (*board.compared, *board.others)],
        "chosen": chosen,
        "samples": samples,
    }


def _sections(
    database: SqlDatabase, boards: Sequence[Verdict], nights: Sequence[LoggedRun]
) -> list[sections.ChartSection]:
    def report(name: str) -> list[Any]:
        return [*run_report(database, name).values]

    # A chart sets models side by side, so it has only those that one night measured.
    compared = {(board.contest.unit, row.model) for board in boards for row in board.compared}
    evaluations = report("evaluations")
    parts = [
        sections.trend(report("trend"), nights),
        sections.by_cues(
            [r for r in report("accuracy_by_cues") if ("playlist", r.model) in compared]
        ),
        sections.tradeoffs([r for r in report("tradeoffs") if (r.unit, r.model) in compared]),
        sections.neighbourhoods(evaluations),
        sections.growth(evaluations),
    ]
    filled = [part._replace(charts=[c for c in part.charts if c.points]) for part in parts]
    return [part for part in filled if part.charts]
