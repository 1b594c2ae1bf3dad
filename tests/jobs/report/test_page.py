from base64 import b64decode
from pathlib import Path

import pytest
from lxml import html

import segue
from jobs.evaluation.evaluate import evaluate
from jobs.evaluation.options import EvaluationOptions
from jobs.report.styles import colour_of, markers_of
from jobs.settings import Settings
from tests.nights import night
from tests.pages import cells, page_of, words
from tests.sql import execute, insert_playlists
from tests.stock import stock
from warehouse.errors import BadInputError
from warehouse.results.reports import run_report

ATTACK = "<script>alert(1)</script>"


def headline(page):
    return page.get_element_by_id("leaderboard").findtext("h2")


def lead(page):
    return words(page.get_element_by_id("leaderboard").find_class("lead")[0])


def test_a_folder_that_does_not_exist_is_refused(sqlite):
    with pytest.raises(BadInputError, match="folder"):
        segue.connect(str(sqlite)).write_report("nowhere/report.html")


def test_the_page_names_the_leader_and_draws_what_has_been_measured(database):
    stock(database, 300, 200)
    for _ in range(2):
        night(database, "popularity,item_knn", default_model="popularity")
    evaluate(
        database,
        Settings(),
        EvaluationOptions(vary=["playlist_knn.neighbours=5,50"], growth=[0.5, 1]),
    )
    page, [test] = page_of(database), run_report(database, "differences").values

    assert f"interval from {-test.ci_high:.3f} to {-test.ci_low:.3f}" in lead(page)
    assert "served is popularity" in lead(page)
    assert [title.text for title in page.iter("h2")] == [
        "item_knn is clearly ahead",
        "Night by night",
        "Accuracy by cue count",
        "Accuracy against novelty and diversity",
        "Neighbourhood size",
        "As the data grows",
        "The lists, side by side",
    ]
    for image in page.iter("img"):
        svg = b64decode(image.get("src").partition(",")[2]).decode()
        for model in ("item_knn", "playlist_knn"):
            assert (model in image.get("alt")) == (colour_of(model) in svg)


def test_models_with_the_same_lists_are_too_close_to_call(sqlite):
    insert_playlists(sqlite, {f"p{n}": [f"{n}/{song}" for song in range(10)] for n in range(30)})
    night(sqlite, "item_knn,popularity")
    assert headline(page_of(sqlite)) == "item_knn and popularity are too close to call"


def test_an_interval_that_disagrees_with_the_verdict_is_explained(sqlite):
    night(stock(sqlite, 300, 200), "item_knn,popularity")
    assert "for this pair alone" not in lead(page_of(sqlite))
    execute(sqlite, "UPDATE comparisons SET p_holm = 0.07, verdict = 'inconclusive'")
    assert "The interval excludes 0 because it is for this pair alone" in lead(page_of(sqlite))


@pytest.mark.parametrize("is_measured", [True, False])
def test_no_winner_is_named_when_the_better_model_is_from_another_night(sqlite, is_measured):
    stock(sqlite, 300, 200)
    night(sqlite, "item_knn,popularity,bayes", default_model="popularity")
    night(sqlite, "item_knn", default_model="popularity", evaluate=is_measured)
    page = page_of(sqlite)
    assert headline(page) == "No winner: bayes and item_knn are from different nights"
    assert "in run 1, item_knn was ahead" in lead(page)
    assert "Not compared here: item_knn (newer, run 2)" in lead(page)
    trend, *others = (image.get("alt") for image in page.xpath("//*[@class='sections']//img"))
    assert "item_knn" in trend
    assert others
    assert not any("item_knn" in each for each in others)


def test_the_verdict_says_that_the_served_model_was_not_measured(sqlite):
    stock(sqlite, 300, 200)
    night(sqlite, "item_knn,popularity", default_model="item_knn")
    night(sqlite, "item_knn", default_model="item_knn", evaluate=False)
    page = page_of(sqlite)
    assert headline(page) == "No winner: popularity and item_knn are from different nights"
    assert "Only popularity has lists and figures from run 1" in lead(page)
    assert "served is item_knn, from run 2, which did not measure it" in lead(page)
    assert cells(page.get_element_by_id("leaderboard"))[0][-1] == "best of those measured"


