"""Store each tested playlist's or listener's own score."""

from collections import defaultdict

from sqlalchemy import delete, exists

from jobs.evaluation.datasets import Dataset
from jobs.evaluation.metrics.estimates import RMSE, Findings, Key
from warehouse.db.database import add_rows
from warehouse.results.runs import RunRecord


def store_scores(run: RunRecord, fit_id: int, dataset: Dataset, findings: Findings) -> None:
    """Store the scores of those who are in the database.

    Somebody may have been erased since the run took its snapshot. So the transaction writes first,
    which waits for any erasure that is under way, and then takes their scores out again.
    """
    unit, k = dataset.unit, dataset.settings.evaluation.k
    keys = [Key("ndcg", k, unit), RMSE, Key("f1", None, "playlist")]
    blank = dict.fromkeys(key.metric for key in keys)
    by_unit: dict[tuple[str, str], dict[str, float]] = defaultdict(dict)
    for key in keys:
        for who, value in dataset.scores_by_key(findings, key).items():
            by_unit[who][key.metric] = value
    scores, source, name = unit.scores, f"{unit}_source", f"{unit}_key"
    rows = ({source: who[0], name: who[1], **blank, **own} for who, own in by_unit.items())
    units = unit.table.c
    is_there = exists().where(units.source == scores.c[source], units.key == scores.c[name])
    with run.database.write() as connection:
        add_rows(connection, scores, rows, fit_id=fit_id, k=k)
        connection.execute(delete(scores).where(scores.c.fit_id == fit_id, ~is_there))
