"""A model that returns the wrong thing fails with a message, before a kernel reads it."""

import numpy as np
import pytest
from scipy.sparse import csr_array, csr_matrix

from jobs.models.base import Lists, Model, Queries, Scorer
from jobs.models.parts.factors import FactorScorer
from jobs.models.parts.products import CellScorer, ProductScorer
from jobs.models.ranker import rank
from jobs.models.ratings.base import Predictions, Predictor
from tests.catalogs import random_catalog, random_ratings
from tests.nights import night
from tests.sql import column, insert_playlists
from warehouse.errors import BrokenModelError, ModelsFailedError

CATALOG = random_catalog(seed=1)
QUERIES = Queries.of_playlists(CATALOG)
SONGS = len(CATALOG.songs)


def same(value):
    return value


class Product(ProductScorer):
    def __init__(self, catalog, change_matrix=same, change_weights=same):
        self.postings, self.change_weights = catalog.postings, change_weights
        self.matrix = change_matrix(catalog.entries.copy())

    def weights(self, queries):
        return self.change_weights(queries.cues @ self.postings)


class Cells(CellScorer):
    def __init__(self, change):
        self.change = change

    def cells(self, queries):
        return self.change(queries.cues @ CATALOG.postings @ CATALOG.entries)


class Factors(FactorScorer):
    def __init__(self, songs=SONGS, width=3):
        super().__init__(np.ones((songs, 3), np.float32))
        self.width = width

    def tastes(self, queries):
        return np.ones((len(queries), self.width), np.float32)


class Fixed(Scorer):
    def __init__(self, **changes):
        self.changes = changes

    def top(self, queries, n):
        shape = len(queries), n
        lists = Lists(np.zeros(shape, int), np.ones(shape), np.ones(shape, bool))
        return lists._replace(**{name: f(getattr(lists, name)) for name, f in self.changes.items()})

    def score(self, queries, candidates):
        return np.ones(candidates.shape)


class TooWide(Model):
    def fit(self, catalog):
        return Product(catalog, lambda matrix: csr_array(matrix.toarray().repeat(9, axis=1)))


def shifted(matrix):
    matrix.indices += SONGS
    return matrix


FAULTS = {
    "CSR format, but is a csc_array": lambda matrix: matrix.tocsc(),
    "CSR format, but is a coo_array": lambda matrix: matrix.tocoo(),
    "CSR format, but is a ndarray": lambda matrix: matrix.toarray(),
    "shape|column for each": lambda matrix: matrix[:, :-1],
    "column for each|shape": lambda matrix: csr_array(matrix.toarray().repeat(2, axis=1)),
    "must hold numbers": lambda matrix: matrix * 1j,
    "not negative": lambda matrix: -matrix,
    "finite": lambda matrix: matrix * np.nan,
    "outside its shape": shifted,
}


@pytest.mark.parametrize("rows", [slice(1), slice(None)], ids=["one", "many"])
@pytest.mark.parametrize(("message", "change"), FAULTS.items())
def test_a_wrong_matrix_is_refused_wherever_it_comes_from(message, change, rows):
    for scorer in (Product(CATALOG, change), Product(CATALOG, same, change), Cells(change)):
        with pytest.raises(BrokenModelError, match=message):
            rank(scorer, QUERIES[rows], 5)
        with pytest.raises(BrokenModelError, match=message):
            scorer.score(QUERIES[rows], np.zeros((len(QUERIES[rows]), 1), int))


@pytest.mark.parametrize("change", [csr_matrix, lambda matrix: matrix.astype(np.int64)])
def test_older_matrix_classes_and_whole_numbers_give_the_same_lists(change):
    expected = rank(Product(CATALOG), QUERIES, 5)
    np.testing.assert_equal(tuple(rank(Product(CATALOG, change), QUERIES, 5)), tuple(expected))


@pytest.mark.parametrize(
    ("scorer", "message"),
    [
        (Factors(songs=SONGS + 1), "factors must have the shape 80 × any, but has 81 × 3"),
        (Factors(width=4), r"Factors.tastes\(\) must have the shape"),
        (Fixed(songs=lambda songs: songs + SONGS), "from 0 to 79"),
        (Fixed(songs=lambda songs: songs - 2), "from 0 to 79"),
        (Fixed(songs=lambda songs: songs * 1.0), "must hold integers"),
        (Fixed(songs=lambda songs: songs[1:]), "must have the shape"),
        (Fixed(songs=lambda songs: songs.tolist()), "must be a NumPy array"),
        (Fixed(scores=lambda scores: scores[:, :1]), "must have the shape"),
    ],
)
def test_wrong_factors_and_lists_are_refused(scorer, message):
    with pytest.raises(BrokenModelError, match=message):
        rank(scorer, QUERIES, 5)


def test_wrong_predictions_are_refused():
    class Short(Predictor):
        def predict(self, listeners, songs):
            return Predictions(np.ones(3), np.ones(len(songs), bool))

    ratings = random_ratings(0)
    with pytest.raises(BrokenModelError, match=r"estimates from Short.predict\(\)"):
        rank(Short(ratings), Queries.of_playlists(ratings.catalog), 5)


def test_such_a_model_fails_alone(database):
    insert_playlists(database, {"1": "ab", "2": "bc"})
    with pytest.raises(ModelsFailedError, match="a column for each of the 3 songs, but has 27"):
        night(database, f"{__name__}:TooWide,popularity")
    assert column(database, "SELECT model FROM published") == ["popularity"]
