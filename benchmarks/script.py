"""The script that a user would write without Segue: python -m benchmarks.script FILE.

pandas reads a SQLite file's entries, implicit's cosine item kNN ranks 20 songs for every playlist,
and pandas writes them back.
"""

import sqlite3
import sys

import numpy as np
import pandas as pd
from scipy.sparse import csr_matrix

from benchmarks import peers


def main(file: str) -> None:
    connection = sqlite3.connect(file)  # Through SQLAlchemy, `to_sql` is many times slower.
    query = "SELECT playlist_id, song_id FROM playlist_songs"
    entries = pd.read_sql(query, connection).drop_duplicates()
    rows, playlist_ids = pd.factorize(entries.playlist_id)
    columns, song_ids = pd.factorize(entries.song_id)
    x = csr_matrix((np.ones(len(entries), np.float32), (rows, columns)))
    songs, scores = map(np.ravel, peers.implicit_knn(x))
    holders = np.repeat(playlist_ids, peers.TOP)
    lists = pd.DataFrame({"playlist_id": holders, "song_id": song_ids[songs], "score": scores})
    lists.to_sql("script_lists", connection, if_exists="replace", index=False, chunksize=100_000)


if __name__ == "__main__":
    main(sys.argv[1])
