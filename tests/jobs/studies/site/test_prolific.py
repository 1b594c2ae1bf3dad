"""A study recruited through a local stand-in for Prolific.

The stand-in follows these pages of https://docs.prolific.com:

- api-reference/studies/the-study-object: the placeholders in a study's URL, and completion codes;
- documentation/core-concepts/reviewing-submissions-and-rewards: /submissions/complete?cc=CODE;
- api-reference/submissions/submission-object: the statuses of a submission;
- api-reference/bonuses/create-bonus-payments: `id,amount` lines in decimal currency units, and
  status 400 for an id that did not take part.
"""

import re
import secrets
from decimal import Decimal
from pathlib import Path
from threading import Thread

import httpx
import pytest
from flask import Flask, abort, redirect, request
from lxml import html
from werkzeug.serving import make_server

from jobs.studies.site.pages import LiveStudy
from tests.stock import stock
from tests.studies import filled_form, right_answers

DOCS = (Path(__file__).parents[4] / "docs" / "studies.md").read_text()
STATUS_BY_CODE = {"C1A2B3": "AWAITING REVIEW", "S4C5R6": "SCREENED OUT"}


class Prolific:
    def __init__(self):
        self.study_url, self.statuses, self.bonuses = "", {}, {}
        app = Flask(__name__)
        app.get("/start/<participant>")(self._start)
        app.get("/submissions/complete")(self._complete)
        app.post("/api/v1/submissions/bonus-payments/")(self._set_up_bonuses)
        self.server = make_server("127.0.0.1", 0, app)
        self.address = f"http://127.0.0.1:{self.server.port}"

    def _start(self, participant):
        self.statuses[participant] = "ACTIVE"
        ids = {
            "PROLIFIC_PID": participant,
            "STUDY_ID": "0" * 24,
            "SESSION_ID": secrets.token_hex(12),
        }
        response = redirect(re.sub(r"{{%(\w+)%}}", lambda found: ids[found[1]], self.study_url))
        response.set_cookie("prolific", participant)
        return response

    def _complete(self):
        status = STATUS_BY_CODE.get(request.args.get("cc")) or abort(400)
        self.statuses[request.cookies["prolific"]] = status
        return status

    def _set_up_bonuses(self):
        for line in request.json["csv_bonuses"].splitlines():
            participant, _, amount = line.partition(",")
            if participant not in self.statuses or not re.fullmatch(r"\d+\.\d\d", amount):
                abort(400)
            self.bonuses[participant] = Decimal(amount)
        return {"id": "1"}, 201


@pytest.fixture
def prolific():
    stand_in = Prolific()
    Thread(target=stand_in.server.serve_forever).start()
    yield stand_in
    stand_in.server.shutdown()


def test_entry_completion_screening_out_and_the_bonus_file(segue, sqlite, serve, prolific):
    """The link and the endings are those that the docs give."""
    endings = re.search(r"```toml\n(\[finished\].*?)```", DOCS, re.S)[1]
    Path("study.toml").write_text(
        'task = "completion"\nmodels = ["item_knn"]\ntrials = 2\nrequire_id = true\n'
        'bonus = { rule = "net", per_correct = 1 }\n'
        + endings.replace("https://app.prolific.com", prolific.address)
    )
    stock(sqlite, 400, 400)
    assert "screened_out" not in segue("study", "create", "pilot", "--file", "study.toml").err
    link = re.search(r"https://study.example.org/(\?PROLIFIC_PID\S+?)`", DOCS)[1]
    prolific.study_url = (address := serve(sqlite)) + link
    study = LiveStudy.load(sqlite, "pilot")

    def right_ticks(document):
        """All songs of the playlist, and one other."""
        labels = {
            label.find(".//b").text_content(): label[0].name for label in document.xpath("//label")
        }
        trial = next(t for t in study.trials.values() if {s.title for s in t.songs} == set(labels))
        wrong = next(song for song in trial.songs if song.level != "in_playlist")
        right = [song for song in trial.songs if song.level == "in_playlist"]
        return {labels[song.title]: "0" for song in [*right, wrong]}

    def take_part(answers, ticks):
        participant = secrets.token_hex(12)
        with httpx.Client(follow_redirects=True, trust_env=False, verify=False) as client:
            response = client.get(f"{prolific.address}/start/{participant}")
            while (document := html.fromstring(response.text)).forms:
                form = filled_form(response.text, answers)
                if document.forms[0].get("class") == "completion":
                    form = {k: v for k, v in form.items() if not k.startswith("item")} | ticks(
                        document
                    )
                response = client.post(response.url, data=form)
            client.get(document.xpath("//a/@href")[0]).raise_for_status()
        return participant

    careful = take_part(right_answers(study), right_ticks)
    greedy = take_part(right_answers(study), lambda _: {f"item{at}": "0" for at in range(21)})
    stranger = take_part({}, None)
    assert prolific.statuses == {
        careful: "AWAITING REVIEW",
        greedy: "AWAITING REVIEW",
        stranger: "SCREENED OUT",
    }
    with httpx.Client(trust_env=False, verify=False) as client:
        assert client.get(address).status_code == 400
        lines = {"csv_bonuses": segue("study", "bonuses", "pilot", "--prolific").out}
        client.post(f"{prolific.address}/api/v1/submissions/bonus-payments/", json=lines)
    assert prolific.bonuses == {careful: Decimal("0.12")}
