"""Store and read each model's best tuning candidate for each metric."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

from sqlalchemy import select

from warehouse.db.database import SqlDatabase
from warehouse.results.runs import RunRecord
from warehouse.schema.results import fits, metrics, runs, winners

VALIDATION = "validation"


def choose_winners(run: RunRecord, better: Mapping[str, int]) -> None:
    """Store each model's best candidate for each metric. The earliest candidate wins a tie.

    `better` maps a metric to 1 if higher is better, or to -1 if lower is better.
    """
    measured = (
        select(metrics, fits.c.model)
        .join(fits)
        .where(fits.c.run_id == run.id, metrics.c.metric.in_(better), metrics.c.value.is_not(None))
    )
    with run.database.read() as connection:
        rows = connection.execute(measured).all()
    worst_first = sorted(rows, key=lambda row: (better[row.metric] * row.value, -row.id))
    best = {(row.model, row.metric, row.k, row.average): row.id for row in worst_first}
    run.add_rows(winners, ({"metric_id": metric_id} for metric_id in best.values()))


def newest_winners(
    database: SqlDatabase, metric: str, averages: Sequence[str]
) -> dict[str, dict[str, Any]]:
    """Return each model's best parameters for `metric`, from its newest completed tuning run.

    Use the first of `averages` for which that run has a winner.
    """
    query = (
        select(fits.c.model, fits.c.params, fits.c.run_id, metrics.c.average)
        .select_from(winners.join(metrics).join(fits).join(runs))
        .where(runs.c.status == "completed", metrics.c.metric == metric)
        .where(metrics.c.average.in_(averages))
    )
    with database.read() as connection:
        rows = connection.execute(query.order_by(metrics.c.id)).all()
    rows = sorted(rows, key=lambda row: (row.run_id, -averages.index(row.average)))
    return {row.model: json.loads(row.params) for row in rows}
