"""Keep at most one rating scale per source, and check that the source's ratings fit it."""

from collections.abc import Iterable

from sqlalchemy import delete, func, insert, select

from warehouse.db.database import SqlDatabase
from warehouse.db.store import Store
from warehouse.errors import BadInputError
from warehouse.importers.stream import Scale
from warehouse.importers.summary import Summary
from warehouse.schema.inputs import listeners, rating_scales, ratings
from warehouse.text import counted
from warehouse.wording import option


def read_scales(database: SqlDatabase) -> dict[str, Scale]:
    """Return the stored rating scale of each source that has one."""
    with database.read() as connection:
        rows = connection.execute(select(rating_scales))
        return {source: (low, high) for source, low, high in rows}


def agreed_scale(source: str, scales: Iterable[Scale | None]) -> Scale | None:
    """Return the scale that the source and the files share, or None. Refuse conflicting scales."""
    distinct = sorted({scale for scale in scales if scale})
    if len(distinct) > 1:
        raise BadInputError(
            f"Nothing was imported: the source {source!r} would hold ratings on the scales "
            f"{' and '.join(map(_written, distinct))}. "
            f"Choose another {option('source')}, or name one scale for all with {option('scale')}."
        )
    return distinct[0] if distinct else None


def save_scale(store: Store, summary: Summary) -> None:
    """Store a new scale, which earlier imports must fit too. Call this after saving the ratings."""
    [(source, low, high)] = store.workspace.stream("SELECT source, low, high FROM settings")
    execute = store.connection.execute
    of_source = rating_scales.c.source == source
    stored = execute(select(rating_scales).where(of_source)).first()
    if low is None or stored == (source, low, high):
        return
    misfits = (
        select(func.count())
        .select_from(ratings.join(listeners))
        .where(listeners.c.source == source, ~ratings.c.rating.between(low, high))
    )
    if outside := execute(misfits).scalar_one():
        raise BadInputError(
            f"Nothing was imported: the source {source!r} has {counted(outside, 'rating')} "
            f"outside the scale {_written((low, high))}. Choose another {option('source')} or "
            f"{option('scale')}."
        )
    execute(delete(rating_scales).where(of_source))
    execute(insert(rating_scales).values(source=source, low=low, high=high))
    summary.notes.append(f"The source {source!r} now has the scale {_written((low, high))}.")


def _written(scale: Scale) -> str:
    return "{:g} to {:g}".format(*scale)
