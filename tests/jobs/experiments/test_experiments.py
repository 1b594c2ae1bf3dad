from collections import Counter

import numpy as np
import pytest

from jobs.experiments.experiments import ExperimentDesign, analyse_experiment, create_experiment
from jobs.models.registry import Registry
from tests.nights import night
from tests.sql import column, execute, insert_playlists, rows
from warehouse.errors import BadInputError
from warehouse.experiments import stop_experiment
from warehouse.results.reports import run_report

MODELS = "item_knn,popularity"


@pytest.fixture
def served(database, once):

    def fill():
        insert_playlists(database, {"first": "abc", "second": "cde"})
        execute(
            database,
            """
            INSERT INTO playlists (key)
            WITH RECURSIVE t (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM t WHERE n < 998)
            SELECT 'p' || n FROM t
            """,
        )
        night(database, f"noisy_bayes,{MODELS}", top=1)

    once(database, fill)
    return database


def create(database, name="test", models=MODELS, **options):
    create_experiment(database, ExperimentDesign(name=name, models=models, **options), Registry())
    query = "SELECT key, model FROM experiment_assignments WHERE experiment = :name ORDER BY 1"
    return dict(rows(database, query, name=name))


def models_served(database):
    return dict(rows(database, "SELECT playlist_key, model FROM served_recommendations"))


def log(database, events):
    insert = """
        INSERT INTO events (event_id, playlist_id, kind, value)
        SELECT column1, p.id, column3, CAST(column4 AS REAL) FROM (VALUES {}) v
        JOIN playlists p ON p.key = column2
    """
    execute(database, insert.format(", ".join(map(repr, events))))


def test_each_playlist_is_served_its_arm_and_the_rest_the_default(served):
    first = create(served, "first", weights="80/20", share="50%")
    second = create(served, "second", share="30%")
    assert not first.keys() & second.keys()
    assert (len(first), len(second)) == pytest.approx((500, 300), abs=50)
    assert Counter(first.values())["popularity"] == pytest.approx(100, abs=30)
    default = dict.fromkeys(column(served, "SELECT key FROM playlists"), "noisy_bayes")
    assert models_served(served) == default | first | second
    with pytest.raises(BadInputError, match=r"leave 20\.0% of the playlists free"):
        create(served, "third")
    stop_experiment(served, "first")
    assert models_served(served) == default | second


def test_arms_depend_on_the_salt_alone_and_new_playlists_get_one_at_night(served):
    first = create(served, "first", salt="pepper")
    stop_experiment(served, "first")
    assert create(served, "other") != first
    stop_experiment(served, "other")
    assert create(served, "again", salt="pepper") == first
    insert_playlists(served, {"new": "ab"})
    assert models_served(served)["new"] == "noisy_bayes"
    night(served, MODELS, top=1)
    after = models_served(served)
    assert after.pop("new") in MODELS
    assert after == first


def test_a_planted_lift_is_recovered_and_a_repeat_counts_once(served):
    arms, random = create(served), np.random.default_rng(0)
    clicks = {key: random.poisson(3 if model == "popularity" else 2) for key, model in arms.items()}
    events = [
        (f"{key}/{n}", key, "click", 0) for key, count in clicks.items() for n in range(count)
    ]
    log(served, events + events[:500])
    analyse_experiment(served, "test", 0.05)
    query = "SELECT n, mean, ci_low, ci_high, verdict FROM experiment_results WHERE is_primary"
    control, (n, mean, low, high, verdict) = rows(served, query)
    own = [clicks[key] for key, model in arms.items() if model == "popularity"]
    assert (control[0] + n, mean, verdict) == (1000, pytest.approx(np.mean(own)), "better")
    assert 0.25 < low < 0.5 < high < 0.75

    arm = run_report(served, "experiments").values[1]
    assert (arm.role, arm.model, arm.ci_low, arm.ci_high) == ("primary", "popularity", low, high)


def test_an_arm_that_loses_its_exposures_gets_no_verdict(served):
    seen = [k for at, (k, m) in enumerate(create(served).items()) if m == "item_knn" or at % 2]
    log(served, [(key + kind, key, kind, 0) for key in seen for kind in ("exposure", "click")])
    analyse_experiment(served, "test", 0.05)
    query = "SELECT DISTINCT verdict, reason FROM experiment_results"
    assert rows(served, query) == [(None, "the split is not as planned")]


def test_listeners_are_served_their_arms_too(database):
    insert_playlists(database, {"songs": "abcdef"})
    execute(
        database,
        *(f"INSERT INTO listeners (key) VALUES ('l{n}')" for n in range(30)),
        """
        INSERT INTO ratings (listener_id, song_id, rating)
        SELECT l.id, s.id, 1 + l.id * s.id % 5 FROM listeners l, songs s WHERE (l.id + s.id) % 3 > 0
        """,
    )
    night(database, "biased_mf,biases,user_knn")
    arms = create(database, models="biases,user_knn", share=0.5)
    execute(database, "INSERT INTO listeners (key) VALUES ('newcomer')")
    query = "SELECT listener_key, model FROM served_listener_recommendations WHERE rank = 1"
    default = dict.fromkeys(column(database, "SELECT key FROM listeners"), "biased_mf")
    assert set(arms.values()) == {"biases", "user_knn"}
    assert dict(rows(database, query)) == default | arms
    with pytest.raises(BadInputError, match=r"db\.run\(models=.*nmf"):
        create(database, "unpublished", models="nmf,nmf")
