"""Read the results that a night's served models are compared with."""

from typing import NamedTuple

from sqlalchemy import func, select, text

from warehouse.db.database import SqlDatabase
from warehouse.results.publishing import STANDING_FITS
from warehouse.schema.results import comparisons, fits, runs
from warehouse.units import Unit


def published_counts(database: SqlDatabase) -> dict[str, int]:
    """Return the last published night's `Snapshot.counts`, or {} if nothing is published."""
    with database.read() as connection:
        if not (newest := connection.execute(STANDING_FITS).first()):
            return {}
        counts = select(*runs.c["playlists", "songs", "entries", "ratings", "plays"])
        row = connection.execute(counts.where(runs.c.id == newest.run_id)).one()
        return {what: count or 0 for what, count in row._asdict().items()}


class Scores(NamedTuple):
    """Each tested unit's NDCG by its source and key, and the test's cut in time, if it had one."""

    by_key: dict[tuple[str, str], float]
    cut: float | None


def published_scores(database: SqlDatabase, model: str, unit: Unit, k: int | None) -> Scores:
    """Return the scores at k from the model's last published night that was evaluated."""
    standing = STANDING_FITS.where(fits.c.model == model).with_only_columns(fits.c.id)
    scores = unit.scores
    with database.read() as connection:
        last = connection.scalar(
            select(func.max(scores.c.fit_id)).where(scores.c.fit_id.in_(standing))
        )
        query = select(*scores.c[f"{unit}_source", f"{unit}_key", "ndcg", "cut"])
        rows = connection.execute(query.filter_by(fit_id=last, k=k)).all()
    cut = rows[0].cut.timestamp() if rows and rows[0].cut else None
    return Scores({(source, key): ndcg for source, key, ndcg, _ in rows}, cut)


def models_ahead(database: SqlDatabase, run_id: int, model: str, unit: Unit) -> list[str]:
    """Return the run's models whose NDCG is significantly above this one's, the best first."""
    ones, others = fits.alias(), fits.alias()
    tests = (
        select(ones.c.model, others.c.model, comparisons.c.verdict)
        .join(ones, ones.c.id == comparisons.c.fit_id)
        .join(others, others.c.id == comparisons.c.other_fit_id)
        .where(ones.c.run_id == run_id, comparisons.c.metric == "ndcg", comparisons.c.unit == unit)
        .order_by(func.abs(comparisons.c.difference).desc())
    )
    with database.read() as connection:
        found = connection.execute(tests.where(comparisons.c.verdict.in_(["better", "worse"])))
        pairs = [(a, b) if verdict == "better" else (b, a) for a, b, verdict in found]
    return [winner for winner, loser in pairs if loser == model]


def last_difference(
    database: SqlDatabase, model: str, other: str, metric: str, unit: Unit
) -> tuple[int, float] | None:
    """Return the last standing night that compared two models, and model's figure less other's."""
    query = text("""
        SELECT c.run_id, CASE WHEN c.model = :model THEN difference ELSE -difference END
        FROM model_comparisons c JOIN runs r ON r.id = c.run_id
        WHERE r.kind = 'nightly' AND r.status = 'published' AND r.rolled_back_at IS NULL
          AND c.metric = :metric AND c.unit = :unit AND c.segment = 'all' AND difference IS NOT NULL
          AND c.model IN (:model, :other) AND c.other_model IN (:model, :other)
        ORDER BY c.run_id DESC LIMIT 1
    """)
    with database.read() as connection:
        values = {"model": model, "other": other, "metric": metric, "unit": unit}
        found = connection.execute(query, values).first()
    return found and (found[0], found[1])
