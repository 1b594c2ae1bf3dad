from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest

from jobs.studies.analysis.analyse import analyse
from jobs.studies.attendance import list_studies
from jobs.studies.exports import bonuses, export
from jobs.studies.site.web import MAX_REQUEST_BYTES, create_app
from tests.nights import night
from tests.sql import column, execute, rows
from tests.studies import filled_form, make_study, right_answers, take_part
from warehouse.studies.participants import forget, unlock

LINK = "/?PROLIFIC_PID=abc123&SESSION_ID=s1"
NO_PRETEST = {"pretest": {"per_genre": 0}, "attention_checks": []}


def site(database, task="completion", **choices):
    study = make_study(database, task, **choices)
    return study, create_app(database, study)


def test_a_participant_is_paid_under_their_id_exported_under_another_and_forgotten(database):
    study, app = site(database, bonus={"rule": "paper", "per_correct": 1})
    last = take_part(app.test_client(), LINK, right_answers(study))[-1]
    [(paid, bonus, assignment, code, excluded)] = bonuses(database, study.record).values
    right = column(
        database, "SELECT trial FROM study_choices WHERE chosen AND level = 'in_playlist'"
    )
    assert (paid, bonus, assignment, excluded) == ("abc123", f"{len(right) / 100:.2f}", "s1", None)
    assert code in last
    assert len(export(database, study.record, "responses").values) == 3 * 21
    for part in ("responses", "pages"):
        assert "abc123" not in repr(export(database, study.record, part))

    analyse(database, "pilot")
    forget(database, study.record, "abc123")
    for table in ("participants", "steps", "answers", "choices", "study_results"):
        assert rows(database, f"SELECT * FROM {table}") == []


@pytest.mark.parametrize("task", ["completion", "rating"])
def test_pages_give_away_no_answer_and_no_model(sqlite, task):
    study, app = site(sqlite, task)
    seen = "".join(take_part(app.test_client(), LINK, right_answers(study)))
    for secret in ("bayes", "item_knn", "in_playlist", "in_genre", "out_of_genre"):
        assert secret not in seen
    if task == "completion":
        places = column(sqlite, "SELECT position FROM study_choices WHERE level = 'in_playlist'")
        assert len(set(places)) > 7


def test_a_song_that_two_models_list_is_rated_once_and_counts_for_both(sqlite):
    _, app = site(sqlite, "rating", **NO_PRETEST)
    seen = take_part(app.test_client(), LINK, {})
    shown = rows(sqlite, "SELECT DISTINCT trial, song_key FROM study_ratings")
    assert "".join(seen).count("<fieldset") == len(shown) < 3 * 20
    assert rows(sqlite, "SELECT count(*), min(rating) FROM study_ratings") == [(3 * 20, 7)]


def test_between_subjects_each_participant_rates_one_model(sqlite):
    _, app = site(sqlite, "rating", subjects="between", **NO_PRETEST)
    for who in "abcd":
        take_part(app.test_client(), f"/?workerId={who}", {})
    pairs = rows(sqlite, "SELECT DISTINCT participant, model FROM study_ratings")
    assert sorted(model for _, model in pairs) == ["bayes", "bayes", "item_knn", "item_knn"]


def test_the_pretest_decides_the_genres_and_whoever_fails_all_is_counted(sqlite):
    study, app = site(sqlite)
    genre = study.design.pretest.questions[-1].genre
    known = {q.text: q.answer for q in study.design.pretest.questions if q.genre == genre}
    take_part(app.test_client(), "/?participant=fan", known)
    assert "ends here" in take_part(app.test_client(), "/?participant=stranger", {})[-1]
    trials = column(sqlite, "SELECT trial FROM study_choices")
    assert {study.trials[int(trial)].genre for trial in trials} == {genre}
    counts = {
        r.segment: r.value for r in analyse(sqlite, "pilot").values if r.statistic == "excluded"
    }
    assert counts == {"all": 2, "failed the pretest": 1, "failed attention checks": 1}


def test_a_reload_resumes_and_a_double_submit_counts_once(database):
    _, app = site(database, **NO_PRETEST)
    client = app.test_client()
    page = take_part(client, LINK, {}, pages=1)[-1]
    assert client.get(LINK).text == page
    form = filled_form(page, {}) | {"clicks": "5"}
    with ThreadPoolExecutor(4) as pool:
        codes = pool.map(lambda _: client.post(LINK, data=form).status_code, range(4))
    assert set(codes) == {303}
    assert rows(database, "SELECT count(*) FROM study_choices") == [(21,)]
    assert rows(database, "SELECT clicks FROM study_pages WHERE seconds > 0") == [(5,)]


def test_another_browser_can_neither_see_nor_answer_until_the_researcher_unlocks(sqlite):
    study, app = site(sqlite, **NO_PRETEST)
    page, other = take_part(app.test_client(), LINK, {}, pages=1)[-1], app.test_client()
    token = {"csrf": filled_form(other.get("/").text, {})["csrf"]}
    assert other.get(LINK).status_code == 403
    assert other.post(LINK, data=filled_form(page, {})).status_code == 400
    assert other.post(LINK, data=filled_form(page, {}) | token).status_code == 403
    assert rows(sqlite, "SELECT * FROM choices") == []
    unlock(sqlite, study.record, "abc123")
    assert "completion code" in take_part(other, LINK, {})[-1]


