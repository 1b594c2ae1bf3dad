import pytest

from tests.sql import column, rows
from tests.studies import make_study, right_answers


@pytest.mark.parametrize(("task", "width"), [("completion", 1280), ("rating", 360)])
def test_a_study_can_be_clicked_through(sqlite, serve, chromium, task, width):
    study = make_study(sqlite, task, trials=2, rating={"top": 3}, pretest={"per_genre": 1})
    answers, complaints = right_answers(study), []
    with chromium.new_page(viewport={"width": width, "height": 800}) as page:
        page.on("console", lambda message: complaints.append(message.text))
        page.on("pageerror", complaints.append)
        page.goto(f"{serve(sqlite)}?workerId=W1&assignmentId=A1")
        for key in ("Tab", "Space", "Tab"):
            page.keyboard.press(key)
        with page.expect_navigation():
            page.keyboard.press("Enter")
        while not page.locator("#code").count():
            assert page.evaluate("document.documentElement.scrollWidth") <= width
            for question in page.locator("fieldset").all():
                answer = answers.get(question.locator("legend").inner_text(), "5")
                question.get_by_role("radio", name=answer, exact=True).check()
            if page.locator("form.completion").count():
                page.get_by_role("checkbox").first.check()
                page.reload()
                assert page.get_by_role("checkbox").first.is_checked()
            with page.expect_navigation():
                page.get_by_role("button").click()
        code = page.inner_text("#code")

    assert complaints == []
    assert rows(sqlite, "SELECT key, code, excluded FROM participants") == [("W1", code, None)]
    assert min(column(sqlite, "SELECT clicks FROM study_pages")) >= 1
    if task == "rating":
        assert column(sqlite, "SELECT rating FROM study_ratings") == [5] * 12
    else:
        assert column(sqlite, "SELECT position FROM study_choices WHERE chosen") == [1, 1]
