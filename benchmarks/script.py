"""The script that a user would write without Segue: python -m benchmarks.script URL MODELS."""

import sys
from collections.abc import Iterable

import numpy as np
import pandas as pd
from pandas.io.sql import SQLTable
from scipy.sparse import csr_matrix
from sqlalchemy import Connection, Engine, create_engine

from benchmarks import peers


def main(url: str, models: str) -> None:
    engine = create_engine(url.replace("postgresql://", "postgresql+psycopg://"))
    schema = "" if engine.dialect.name == "sqlite" else "segue."
    # PostgreSQL's parallel plan for a DISTINCT here can take minutes.
    query = f"SELECT playlist_id, song_id FROM {schema}playlist_songs"
    entries = pd.read_sql(query, engine).drop_duplicates()
    rows, playlist_ids = pd.factorize(entries.playlist_id)
    columns, song_ids = pd.factorize(entries.song_id)
    x = csr_matrix((np.ones(len(entries), np.float32), (rows, columns)))

    route = _fastest_route(engine)
    for model in models.split(","):
        if model == "item_knn":
            best = peers.similaripy_knn(x).tocoo()
            rows, songs, scores = best.row, best.col, best.data
        else:
            songs, scores = map(np.ravel, peers.implicit_top(x, peers.sklearn_nmf(x)[1]))
            rows = np.repeat(np.arange(x.shape[0]), peers.TOP)
        lists = {"playlist_id": playlist_ids[rows], "song_id": song_ids[songs], "score": scores}
        pd.DataFrame(lists).to_sql(
            f"script_{model}", if_exists="replace", index=False, chunksize=100_000, **route
        )


def _fastest_route(engine: Engine) -> dict[str, object]:
    """For `to_sql`, whose default of INSERT through SQLAlchemy is many times slower."""
    if engine.dialect.name == "sqlite":
        return {"con": engine.raw_connection().driver_connection}
    return {"con": engine, "method": _copy}


def _copy(table: SQLTable, connection: Connection, _: list[str], rows: Iterable[tuple]) -> None:
    with connection.connection.cursor().copy(f"COPY {table.name} FROM STDIN") as copy:
        for row in rows:
            copy.write_row(row)


if __name__ == "__main__":
    main(*sys.argv[1:])
