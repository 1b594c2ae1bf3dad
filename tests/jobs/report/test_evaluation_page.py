"""The named reports, the page and the figures of one evaluation or tuning."""

from base64 import b64decode
from pathlib import Path

import pytest
from lxml import etree

import segue as api
from tests.pages import cells, page_of, words
from tests.sql import execute
from tests.stock import rate_played_songs, stock
from warehouse.results.reports import reports_of_a_run

KEEP = {"item_knn.keep": [2, 50]}


def headings(page):
    return [words(each) for each in page.iter("h2")]


@pytest.fixture
def db(sqlite):
    return api.connect(str(stock(sqlite, 300, 400)))


def test_the_reports_show_each_candidate_of_a_run_once(database, url):
    rate_played_songs(stock(database, 300, 400, listeners=40))
    db = api.connect(url)
    claim = "bayes beats popularity on ndcg"
    options = {"protocol": "kfold", "folds": 2}
    models = ["popularity", "bayes", "item_knn"]
    result = db.evaluate("playlists", models, vary=KEEP, hypotheses=claim, **options)
    rated = db.evaluate("ratings", ["biases", "user_knn"], **options)

    board = db.report("leaderboard", run=result.id)
    ndcg = {row.model: row["ndcg@20"] for row in result.summary[0]}
    assert dict(board.select("model", "ndcg").tuples) == ndcg
    assert board["model"] == sorted(ndcg, key=ndcg.get, reverse=True)
    assert {"item_knn keep=2", "item_knn keep=50"} < {*ndcg}
    assert (board[0].standing, board.where(model="popularity")[0].standing) == ("first", "behind")
    assert dict(db.report("tradeoffs", run=result.id).select("model", "ndcg").tuples) == ndcg
    overall = db.report("accuracy_by_segment", run=result.id).where(segment="all")
    assert overall["value"] == board["ndcg"]
    assert len(db.report("differences", run=result.id)) == 6
    assert len(db.report("accuracy_by_cues", run=result.id)) == 6 * 4

    rmse = {row.model: row.rmse for row in rated.summary[0]}
    assert (
        dict(db.report("rating_leaderboard", run=rated.id).select("model", "rmse").tuples) == rmse
    )
    assert len(db.report("listener_leaderboard", run=rated.id)) == 2
    assert "'leaderboard'" in db.report("rating_leaderboard", run=result.id).notes[0]
    for name in reports_of_a_run():
        assert not db.report(name)
        for run in (result.id, rated.id):
            assert db.sql(db.report_sql(name, run=run)) == db.report(name, run=run)


def test_the_command_offers_a_page_that_fits_a_phone(segue, sqlite, chromium):
    execute(stock(sqlite, 300, 400), "UPDATE playlists SET source = '<i>mine</i>'")
    flags = ["--models", "item_knn,popularity", "--source", "<i>mine</i>", "--growth", "0.5,1"]
    flags += ["--protocol", "completion", "--hypothesis", "item_knn beats popularity on ndcg"]
    offer = segue("evaluate", "playlists", *flags).err.split("`")[-2]
    assert segue(*offer.split()[1:]).code == 0

    page = chromium.new_page(viewport={"width": 360, "height": 700})
    page.goto(Path("run-1.html").resolve().as_uri())
    assert page.locator("h2").all_inner_texts()[:5] == [
        "Hypotheses",
        "item_knn is clearly ahead",
        "Accuracy by cue count",
        "Accuracy against novelty and diversity",
        "As the data grows",
    ]
    assert "supported" in page.inner_text("#hypotheses")
    assert "<i>mine</i>" in page.inner_text("#settings")
    assert page.evaluate("[...document.images].map(each => each.naturalWidth > 0)") == [True] * 6
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    page.close()


def test_runs_on_listeners_and_ratings_have_their_boards(sqlite):
    db = api.connect(str(rate_played_songs(stock(sqlite, 120, 100, listeners=40))))
    both = ["listener_leaderboard", "rating_leaderboard"]
    for run, boards in [
        (db.evaluate("listeners", "listener_popularity", growth=[0.5, 1]), both[:1]),
        (db.evaluate("ratings", ["biases", "user_knn"], protocol="one_plus_random"), both[:1]),
        (db.tune("ratings", vary={"user_knn.neighbours": [2, 5, 20]}), both),
    ]:
        page = page_of(sqlite, run=run.id)
        assert [each.get("id") for each in page.find_class("verdict")] == boards
        assert "not compared" not in words(page)
        assert ("NDCG in run 1" in words(page)) == (run.id == 1)


