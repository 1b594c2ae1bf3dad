"""Participants in a real browser. What is stored must be what they chose on screen."""

from contextlib import contextmanager

import pytest
from playwright.sync_api import expect

from tests.sql import column, execute, rows
from tests.stock import stock
from tests.studies import make_study, right_answers

PHONE = {"viewport": {"width": 360, "height": 640}, "is_mobile": True, "has_touch": True}
DESKTOP = {"viewport": {"width": 1280, "height": 800}}
SHORT = {"rating": {"top": 2}, "pretest": {"per_genre": 1}, "pool": {"genres": ["Pop", "Rock"]}}
NO_PRETEST = {"pretest": {"per_genre": 0}, "attention_checks": []}
NAMES = "JOIN trial_songs t ON t.song_key = r.song_key AND t.trial = CAST(r.trial AS INTEGER)"
STORED = {
    "completion": f"SELECT r.trial, title, 1 FROM study_choices r {NAMES} WHERE chosen",
    "rating": f"SELECT DISTINCT r.trial, title, rating FROM study_ratings r {NAMES}",
}


@contextmanager
def browser(chromium, device):
    complaints = []
    with chromium.new_context(**device) as context:
        context.on("console", lambda message: complaints.append(message.text))
        context.on("weberror", lambda error: complaints.append(error.error))
        yield context
    assert complaints == []


class Participant:
    """Answers by pointer or by keyboard alone, and keeps a note of what the screen showed."""

    def __init__(self, context, link, answers, *, keyboard=False):
        self.context, self.link, self.answers, self.keyboard = context, link, answers, keyboard
        self.page, self.chosen, self.progress = self.open_tab(), [], []

    def open_tab(self):
        page = self.context.new_page()
        page.goto(self.link)
        return page

    def consent(self):
        self.choose(self.page.get_by_role("checkbox"))
        self.go_on()

    def choose(self, control):
        if not self.keyboard:
            control.check()
            return
        name = control.get_attribute("name")
        self._tab_until(f"document.activeElement.name === '{name}'")
        self.page.keyboard.press("Space")
        while not control.is_checked():
            self.page.keyboard.press("ArrowDown")
        self.page.keyboard.press("Enter")  # It must not send the page.

    def go_on(self):
        if self.keyboard:
            self._tab_until("document.activeElement.matches('button')")
        with self.page.expect_navigation():
            self.page.keyboard.press("Enter") if self.keyboard else self.page.click("form > button")

    def fill(self):
        """Each trial gets other answers than the one before."""
        page, turn = self.page, len(self.chosen)
        assert self.on_screen() == set()
        for place, question in enumerate(page.locator("fieldset").all()):
            answer = self.answers.get(question.locator("legend").inner_text())
            name = answer or str(1 + (turn + place) % 3)
            self.choose(question.get_by_role("radio", name=name, exact=True))
        for box in page.get_by_role("checkbox").all()[turn : turn + 2]:
            self.choose(box)

    def on_screen(self):
        """The songs that are ticked or rated, as (title, value)."""
        script = """boxes => boxes.map(box => [
            box.closest('.completion label, fieldset').querySelector('b')?.textContent,
            box.type === 'checkbox' ? 1 : Number(box.parentElement.textContent),
        ])"""
        return {tuple(each) for each in self.page.eval_on_selector_all(":checked", script)}

    def send(self):
        self.progress.append(self.page.inner_text(".progress").split()[1])
        if self.page.locator(".cues").count():
            self.chosen.append(self.on_screen())
        self.go_on()

    def _tab_until(self, condition):
        for _ in range(100):
            if self.page.evaluate(condition):
                return
            self.page.keyboard.press("Tab")
        raise AssertionError(f"The keyboard cannot reach {condition}")


def stored(database, task):
    trials = column(database, "SELECT subject FROM steps WHERE kind = 'trial' ORDER BY step")
    found = rows(database, STORED[task])
    return [{row[1:] for row in found if row[0] == trial} for trial in trials]


def reload(person):
    person.page.reload()


def close_the_tab(person):
    person.page.close()
    person.page = person.open_tab()


def go_back_and_forward(person):
    person.page.go_back()
    if not person.page.url.startswith("http"):  # It was the first page of this tab.
        person.page.go_forward()


def answer_in_a_second_tab_too(person):
    """The first tab answers the page, and a sleeping tab then sends other answers to it."""
    second = put_to_sleep(person.context.new_page())
    second.goto(person.link)
    person.send()
    with second.expect_navigation():
        second.evaluate("""() => {
            [...document.querySelectorAll('[name^=item]')].pop().checked = true;
            document.forms[0].submit();
        }""")
    assert "already answered" in second.inner_text("main")
    assert second.locator(":checked").count() == 0
    second.close()
    person.fill()


