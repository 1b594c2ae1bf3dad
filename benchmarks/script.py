"""The script that a user would write without Segue: python -m benchmarks.script URL MODELS."""

import sys

import numpy as np
import pandas as pd
from scipy.sparse import csr_matrix
from sqlalchemy import create_engine

from benchmarks import peers


def main(url: str, models: str) -> None:
    engine = create_engine(url.replace("postgresql://", "postgresql+psycopg://"))
    schema = "" if engine.dialect.name == "sqlite" else "segue."
    query = f"SELECT DISTINCT playlist_id, song_id FROM {schema}playlist_songs"
    entries = pd.read_sql(query, engine)
    rows, playlist_ids = pd.factorize(entries.playlist_id)
    columns, song_ids = pd.factorize(entries.song_id)
    x = csr_matrix((np.ones(len(entries), np.float32), (rows, columns)))

    for model in models.split(","):
        if model == "item_knn":
            best = peers.similaripy_knn(x).tocoo()
            rows, songs, scores = best.row, best.col, best.data
        else:
            songs, scores = map(np.ravel, peers.implicit_top(x, peers.sklearn_nmf(x)[1]))
            rows = np.repeat(np.arange(x.shape[0]), peers.TOP)
        lists = {"playlist_id": playlist_ids[rows], "song_id": song_ids[songs], "score": scores}
        # pandas is several times faster on sqlite3's own connection than through SQLAlchemy.
        target = engine if schema else engine.raw_connection().driver_connection
        pd.DataFrame(lists).to_sql(
            f"script_{model}", target, if_exists="replace", index=False, chunksize=100_000
        )


if __name__ == "__main__":
    main(*sys.argv[1:])
