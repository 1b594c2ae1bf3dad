"""In a browser, the page says what `status` and the reports say, in every state of a database."""

from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

import segue
from tests.sql import execute, insert_playlists
from tests.stock import stock
from warehouse.results.runs import start_run

MODELS = ["item_knn", "popularity"]


@pytest.fixture
def db(database, url):
    return segue.connect(url, settings={"run.default_model": "item_knn", "run.similar": False})


@pytest.fixture
def look(db, chromium):
    """Open the page, compare it with `status` and the reports, and return its headline and tab."""

    def look(max_age=None):
        db.write_report("page.html", max_age=max_age)
        tab.goto(Path("page.html").resolve().as_uri())
        status, health = db.status(max_age=max_age), tab.locator("main > :first-child#health")
        assert health.locator(".problem").all_inner_texts() == [
            problem.detail for problem in status.problems
        ]
        assert (health.get_attribute("class") == "bad") == bool(status.problems)
        for fact in status.facts.where(what="served"):
            served = f"Serving {fact.name} to {fact.detail}, from run {fact.run_id}."
            assert served in health.inner_text()
        for fact in [*status.facts.where(what="served")][:1]:
            assert f"Run {fact.run_id}," in tab.inner_text("header")
        served = (
            "SELECT model, run_id, count(DISTINCT playlist_id) AS size FROM served_recommendations"
        )
        assert {
            (fact.name, fact.run_id, int(fact.detail.split()[0]))
            for fact in status.facts.where(what="served")
        } == {tuple(row.values()) for row in db.sql(f"{served} GROUP BY 1, 2")}
        board = [row.split("\t") for row in tab.locator("#leaderboard tbody tr").all_inner_texts()]
        assert [(row[0], row[1], row[-1].partition(" (")[0]) for row in board] == [
            (row.model, f"{row.ndcg:.3f}", row.standing) for row in db.report("leaderboard")
        ]
        return health.locator("h1").inner_text()

    look.tab = tab = chromium.new_page()
    yield look
    tab.close()


def later_nights(look):
    rows = look.tab.locator("#health tbody > tr:first-child").all_inner_texts()
    return [(int(row.split("\t")[0]), row.split("\t")[2]) for row in rows]


def test_the_page_follows_a_database_through_every_state(db, database, look, monkeypatch):
    assert look() == "No night has finished yet"
    assert "segue run" in look.tab.inner_text("#health")

    stock(database, 300, 200)
    db.run(MODELS)
    assert (look(), later_nights(look)) == ("All is well", [])

    db.run(["popularity"])
    assert (look(), later_nights(look)) == ("All is well", [(2, "published")])
    assert look.tab.inner_text("#leaderboard h2").startswith("Only item_knn has lists and figures")

    db.run(MODELS)
    db.rollback()
    assert look() == "The last night was rolled back"
    assert db.status().facts.where(what="rolled back")["run_id"] == [3]

    with monkeypatch.context() as patch:
        patch.setattr("jobs.models.item_knn.ItemKnn.fit", lambda *_: 1 / 0)
        with pytest.raises(segue.SegueError):
            db.run(["item_knn"])
        assert look() == "The last night failed"
        with pytest.raises(segue.ModelsFailedError):
            db.run(MODELS)
        assert look() == "The last night lost a model"
        assert "division by zero" in look.tab.inner_text("#health")

    execute(database, "DELETE FROM playlists WHERE id > 120")
    with pytest.raises(segue.RunRejectedError):
        db.run(MODELS)
    assert look() == "The last night was rejected"
    assert "db.publish(6)" in look.tab.inner_text("#health")
    setbacks = [(6, "rejected"), (5, "published"), (4, "failed"), (3, "rolled back")]
    assert later_nights(look) == [*setbacks, (2, "published")]
    trend = look.tab.get_attribute(".sections img", "alt")
    for run_id, outcome in setbacks:
        assert (f"run {run_id}: {outcome}" in trend) == (outcome != "published")

    db.publish(6)
    assert (look("26h"), later_nights(look)) == ("All is well", [])
    long_ago = f"{datetime.now(UTC) - timedelta(days=3):%F %T}"
    execute(database, f"UPDATE runs SET started_at = '{long_ago}', finished_at = '{long_ago}'")
    assert look("26h") == "The served lists are too old"
    assert look() == "The served lists are 3d old"
    assert look("4d") == "All is well"


def test_the_page_says_what_each_arm_is_really_served(db, database, look, caplog):
    stock(database, 120, 100)
    db.run(["item_knn"], evaluate=False)
    db.run(MODELS, evaluate=False)
    db.experiments.create("trial", MODELS)
    insert_playlists(database, {"new": "ab"})
    assert look() == "All is well"
    served = look.tab.inner_text("#health")
    assert "(arm A of the A/B test trial; 1 with popular songs until a refresh)" in served
    assert "(arm B of the A/B test trial)" in served

    db.block(db.lists(playlist="new")[0].song_key)
    db.refresh()
    assert look() == "All is well"
    assert "popular songs" not in look.tab.inner_text("#health")

    db.rollback()
    assert "Arm B of the A/B test trial does not get popularity" in caplog.text
    assert look() == "An arm of an A/B test is not served"
    assert "Serving popularity" not in look.tab.inner_text("#health")

    db.publish(2)
    db.run(["item_knn"], evaluate=False)
    assert look() == "All is well"
    long_ago = f"{datetime.now(UTC) - timedelta(days=10):%F %T}"
    execute(
        database,
        f"UPDATE runs SET started_at = '{long_ago}', finished_at = '{long_ago}' WHERE id = 2",
    )
    assert look() == "An arm of an A/B test has old lists"
    db.experiments.stop("trial")
    assert look() == "All is well"


def test_the_verdict_names_the_models_that_an_ab_test_serves(db, database, look):
    stock(database, 300, 400)
    db.run(MODELS)
    db.experiments.create("trial", MODELS)
    look()
    assert "are served are item_knn and popularity." in look.tab.inner_text("#leaderboard")


@pytest.mark.parametrize(
    ("usual", "hours", "problems"), [(0, 1, []), (0, 5, ["night_hung"]), (2, 5, [])]
)
def test_a_night_hangs_if_it_takes_hours_and_far_longer_than_usual(
    db, database, usual, hours, problems
):
    def begin(run_id, hours):
        start = f"{datetime.now(UTC) - timedelta(hours=hours):%F %T}"
        execute(database, f"UPDATE runs SET started_at = '{start}' WHERE id = {run_id}")

    insert_playlists(database, {"one": "abc", "two": "ab"})
    begin(db.run(["item_knn"], evaluate=False).id, usual)
    with start_run(database, "nightly", {}, seed=0) as run:
        begin(run.id, hours)
        assert db.status().problems["name"] == problems
