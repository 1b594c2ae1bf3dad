"""What every model of ratings must do, with each one's formulas written densely."""

import numpy as np
import pytest
from hypothesis import given

from jobs.models import RATING_MODELS
from jobs.models.base import Queries
from jobs.models.ranker import rank
from jobs.models.ratings.biases import Biases
from jobs.models.registry import Registry
from tests.catalogs import keys_of, random_ratings, ratings, ratings_of
from tests.jobs.models.dense import alike


def biases(model, data, x):
    known, by_listener = ~np.isnan(x), np.zeros((len(x), 1))
    for _ in range(model.passes):
        by_song = np.nansum(x - data.mean - by_listener, 0) / (known.sum(0) + model.song_damping)
        left = np.nansum(x - data.mean - by_song, 1, keepdims=True)
        by_listener = left / (known.sum(1, keepdims=True) + model.listener_damping)
    return data.mean + by_listener + by_song


def similarity(a, b, name, shrinkage):
    a, b = a[both := ~np.isnan(a + b)], b[both]
    if not both.any():
        return 0
    if name == "pearson":
        a, b = a - a.mean(), b - b.mean()
    cosine = a @ b / np.sqrt(a @ a * (b @ b)) if min(a @ a, b @ b, a @ b) > 1e-9 else 0
    plain = 1 / (1 + np.mean((a - b) ** 2)) if name == "msd" else cosine
    return plain * (len(a) - 1) / (len(a) - 1 + shrinkage) if shrinkage else plain


def neighbours_mean(model, x, offsets, name):
    means = np.zeros(x.shape)
    for row, column in np.ndindex(x.shape):
        others = [o for o in range(len(x)) if o != row and not np.isnan(x[o, column])]
        weights = np.array([similarity(x[row], x[o], name, model.shrinkage) for o in others])
        nearest = np.argsort(-weights, kind="stable")[: model.neighbours]
        if np.count_nonzero(weights[nearest]) >= model.min_neighbours:
            means[row, column] = np.average(offsets[others, column][nearest], 0, weights[nearest])
    return means


def user_knn(model, data, x):
    anchors = data.listener_means[:, np.newaxis] if model.centre else data.mean
    estimates = anchors + neighbours_mean(model, x, x - anchors, model.similarity)
    return np.where(np.isnan(x).all(axis=0), data.mean, estimates)


def residual_knn(model, data, x):
    baseline = biases(Biases(), data, x)
    return baseline + neighbours_mean(model, (x - baseline).T, (x - baseline).T, "cosine").T


def content(model, data, x):
    means, likeness = data.listener_means[:, np.newaxis], alike(model, data.catalog)
    return means + np.nan_to_num(x - means) @ likeness / (~np.isnan(x) @ likeness + model.damping)


def estimates_of(predictor, data):
    shape = data.catalog.entries.shape
    return predictor.predict(*np.indices(shape).reshape(2, -1)).estimates.reshape(shape)


@pytest.mark.parametrize(
    ("dense", "params"),
    [
        (biases, {}),
        (user_knn, {}),
        (user_knn, {"similarity": "msd", "centre": False, "neighbours": 2}),
        (user_knn, {"similarity": "cosine", "shrinkage": 5, "min_neighbours": 2}),
        (residual_knn, {}),
        (content, {}),
    ],
)
@given(data=ratings())
def test_estimates_follow_the_formulas(dense, params, data):
    model, x = (
        Registry().get(dense.__name__, **params),
        data.matrix(data.rated.ratings).toarray(),
    )
    expected = dense(model, data, np.where(x == 0, np.nan, x))
    np.testing.assert_allclose(estimates_of(model.fit_ratings(data), data), expected)


@pytest.mark.parametrize("name", RATING_MODELS)
@given(data=ratings())
def test_a_list_has_unrated_songs_best_first_and_on_the_scale(name, data):
    predictor = Registry().get(name).fit_ratings(data)
    estimates = estimates_of(predictor, data)
    lists = rank(predictor, Queries.of_playlists(data.catalog), 20)
    assert np.isfinite(estimates).all()
    for row, (songs, scores, own) in enumerate(zip(*lists, strict=True)):
        rated = data.catalog.entries[[row]].indices
        assert sorted([*songs[songs >= 0], *rated]) == list(range(len(data.catalog.songs)))
        np.testing.assert_allclose(scores[own], estimates[row, songs[own]].clip(1, 5))
        assert (np.diff(estimates[row, songs[own]]) <= 0).all()


def test_the_factorisation_finds_the_two_camps_on_any_scale():
    data = random_ratings(seed=0)
    estimates = estimates_of(Registry().get("biased_mf").fit_ratings(data), data)
    who, song = (
        np.array([int(key[1:]) for key in k.keys]) for k in (data.listeners, data.catalog.songs)
    )
    assert ((estimates > 3) == (who[:, np.newaxis] + song) % 2).mean() > 0.99

    scaled = data.of(
        data.catalog, data.rated._replace(ratings=data.rated.ratings * 20), data.scales
    )
    again = estimates_of(Registry().get("biased_mf").fit_ratings(scaled), scaled)
    np.testing.assert_allclose(again, estimates * 20)


def test_a_listener_who_rates_everything_alike_has_no_neighbours():
    data = ratings_of({"flat": {"a": 3, "b": 3}, "other": {"a": 1, "b": 5, "c": 5}})
    predicted = Registry().get("user_knn").fit_ratings(data).predict(np.array([0]), np.array([2]))
    assert (predicted.estimates[0], predicted.personal[0]) == (3, False)


def test_one_neighbourhood_for_all_songs_covers_more_as_it_grows():
    data = random_ratings(seed=0, each=10)
    pairs = np.indices(data.catalog.entries.shape).reshape(2, -1)
    models = (type(Registry().get("user_knn"))(among="all", neighbours=k) for k in (1, 4, 16))
    small, medium, large = (m.fit_ratings(data).predict(*pairs).personal.mean() for m in models)
    assert small <= 10 / 50 < medium < large


def test_content_recommends_a_song_that_nobody_has_used():
    data = ratings_of({"u": {"a": 5, "b": 1}}, {"jazz": "az", "pop": "by"})
    predictor = Registry().get("content").fit_ratings(data)
    lists = rank(predictor, Queries.of_playlists(data.catalog), 1)
    assert (keys_of(data.catalog, lists.songs[0]), lists.from_model.all()) == (["z"], True)
