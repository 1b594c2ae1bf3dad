"""Who gets a place and which condition, and what everyone else is told to do."""

from collections import Counter

import pytest
from lxml import html

from jobs.studies.site.web import create_app
from tests.sql import column, execute, rows
from tests.studies import filled_form, make_study, take_part
from warehouse.studies.participants import forget, unlock
from warehouse.studies.store import delete_study

BRIEF = {"pretest": {"per_genre": 0}, "attention_checks": [], "trials": 1, "analysis": {"grid": {}}}


def begin(app, who, pages=1):
    client = app.test_client()
    take_part(client, f"/?participant={who}", {}, pages)
    return client


def finish(app, *people):
    for who in people:
        begin(app, who, pages=100)


def drop_out(database, who):
    execute(database, "UPDATE participants SET started_at = '2024-01-01' WHERE key = :key", key=who)


def words(response):
    return " ".join(html.fromstring(response.text).find(".//main").text_content().split())


def finished_by_condition(database):
    query = "SELECT condition FROM participants WHERE finished_at IS NOT NULL"
    return Counter(column(database, query))


def test_a_dropouts_condition_is_refilled_and_the_groups_even_out_if_they_return(database):
    """With this seed, the first and the fourth turn have different conditions."""
    study = make_study(database, subjects="between", cues=[1, 2, 3], seed=1, **BRIEF)
    app = create_app(database, study)
    gone = begin(app, "gone")
    finish(app, "a", "b")
    drop_out(database, "gone")
    finish(app, "replacement")
    conditions = dict(rows(database, "SELECT key, condition FROM participants"))
    assert conditions["replacement"] == conditions["gone"]

    take_part(gone, "/?participant=gone", {})
    for round_ in (2, 3):
        while finished_by_condition(database).total() < 3 * round_:
            finish(app, f"p{finished_by_condition(database).total()}")
        assert finished_by_condition(database) == dict.fromkeys("123", round_)


def test_within_subjects_the_order_of_a_dropout_or_an_erased_person_is_refilled(database):
    study = make_study(database, cues=[1, 2, 3, 4], **BRIEF)
    app = create_app(database, study)
    for who in ("gone", "erased", "busy"):
        begin(app, who)
    drop_out(database, "gone")
    forget(database, study.record, "erased")
    finish(app, "a", "b", "c")
    query = "SELECT DISTINCT key, cues FROM choices JOIN participants p ON p.id = participant_id"
    assert sorted(rows(database, query)) == [("a", 1), ("b", 2), ("c", 4)]


def test_the_server_follows_a_study_that_is_deleted_and_made_again(database):
    old = make_study(database, texts={"title": "Old"}, **BRIEF)
    app = create_app(database, old)
    working, reading, link = begin(app, "w"), app.test_client(), "/?participant=w"
    trial, consent = (filled_form(page.text, {}) for page in (working.get(link), reading.get("/")))

    delete_study(database, old.record, force=True)
    for response in (working.get(link), working.post(link, data=trial)):
        assert (response.status_code, "has closed" in response.text) == (404, True)

    make_study(database, "rating", empty=False, texts={"title": "New"}, **BRIEF)
    for client, address, form in [(working, link, trial), (reading, "/", consent)]:
        page = words(client.post(address, data=form, follow_redirects=True))
        assert (page[:3], "I agree" in page) == ("New", True)
    assert rows(database, "SELECT * FROM participants") == []
    assert "completion code" in take_part(working, link, {})[-1]
    assert rows(database, "SELECT count(*) FROM study_ratings") == [(2 * 10,)]


@pytest.mark.parametrize(
    ("parameter", "advice"),
    [
        ("PROLIFIC_PID", "return your submission on Prolific"),
        ("workerId", "return the task on Mechanical Turk"),
        ("participant", "tell the researcher"),
    ],
)
def test_a_full_study_says_whether_to_wait_and_how_to_leave(sqlite, parameter, advice):
    app = create_app(sqlite, make_study(sqlite, max_participants=1, **BRIEF))
    busy, link = begin(app, "busy"), f"/?{parameter}=late"
    waiting = words(app.test_client().get(link))
    take_part(busy, "/?participant=busy", {})
    final = words(app.test_client().get(link))
    assert (advice in waiting, "Try again" in waiting) == (True, True)
    assert (advice in final, "try again" in final.lower()) == (True, False)


def test_another_browser_is_told_whom_to_ask_for_what(sqlite):
    study = make_study(sqlite, texts={"contact": "Write to <b>Ada</b>."}, **BRIEF)
    app = create_app(sqlite, study)
    begin(app, "abc123")
    other = app.test_client()
    refusal = other.get("/?participant=abc123")
    assert "unlock the ID abc123" in words(refusal)
    assert "Write to <b>Ada</b>." in words(refusal)
    unlock(sqlite, study.record, "abc123")
    [again] = html.fromstring(refusal.text).xpath("//a/@href")
    assert "completion code" in take_part(other, f"/{again}", {})[-1]

    execute(sqlite, "UPDATE participants SET imported = true")
    imported = words(other.get("/?participant=abc123"))
    assert ("already has answers" in imported, "unlock" in imported) == (True, False)


def test_a_page_with_no_answer_is_stored_only_once_that_is_confirmed(database):
    survey = [{"key": "why", "text": "Why?"}]
    client = begin(create_app(database, make_study(database, survey=survey, **BRIEF)), "w")
    link = "/?participant=w"
    page = client.get(link)
    for answered in (0, 1):
        assert "unanswered?" not in page.text
        form = {k: v for k, v in filled_form(page.text, {}).items() if not k.startswith("item")}
        asking = client.post(link, data=form | {"item0": " "}, follow_redirects=True)
        assert "unanswered?" in asking.text
        assert rows(database, "SELECT count(answered_at) FROM steps") == [(answered,)]
        page = client.post(asking.request.url, data=form | {"skip": "1"}, follow_redirects=True)
    assert "completion code" in page.text
    assert [bool(each) for each in column(database, "SELECT chosen FROM choices")] == [False] * 21