def test_a_winner_among_one_nights_models_is_named_as_that(sqlite):
    stock(sqlite, 300, 200)
    night(sqlite, "item_knn,popularity,bayes", default_model="item_knn")
    night(sqlite, "item_knn,popularity", default_model="item_knn")
    page = page_of(sqlite)
    assert headline(page) == "Of the 2 models from run 2, item_knn is clearly ahead"
    assert "Not compared here: bayes (older, run 1)" in lead(page)
    assert cells(page.get_element_by_id("leaderboard"))[-1][-1] == "not compared (run 1)"


def test_lists_that_were_not_measured_are_said_to_be_so(sqlite):
    insert_playlists(sqlite, {"1": "ab", "2": "bc"})
    night(sqlite)
    assert "The lists for playlists have not been measured" in words(page_of(sqlite))


def test_series_in_one_chart_have_different_markers():
    series = ["mine", "nmf (A)", "nmf (B)", "blend", "yours", "taste", "nmf"]
    markers = markers_of(series)
    assert len({*markers.values()}) == len(series)
    assert markers["nmf"] == markers_of(["nmf"])["nmf"]


@pytest.mark.parametrize("model", ["blend", "item_knn"])
def test_chosen_playlists_are_shown_with_the_reasons_that_recommend_gives(database, url, model):
    stock(database, 120, 200)
    settings = {"run.evaluate": False, "run.similar": False, "blend.learn": False}
    db = segue.connect(url, settings=settings | {"run.default_model": model, "item_knn.keep": 5})
    db.run([model, "popularity"])
    # The page has the night's parameters, although its own settings lack them.
    segue.connect(url).write_report("chosen.html", playlist=[7, "3"])
    sections = html.parse("chosen.html").getroot().find_class("chosen")
    for section, key in zip(sections, "73", strict=True):
        asked = db.recommend(playlist=key, explain=True)
        for row, (rank, song, why) in zip(asked, cells(section), strict=True):
            assert (rank, song) == (str(row.rank), f"{row.title} {row.artist}")
            shown = [each for each in row.reasons if each.share >= 0.005]
            assert all(f"{each.share:.0%}" in why and each.name in why for each in shown)
        assert asked[0].reasons
        [others] = section.find_class("others")
        assert db.lists(key, model="popularity")[0].title in words(others)
    with pytest.raises(segue.NotFoundError):
        db.write_report("chosen.html", playlist="absent")


def test_without_the_nights_fit_the_reasons_say_where_they_come_from(sqlite):
    night(stock(sqlite, 60, 80), evaluate=False)
    execute(sqlite, "DELETE FROM stored_models")
    [section] = page_of(sqlite, playlist="1").find_class("chosen")
    assert "The night's fit of noisy_bayes is not stored" in words(section)
    assert "because of" in cells(section)[0][2]


def test_in_a_browser_names_are_text_and_the_page_fits_every_medium(sqlite, chromium):
    stock(sqlite, 150, 100)
    execute(
        sqlite,
        "UPDATE songs SET title = :name",
        "UPDATE playlists SET name = :name || :long",
        name=ATTACK,
        long="w" * 200,
    )
    night(sqlite, "noisy_bayes,popularity")
    page_of(sqlite, playlist="1")
    tab, events = chromium.new_page(), []
    tab.on("dialog", events.append)
    tab.on("request", lambda request: events.append(request.url))
    tab.goto(address := Path("report.html").resolve().as_uri())
    assert events == [address]
    assert ATTACK in tab.inner_text("li")
    assert tab.evaluate("[...document.images].every(image => image.naturalWidth)")

    lines = """cell => {
        const text = document.createRange();
        text.selectNodeContents(cell);
        return text.getBoundingClientRect().height / parseFloat(getComputedStyle(cell).lineHeight);
    }"""
    a4 = 718  # In pixels, within the usual margins.
    for media, width in [*(("screen", w) for w in (360, 672, 720, 768, 1024)), ("print", a4)]:
        tab.emulate_media(media=media)
        tab.set_viewport_size({"width": width, "height": 700})
        assert tab.evaluate("document.documentElement.scrollWidth") == width
        board = tab.locator("#leaderboard :is(th, td)")
        assert board.evaluate_all(f"all => Math.max(...all.map({lines}))") < 1.5

    paper = "getComputedStyle(document.body).backgroundColor"
    tab.emulate_media(media="screen", color_scheme="dark")
    assert tab.evaluate(paper) == "rgb(21, 23, 27)"
    tab.emulate_media(media="print")
    assert tab.evaluate(paper) == "rgb(255, 255, 255)"
