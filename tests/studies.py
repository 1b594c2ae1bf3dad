"""A small synthetic catalogue with a study on it, and a participant who reads the pages."""

from lxml import html

from jobs.settings import Settings
from jobs.studies.design import Design
from jobs.studies.making.create import create_study
from jobs.studies.site.pages import LiveStudy
from tests.stock import stock

QUICK = {
    "models": ["bayes", "item_knn"],
    "trials": 3,
    "pool": {"playlists_per_genre": 4},
    "pretest": {"per_genre": 2},
    "exclusion": {"min_seconds": 0},
    "analysis": {"grid": {"bayes": {"epsilon": [0.01]}, "item_knn": {"neighbours": [0, 1]}}},
}


def make_study(database, task="completion", name="pilot", *, empty=True, **choices):
    if empty:
        stock(database, 400, 400)
    create_study(database, Settings(), name, Design(task=task, **QUICK | choices))
    return LiveStudy.load(database, name)


def right_answers(study):
    questions = [*study.design.pretest.questions, *study.design.attention_checks]
    return {question.text: question.answer for question in questions}


def filled_form(page, answers):
    """The page's form with these answers, else the last option, and the first three ticks."""
    document = html.fromstring(page)
    form = {field.name: field.value for field in document.xpath("//input[@type='hidden']")}
    for box in document.xpath("//input[@type='checkbox']")[:3]:
        form[box.name] = box.get("value", "on")
    for question in document.xpath("//fieldset"):
        answer = answers.get(question.findtext("legend"))
        labels = question.xpath(".//label")
        for label in [each for each in labels if each.text_content().strip() == answer] or labels:
            form[label[0].name] = label[0].get("value")
        form |= {typed.name: answer or "" for typed in question.xpath("textarea")}
    return form


def take_part(client, link, answers, pages=100):
    """With Flask's client or httpx's. Returns the pages that were seen."""
    seen = [client.get(link).text]
    while "<form" in seen[-1] and len(seen) <= pages:
        response = client.post(link, data=filled_form(seen[-1], answers), follow_redirects=True)
        assert response.status_code == 200, response.text
        seen.append(response.text)
    return seen