def put_to_sleep(page):
    """A phone suspends a tab in the background, which then hears nothing from the other tabs."""
    page.add_init_script("""
        for (const type of ['storage', 'focus', 'visibilitychange'])
            addEventListener(type, event => event.stopImmediatePropagation(), true);
    """)
    return page


@pytest.mark.parametrize("task", ["completion", "rating"])
@pytest.mark.parametrize(
    ("device", "keyboard"),
    [(PHONE, False), (DESKTOP, False), (DESKTOP, True)],
    ids=["phone", "desktop", "keyboard"],
)
def test_what_is_stored_is_what_was_chosen_despite_interruptions(
    sqlite, serve, chromium, task, device, keyboard
):
    study = make_study(sqlite, task, trials=4, **SHORT | {"attention_checks": []})
    interruptions = [answer_in_a_second_tab_too, go_back_and_forward, close_the_tab, reload]
    with browser(chromium, device) as context:
        person = Participant(context, serve(sqlite), right_answers(study), keyboard=keyboard)
        person.consent()
        while not person.page.locator("#code").count():
            page = person.page
            assert (
                page.evaluate("document.documentElement.scrollWidth") <= page.viewport_size["width"]
            )
            if person.chosen:
                go_back_and_forward(person)
            person.fill()
            for _ in range(2 if page.locator(".cues").count() and interruptions else 0):
                interrupt, before = interruptions.pop(0), person.on_screen()
                interrupt(person)
                assert person.on_screen() == before or interrupt is answer_in_a_second_tab_too
            person.send()
        code = person.page.inner_text("#code")
        assert person.open_tab().inner_text("#code") == code
        assert person.page.evaluate("localStorage.length") == 0

    assert stored(sqlite, task) == person.chosen
    assert (len(person.chosen), all(person.chosen), interruptions) == (4, True, [])
    assert person.progress == [str(page) for page in range(1, 7)]
    assert rows(sqlite, "SELECT code, excluded FROM participants") == [(code, None)]
    assert min(column(sqlite, "SELECT clicks FROM study_pages")) >= 1


def test_back_starts_at_the_top_with_a_notice_and_one_tap_stores_no_blank_page(
    sqlite, serve, chromium
):
    make_study(sqlite, trials=2, **NO_PRETEST)
    with browser(chromium, PHONE) as context:
        person = Participant(context, serve(sqlite), {})
        page, notice = person.page, person.page.get_by_role("status")
        person.consent()
        person.fill()
        person.send()
        expect(notice).to_have_count(0)
        for _ in ("to the first trial", "to the consent form"):
            page.go_back()
            expect(notice).to_contain_text("already answered")
            expect(notice).to_be_in_viewport(ratio=1)
            assert page.evaluate("scrollY") == 0

        person.go_on()
        expect(page.get_by_role("alert")).to_be_in_viewport(ratio=1)
        person.go_on()
        assert stored(sqlite, "completion") == [*person.chosen, set()]
        assert rows(sqlite, "SELECT count(answered_at) FROM steps") == [(1,)]
        skip, box = page.get_by_role("button", name="Skip"), page.get_by_role("checkbox").first
        box.check()
        expect(skip).to_be_disabled()
        box.uncheck()
        skip.click()
        expect(page.locator("#code")).to_be_visible()
    assert rows(sqlite, "SELECT count(answered_at) FROM steps") == [(2,)]


@pytest.mark.parametrize("asleep", [False, True], ids=["awake", "asleep"])
def test_two_tabs_add_to_one_draft_and_either_sends_all_of_it(sqlite, serve, chromium, asleep):
    survey = [{"key": key, "text": key} for key in ("first", "second")]
    make_study(sqlite, "rating", trials=1, rating={"top": 3}, survey=survey, **NO_PRETEST)
    with browser(chromium, PHONE) as context:
        person = Participant(context, serve(sqlite), {})
        older = put_to_sleep(person.page) if asleep else person.page
        person.consent()
        newer = person.page = person.open_tab()
        person.fill()
        if not asleep:
            expect(older.locator(":checked")).to_have_count(newer.locator("fieldset").count())
        older.get_by_role("radio", name="7").first.check()
        expect(newer.get_by_role("radio", name="7").first).to_be_checked()
        newer.get_by_role("radio", name="6").last.check()
        chosen = person.on_screen()
        assert len(chosen) == newer.locator("fieldset").count()
        older.wait_for_function("() => localStorage[localStorage.key(0)].endsWith('true,false]}')")
        person.page = older
        person.go_on()
        assert stored(sqlite, "rating") == [chosen]

        # The tab that was left behind moves on, so nobody fills in a page that cannot count.
        expect(newer.get_by_role("status")).to_contain_text("already answered")
        newer.get_by_label("first").fill("from the newer tab")
        older.wait_for_function("() => localStorage[localStorage.key(0)].includes('newer')")
        older.get_by_label("second").fill("from the older tab")
        person.go_on()
        expect(newer.locator("#code")).to_be_visible()
    typed = column(sqlite, "SELECT answer FROM answers ORDER BY question")
    assert typed == ["from the newer tab", "from the older tab"]


