"""Read what a completed evaluation or tuning measured, for its page and its figures."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from jobs.report.verdicts import Verdict, verdicts
from warehouse.db.database import SqlDatabase
from warehouse.db.query import rows_of_run
from warehouse.errors import BadInputError
from warehouse.operations.run_log import LoggedRun, read_run
from warehouse.wording import call, option

MAX_CHARTED = 12


class MeasuredRun(NamedTuple):
    """`metrics` has the run's rows of `all_metrics`, for all folds together."""

    run: LoggedRun
    metrics: Sequence[Any]
    boards: list[Verdict]

    @staticmethod
    def charted(board: Verdict) -> list[Any]:
        """Return the board's rows or, if they are too many for a chart, each model's best."""
        if len(board.compared) <= MAX_CHARTED:
            return board.compared
        best: dict[str, Any] = {}
        for row in board.compared:
            best.setdefault(row.model.partition(" ")[0], row)
        return [*best.values()]


def read_measured_run(database: SqlDatabase, run_id: int) -> MeasuredRun:
    run = read_run(database, run_id)
    if run.kind == "nightly":
        raise BadInputError(
            f"Run {run_id} is a night, and only an evaluation or a tuning has a page and figures "
            f"of its own. Nights are on the page that you get without {option('run')}, and "
            f"{call('report', 'leaderboard', run=run_id)} shows this one's results."
        )
    require_results(run)
    metrics = [row for row in rows_of_run(database, "all_metrics", run_id) if row.fold is None]
    return MeasuredRun(run, metrics, [*verdicts(database, run_id)])


def require_results(run: LoggedRun) -> None:
    """Refuse a run that may have measured only some of its models."""
    if run.outcome == "running":
        raise BadInputError(f"Run {run.id} is still running. Try again when it has ended.")
    if run.outcome == "failed":
        raise BadInputError(f"Run {run.id} failed, so it has no results to show. {run.error}")