def test_a_tuning_tests_its_best_candidate_against_the_rest(db, sqlite):
    tuning = db.tune("playlists", vary={"item_knn.keep": [*range(1, 14)]})
    [winner] = tuning.summary.where(metric="ndcg")
    board = db.report("leaderboard", run=tuning.id)
    assert board[0].model == winner.winner
    assert "not compared" not in board["standing"]
    tests = db.sql("SELECT * FROM model_comparisons WHERE p_value > 0 ORDER BY p_value")
    untestable = 12 - len(tests)
    assert tests[0].p_holm == pytest.approx(tests[0].p_value * (13 * 12 / 2 - untestable))
    scores = db.sql("SELECT avg(ndcg) FROM test_scores")
    assert scores.tuples == [(pytest.approx(winner.value),)]

    page = page_of(sqlite, run=tuning.id)
    section = page.get_element_by_id("leaderboard")
    assert [row[0] for row in cells(section)] == board["model"]
    assert section.find(".//img").get("alt").endswith(f"for {winner.winner}")
    assert "Neighbourhood size" in headings(page)

    execute(sqlite, "DELETE FROM comparisons")
    assert "but was not tested against" in headings(page_of(sqlite, run=tuning.id))[0]


def test_the_papers_protocol_has_its_figures_and_no_winner(db, sqlite):
    result = db.evaluate("playlists", "bayes", protocol="paper")
    page = page_of(sqlite, run=result.id)
    assert [each[:8] for each in headings(page)[:2]] == ["Figure 2", "Figure 3"]
    assert not page.find_class("verdict")
    assert "do not measure accuracy" in words(page)
    assert db.report("evaluations").where(metric="f1")["model"] == ["bayes", "popularity"]
    captions = [words(each) for each in page.iter("figcaption")]
    assert captions == ["A. Against the playlist", "bayes", "popularity"]
    assert b"out_of_genre" in b64decode(page.findall(".//img")[1].get("src").partition(",")[2])
    f1 = db.sql("SELECT avg(f1) FROM test_scores WHERE model = 'bayes'")
    assert f1.tuples == [(pytest.approx(result.summary[0][0].f1),)]

    two, three = db.write_figures("figures", run=result.id, figure_format="svg")
    assert (two.name, three.name) == ("run-1-figure-2.svg", "run-1-figure-3.svg")
    assert {"bayes", "popularity", "F1"} < {*etree.parse(two).getroot().itertext()}
    assert "do not measure accuracy" in " ".join(
        " ".join(etree.parse(two).getroot().itertext()).split()
    )
    for path in db.write_figures("figures", run=result.id, figure_format="pdf"):
        assert path.read_bytes().startswith(b"%PDF")


def test_what_cannot_be_shown_is_refused(segue, db, sqlite):
    db.evaluate("playlists", "popularity")
    db.run("popularity", evaluate=False)
    execute(sqlite, "UPDATE runs SET status = 'failed', error = 'No room.' WHERE id = 1")
    for arguments, problem in {
        "top_songs --run 1": "does not take --run",
        "top_songs --run 1 --sql": "does not take --run",
        "leaderboard --run 99999999999999999999": "There is no run",
        "leaderboard --run 1": "Run 1 failed",
        "--html page.html --run 1": "Run 1 failed",
        "--html page.html --run 2": "Run 2 is a night",
        "--html page.html --run 1 --playlist 1": "cannot go with",
        "--run 1": "--run needs",
        "--figures out": "--figures needs --run",
    }.items():
        result = segue("report", *arguments.split())
        assert (result.code, problem in result.err) == (2, True), arguments
    assert not Path("page.html").exists()
    with pytest.raises(api.BadInputError, match="whole number"):
        db.report_sql("leaderboard", run="1 OR 1")
    with pytest.raises(api.BadInputError, match="png, svg, pdf"):
        db.write_figures("out", run=1, figure_format="gif")
