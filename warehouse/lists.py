"""Store lists: a row per playlist or listener, which holds its songs and scores as arrays."""

from collections.abc import Iterator

import numpy as np
import orjson
from sqlalchemy import Table, func, select

from warehouse.catalog import NONE, Booleans, Floats, Integers, count_by_row
from warehouse.database import Database, driver


def write_lists(
    database: Database,
    table: Table,
    fit_id: int,
    holder_ids: Integers,
    song_ids: Integers,
    scores: Floats,
    from_model: Booleans,
) -> None:
    """Write a block in one short transaction. Readers see nothing until the fit is published."""
    rows = [(fit_id, *row) for row in _encode(holder_ids, song_ids, scores, from_model)]
    target = f"{table} ({', '.join(table.c.keys())})"
    with database.write() as connection:
        if database.is_sqlite:
            driver(connection).executemany(f"INSERT INTO {target} VALUES (?, ?, ?, ?, ?)", rows)
            return
        # PostgreSQL's arrays are JSON's, in braces.
        lines = "".join("{}\t{}\t{}\t{}\t{}\n".format(*row) for row in rows)
        with driver(connection).cursor().copy(f"COPY {target} FROM STDIN") as copy:
            copy.write(lines.replace("[", "{").replace("]", "}"))


def count_lists(database: Database, table: Table, fit_id: int) -> int:
    with database.read() as connection:
        return connection.execute(select(func.count()).where(table.c.fit_id == fit_id)).scalar_one()


def _encode(
    holder_ids: Integers, song_ids: Integers, scores: Floats, from_model: Booleans
) -> Iterator[tuple[int, str, str, str]]:
    lengths = count_by_row(song_ids != NONE).tolist()
    letters = np.where(from_model, b"m", b"f")
    single = scores.astype(np.float32)
    for row, (holder_id, n) in enumerate(zip(holder_ids.tolist(), lengths, strict=True)):
        origins = letters[row, :n].tobytes().decode()
        yield holder_id, _json(song_ids[row, :n]), _json(single[row, :n]), origins


def _json(numbers: Integers | Floats) -> str:
    """NaN becomes null."""
    return orjson.dumps(numbers, option=orjson.OPT_SERIALIZE_NUMPY).decode()
