import numpy as np
import pytest

from jobs.evaluation.attacks import attack
from jobs.evaluation.metrics import segments
from jobs.evaluation.metrics.estimates import Key, estimate
from jobs.evaluation.splits.playlists import split_for_completion
from jobs.evaluation.splits.protocols import Protocol
from jobs.evaluation.splits.ratings import split_ratings, withhold
from jobs.models.content import Content
from jobs.models.noisy_bayes import NoisyBayes
from jobs.models.ratings.biased_mf import BiasedMf
from jobs.models.ratings.biases import Biases
from tests.catalogs import random_catalog, random_ratings, ratings_of

RATINGS = random_ratings(seed=0)


def folds(name, ratings=RATINGS, **options):
    return list(split_ratings(ratings, Protocol(name=name, **options), None, 100))


def named(ratings, rated):
    keys = ratings.listeners.keys[rated.listeners], ratings.catalog.songs.keys[rated.songs]
    return set(zip(*keys, rated.ratings, strict=True))


def value(findings, *key):
    return estimate(Key(*key), findings[Key(*key)]).value


@pytest.mark.parametrize(
    "name", ["holdout", "repeated_holdout", "kfold", "time", "one_plus_random"]
)
def test_every_rating_is_on_exactly_one_side(name):
    for fold in folds(name):
        seen, withheld = (named(fold.training, part) for part in (fold.training.rated, fold.test))
        assert seen ^ withheld == named(RATINGS, RATINGS.rated)
        assert withheld
        assert (np.diff(fold.catalog.popularity) <= 0).all()


def test_shares_folds_and_seeds():
    assert len(folds("holdout", test_share=0.3)[0].test.ratings) == 450
    tests = [named(fold.training, fold.test) for fold in folds("kfold")]
    assert [len(test) for test in tests] == [300] * 5
    assert len(set.union(*tests)) == 1500
    assert len({frozenset(named(f.training, f.test)) for f in folds("repeated_holdout")}) == 5


def test_a_time_split_has_no_future_in_training():
    [fold] = folds("time")
    assert fold.training.rated.times.max() < fold.test.times.min()


def test_a_given_test_may_hold_ratings_listeners_and_songs_that_are_not_stored():
    ratings = ratings_of({"u": {"a": 5, "b": 1}, "v": {"a": 3}})
    given = [("u", "a", 5), ("v", "b", 2), ("new", "a", 4), ("v", "z", 2)]
    split = withhold(ratings, given, None, 10)
    assert named(split.training, split.training.rated) == {("u", "b", 1), ("v", "a", 3)}
    assert named(split.training, split.test) == set(given)
    findings = split.measure(split.fit(Biases(passes=1, song_damping=1e9, listener_damping=1e9)), 5)
    assert value(findings, "mae", None, "prediction") == pytest.approx((3 + 0 + 2 + 0) / 4)
    assert value(findings, "prediction_coverage", None, "prediction") == 0.5
    assert value(findings, "coverage_with_fallback", None, "prediction") == 1


def test_one_plus_random_withholds_top_ratings_and_draws_lots_among_equals():
    [fold] = folds("one_plus_random", test_share=0.5)
    assert set(fold.test.ratings) == {5}
    knowing, blind = (
        value(fold.measure(fold.fit(model), 13), "hit_rate", 13, "prediction")
        for model in (BiasedMf(regularisation=2), Content(artist_weight=1))
    )
    assert knowing > 0.8
    assert blind == pytest.approx(13 / 26, abs=0.1)


def test_sheep_are_told_by_their_agreement_with_everyone_else():
    usual = dict(zip("abcdef", [1, 2, 3, 3, 4, 5], strict=True))
    odd = {"black": {s: 6 - r for s, r in usual.items()}, "grey": dict.fromkeys(usual, 3)}
    ratings = ratings_of({f"u{n}": usual for n in range(9)} | odd)
    kinds = {
        s: [*ratings.listeners.keys[m]]
        for s, m in segments.of_listeners(ratings.catalog, ratings.rated.ratings).items()
    }
    assert (kinds["listeners=black_sheep"], kinds["listeners=grey_sheep"]) == (["black"], ["grey"])


@pytest.mark.parametrize(
    ("split", "model"),
    [
        (folds("holdout")[0], Biases()),
        (split_for_completion(random_catalog(seed=0), 10, 0), NoisyBayes()),
    ],
)
def test_an_attack_lifts_its_target_and_leaves_the_data_alone(split, model):
    before = split.catalog.fingerprint()
    findings = attack(split, model, [split.catalog.songs.ids[45]], 0.5, 5, 0)
    unharmed = value(findings, "target_hit_rate", 5, split.unit, "attack=none")
    for kind in ("attack=random", "attack=average", "attack=bandwagon"):
        assert value(findings, "prediction_shift", None, split.unit, kind) > 0
        assert value(findings, "target_hit_rate", 5, split.unit, kind) > unharmed
    assert split.catalog.fingerprint() == before
