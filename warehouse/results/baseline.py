"""Read the earlier results that a night is compared with before it is published."""

from sqlalchemy import func, select

from warehouse.db.database import Database
from warehouse.results.publishing import STANDING_FITS
from warehouse.schema.results import fits, playlist_scores, runs


def published_counts(database: Database) -> dict[str, int]:
    """Return the last published night's `Snapshot.counts`, or {} if nothing is published."""
    with database.read() as connection:
        if not (newest := connection.execute(STANDING_FITS).first()):
            return {}
        counts = select(runs.c.playlists, runs.c.songs, runs.c.entries, runs.c.ratings)
        row = connection.execute(counts.where(runs.c.id == newest.run_id)).one()
        return {what: count or 0 for what, count in row._asdict().items()}


def paired_scores(database: Database, run_id: int, model: str) -> list[tuple[float, float]]:
    """Return (NDCG before, NDCG now) for each test playlist that the two nights share.

    "Before" is the model's last published night that was evaluated.
    """
    old, new = playlist_scores.alias(), playlist_scores.alias()
    standing = STANDING_FITS.where(fits.c.model == model).with_only_columns(fits.c.id)
    ours = select(fits.c.id).where(fits.c.run_id == run_id, fits.c.model == model, fits.c.has_lists)
    with database.read() as connection:
        before = connection.scalar(select(func.max(old.c.fit_id)).where(old.c.fit_id.in_(standing)))
        pairs = select(old.c.ndcg, new.c.ndcg).where(
            old.c.fit_id == before,
            new.c.fit_id == connection.scalar(ours),
            *(old.c[name] == new.c[name] for name in ("playlist_source", "playlist_key", "k")),
        )
        return [(row[0], row[1]) for row in connection.execute(pairs)]
