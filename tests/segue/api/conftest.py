import pandas as pd
import pytest

import segue
from tests.catalogs import random_catalog


@pytest.fixture(scope="session")
def frame():
    """Synthetic playlists p0, p1, ... of named songs, with enough of them to evaluate on."""
    catalog = random_catalog(seed=3, playlists=120)
    cells = catalog.entries.tocoo()
    playlists, songs = catalog.playlists.keys[cells.row], catalog.songs.keys[cells.col]
    return pd.DataFrame(
        {
            "playlist_id": playlists,
            "owner": [f"owner {int(key[1:]) % 40}" for key in playlists],
            "song_id": songs,
            "artist": [f"Band {int(key[1:]) % 20}" for key in songs],
            "title": [f"Song {key[1:]}" for key in songs],
        }
    )


@pytest.fixture
def db(database, url, frame, once):
    db = segue.connect(url)
    once(database, lambda: db.import_playlists(frame, source="app"))
    return db


@pytest.fixture
def scratch(sqlite, frame, once):
    """`db`, for what does not depend on the kind of database."""
    db = segue.connect(str(sqlite))
    once(sqlite, lambda: db.import_playlists(frame, source="app"))
    return db
