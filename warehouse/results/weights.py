"""Read the weights that a published model learned."""

import json
from collections.abc import Mapping

from sqlalchemy import select

from warehouse.db.database import Database
from warehouse.schema.results import fits, published, weights


def published_weights(
    database: Database, model: str, params: Mapping[str, object]
) -> list[tuple[str, str, str, float]]:
    """Return each (signal, term, context, weight), or [] if it was fitted with other parameters."""
    query = (
        select(fits.c.params, *weights.c["signal", "term", "context", "weight"])
        .select_from(published.join(fits).join(weights))
        .where(published.c.model == model)
    )
    with database.read() as connection:
        rows = connection.execute(query).all()
    is_same = rows and json.loads(rows[0].params) == params
    return [(row.signal, row.term, row.context, row.weight) for row in rows] if is_same else []
