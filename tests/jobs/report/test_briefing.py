"""In a browser, the page says what `status` and the reports say, in every state of a database."""

from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

import segue
from tests.sql import execute
from tests.stock import stock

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
            assert f"Run {fact.run_id}," in tab.inner_text("header")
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
    assert look.tab.inner_text("#leaderboard h2") == "item_knn alone was measured in run 1"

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
