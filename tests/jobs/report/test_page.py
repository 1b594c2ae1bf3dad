from base64 import b64decode
from pathlib import Path

import pytest
from lxml import html

from jobs.config import Config
from jobs.evaluate import evaluate
from jobs.planning.plan import Plan
from jobs.report.charts import colour_of
from jobs.report.page import write_page
from tests.nights import night
from tests.sql import execute, insert_playlists
from tests.stock import stock
from warehouse.errors import BadInputError
from warehouse.results.reports import run_report

ATTACK = "<script>alert(1)</script>"


def page_of(database):
    write_page(database, Path("report.html"))
    return html.parse("report.html").getroot()


def test_an_empty_database_gets_a_page_that_says_what_to_do(database):
    assert "segue run" in page_of(database).text_content()


def test_a_folder_that_does_not_exist_is_refused(sqlite):
    with pytest.raises(BadInputError, match="folder"):
        write_page(sqlite, Path("nowhere/report.html"))


def test_the_page_opens_with_the_leader_and_draws_what_has_been_measured(database):
    stock(database, 300, 200)
    for _ in range(2):
        night(database, "popularity,item_knn", default_model="popularity")
    evaluate(database, Config(), Plan(vary=["playlist_knn.neighbours=5,50"], growth=[0.5, 1]))
    page, [test] = page_of(database), run_report(database, "differences").values

    assert page.findtext(".//h1") == "item_knn is clearly ahead"
    lead = page.find_class("lead")[0].text
    assert f"interval from {-test.ci_high:.3f} to {-test.ci_low:.3f}" in lead
    assert "served is popularity" in lead
    assert [title.text for title in page.iter("h2")] == [
        "Accuracy by cue count",
        "Accuracy against novelty and diversity",
        "Night by night",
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
    assert page_of(sqlite).findtext(".//h1") == "item_knn and popularity are too close to call"


def test_in_a_browser_names_are_text_and_the_page_fits_a_phone_without_a_network(sqlite, chromium):
    stock(sqlite, 150, 100)
    execute(
        sqlite,
        "UPDATE songs SET title = :name",
        "UPDATE playlists SET name = :name || :long",
        name=ATTACK,
        long="w" * 200,
    )
    night(sqlite, "noisy_bayes,popularity")
    page_of(sqlite)
    tab, events = chromium.new_page(viewport={"width": 360, "height": 700}), []
    tab.on("dialog", events.append)
    tab.on("request", lambda request: events.append(request.url))
    tab.goto(address := Path("report.html").resolve().as_uri())
    assert events == [address]
    assert ATTACK in tab.inner_text("li")
    assert tab.evaluate("[...document.images].every(image => image.naturalWidth)")
    assert tab.evaluate("document.documentElement.scrollWidth") == 360