def test_bad_requests_are_refused_and_store_nothing(sqlite):
    _, app = site(sqlite, "rating", max_participants=1, **NO_PRETEST)
    client = app.test_client()
    form = filled_form(take_part(client, LINK, {}, pages=1)[-1], {})
    for change, status in [
        ({"csrf": ""}, 400),
        ({"item0": "7"}, 422),
        ({"item0": ""}, 422),
        ({"more": "x" * MAX_REQUEST_BYTES}, 413),
    ]:
        assert client.post(LINK, data=form | change).status_code == status
    assert client.get("/?participant=a%00b").status_code == 400
    assert "full" in app.test_client().get("/?participant=late").text
    assert rows(sqlite, "SELECT * FROM judgements") == []


def test_names_and_typed_answers_stay_text(sqlite):
    make_study(sqlite, name="first")
    execute(sqlite, "UPDATE songs SET title = '<script>' || key || '</script>'")
    survey = [{"key": "why", "text": "Why?", "required": True}]
    _, app = site(sqlite, empty=False, survey=survey, **NO_PRETEST)
    seen = "".join(take_part(app.test_client(), LINK, {"Why?": "'); --"}))
    assert ("&lt;script&gt;" in seen, "<script>" in seen) == (True, False)
    assert column(sqlite, "SELECT answer FROM study_pages WHERE question = 'why'") == ["'); --"]


def test_fifty_participants_at_once_during_a_night_lose_no_response(database, serve):
    make_study(database, trials=2, **NO_PRETEST)
    address = serve(database)

    def participate(number):
        with httpx.Client(base_url=address, timeout=120, trust_env=False, verify=False) as client:
            return take_part(client, f"/?participant={number}", {})[-1]

    with ThreadPoolExecutor(50) as pool:
        ends = pool.map(participate, range(50))
        night(database, evaluate=False)
    assert all("completion code" in end for end in ends)
    query = "SELECT count(*), count(CASE WHEN chosen THEN 1 END) FROM study_choices"
    assert rows(database, query) == [(50 * 2 * 21, 50 * 2 * 3)]
    assert sorted(column(database, "SELECT ordinal FROM participants")) == list(range(50))


def test_a_link_without_an_id_leads_on_and_enrols_no_browser_twice(sqlite):
    _, app = site(sqlite, **NO_PRETEST)
    for link in ("/", LINK):
        client = app.test_client()
        last = take_part(client, link, {})[-1]
        assert "completion code" in last
        assert client.get("/").text == last
        client.post("/", data={"agree": "on"} | filled_form(client.get("/?participant=x").text, {}))
    assert rows(sqlite, "SELECT count(*) FROM participants") == [(2,)]


def test_a_page_of_one_participant_cannot_answer_for_another_in_the_same_browser(sqlite):
    _, app = site(sqlite, **NO_PRETEST)
    client = app.test_client()
    first, _ = (take_part(client, link, {}, pages=1)[-1] for link in ("/", LINK))
    client.post(LINK, data=filled_form(first, {}))
    assert rows(sqlite, "SELECT * FROM choices") == []


def test_a_dropouts_place_is_freed_and_the_three_groups_are_counted_apart(database):
    study, app = site(database, max_participants=3, pretest={"per_genre": 0})
    clients = {name: app.test_client() for name in ("careless", "gone", "busy", "late")}
    for name, pages in [("careless", 100), ("gone", 2), ("busy", 2)]:
        take_part(clients[name], f"/?participant={name}", {}, pages)
    execute(database, "UPDATE participants SET started_at = '2024-01-01 00:00:00'")
    assert "full" in clients["late"].get("/?participant=late").text
    execute(
        database,
        "UPDATE steps SET answered_at = '2024-01-01' WHERE participant_id = 2 AND step = 1",
    )
    take_part(clients["late"], "/?participant=late", right_answers(study))

    groups = ["excluded", "in_progress", "dropped_out"]
    assert list_studies(database).only(["participants", *groups]).values == [[4, 1, 1, 1]]
    counts = {r.statistic: r.value for r in analyse(database, "pilot").values if r.segment == "all"}
    assert [counts[name] for name in ["participants", *groups]] == [1, 1, 1, 1]
    assert "completion code" in take_part(clients["gone"], "/?participant=gone", {})[-1]


def test_the_papers_rule_pays_by_trial_unless_the_researcher_is_more_generous(sqlite):
    study, app = site(sqlite, trials=2, bonus={"rule": "paper"}, **NO_PRETEST)
    assert "counted separately" in take_part(app.test_client(), LINK, {})[1]
    execute(sqlite, "UPDATE choices SET chosen = true")
    paid = [
        bonuses(sqlite, study.record, across_trials=flag).values[0][1] for flag in (False, True)
    ]
    assert paid == ["0.06", "0.07"]