def test_a_browser_that_cannot_save_a_draft_sends_what_is_on_screen(sqlite, serve, chromium):
    make_study(sqlite, trials=1, **NO_PRETEST)
    with browser(chromium, PHONE) as context:
        person = Participant(context, serve(sqlite), {})
        person.consent()
        person.page.evaluate("() => { Storage.prototype.setItem = () => { throw Error('Full') } }")
        person.fill()
        person.send()
    assert (stored(sqlite, "completion"), len(person.chosen[0])) == (person.chosen, 2)


def test_a_double_tap_on_continue_chooses_nothing_on_the_next_page(sqlite, serve, chromium):
    make_study(sqlite, **NO_PRETEST)
    with browser(chromium, PHONE) as context:
        person = Participant(context, serve(sqlite), {})
        person.consent()
        # The page's clock stands still, so that the second tap is in time on any machine.
        clock = context.new_cdp_session(person.page)
        person.fill()
        clock.send("Animation.enable")
        clock.send("Animation.setPlaybackRate", {"playbackRate": 0})
        person.send()
        box = person.page.get_by_role("checkbox").first.bounding_box()
        person.page.touchscreen.tap(box["x"] + 5, box["y"] + 5)
        assert person.on_screen() == set()
        clock.send("Animation.setPlaybackRate", {"playbackRate": 1})
        person.fill()
        assert len(person.on_screen()) == 2


def test_long_cues_leave_every_control_in_reach_and_have_a_label(sqlite, serve, chromium):
    execute(stock(sqlite, 400, 400), "UPDATE songs SET title = title || :more", more=" la" * 80)
    make_study(sqlite, empty=False, cues=[5], **NO_PRETEST)
    with browser(chromium, PHONE) as context:
        person = Participant(context, serve(sqlite), {})
        person.consent()
        cues = person.page.get_by_role("region", name="Songs from the playlist")
        person.page.get_by_role("checkbox").last.check()
        box = cues.bounding_box()
        assert (box["height"] > 320, box["y"] + box["height"] < 0) == (True, True)
        person.page.set_viewport_size({"width": 1280, "height": 2000})
        person.page.wait_for_selector(".cues.pinned")


def test_a_right_to_left_title_does_not_reorder_the_text_around_it(sqlite, serve, chromium):
    execute(stock(sqlite, 400, 400), "UPDATE songs SET title = 'שיר ' || key")
    execute(sqlite, "UPDATE artists SET name = id || ' Kites'")
    study = make_study(sqlite, empty=False, pretest={"per_genre": 1, "wording": "{title} 1999?"})
    with browser(chromium, PHONE) as context:
        person = Participant(context, serve(sqlite), right_answers(study))
        person.consent()
        legend = person.page.locator("legend")
        assert legend.locator("bdi").bounding_box()["x"] == legend.bounding_box()["x"]
        while not person.page.locator(".cues").count():
            person.fill()
            person.send()
        title, artist = (person.page.locator(f".cues {tag}").first for tag in ("b", "small"))
        left, right = title.bounding_box(), artist.bounding_box()
        assert left["x"] + left["width"] <= right["x"]


def test_a_side_by_side_question_stores_the_list_that_was_chosen(sqlite, serve, chromium):
    variants = [
        {"name": "plain", "model": "item_knn"},
        {"name": "explained", "model": "item_knn", "explanations": True},
    ]
    make_study(
        sqlite, "rating", variants=variants, trials=0, comparison={"trials": 2}, **NO_PRETEST
    )
    with browser(chromium, PHONE) as context:
        person = Participant(context, serve(sqlite), {})
        person.consent()
        for _ in range(2):
            lists = person.page.locator(".lists section")
            left, right = (each.bounding_box() for each in lists.all())
            assert (left["y"], left["width"]) == (right["y"], right["width"])
            label = lists.filter(has_text="Because").locator("h2").inner_text()
            person.choose(person.page.get_by_role("radio", name=label))
            person.go_on()
    assert sorted(rows(sqlite, "SELECT left_model, preferred FROM study_preferences")) == [
        ("explained", "explained"),
        ("plain", "explained"),
    ]
