import numpy as np

from jobs.demo import import_synthetic
from jobs.evaluation.synthetic import write_catalogue
from tests.sql import column
from warehouse.data.snapshot import take_snapshot
from warehouse.db.migrations import open_database


def test_a_seed_fixes_the_catalogue(tmp_path):
    first, again, other = (
        [path.read_text() for path in write_catalogue(tmp_path, 50, 80, seed)] for seed in (0, 0, 1)
    )
    assert first == again != other


def test_the_catalogue_is_labelled_and_has_a_long_tail_and_playlists_of_one_genre(sqlite_url):
    database = open_database(sqlite_url)
    import_synthetic(database, playlists=1000, songs=2000)
    assert column(database, "SELECT source FROM songs UNION SELECT source FROM playlists") == [
        "synthetic"
    ]
    catalog = take_snapshot(database)
    assert catalog.popularity[:200].sum() > 0.4 * catalog.entries.nnz
    commonest_genre = (catalog.entries @ catalog.genres.T).toarray().max(axis=1)
    assert 0.8 < np.mean(commonest_genre / catalog.sizes) < 1
