"""The web app for participants. Its single URL shows each participant their next page.

A cookie with a random token ties a participant to one browser. Only the token's hash is stored, and
each form's CSRF token is derived from the token, so the server needs no secret key.
"""

import hmac
import logging
import re
import secrets
import unicodedata
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from functools import partial
from hashlib import sha256
from typing import NoReturn
from urllib.parse import quote, urlencode

from flask import Flask, Response, abort, g, redirect, render_template, request
from flask.typing import ResponseReturnValue
from markupsafe import Markup
from sqlalchemy import Connection
from werkzeug.exceptions import HTTPException

from jobs.studies.attendance import attendance
from jobs.studies.site import participation
from jobs.studies.site.pages import MAX_TYPED_LENGTH, LiveStudy, Reply
from warehouse.db.database import SqlDatabase
from warehouse.errors import DatabaseFailedError
from warehouse.studies import participants as store
from warehouse.studies.participants import DROPPED_OUT, Participant

log = logging.getLogger(__name__)

MAX_REQUEST_BYTES = 2**20
_COOKIE = "segue_browser"
_ID = re.compile(r"[\w.@+-]{1,100}", re.ASCII)
_PARTICIPANT_IDS = ("PROLIFIC_PID", "workerId", "participant")
_ASSIGNMENT_IDS = ("SESSION_ID", "assignmentId")
_PREVIEW = "ASSIGNMENT_ID_NOT_AVAILABLE"  # The link has this until a worker accepts the task.
# This query parameter makes the next page say, once, that a resubmitted page was already answered.
_WAS_ANSWERED = "already_answered"
_RIGHT_TO_LEFT = {"R", "AL", "AN", "RLE", "RLO", "RLI"}  # Unicode bidirectional classes.
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src data:; frame-ancestors 'none'",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


def create_app(database: SqlDatabase, study: LiveStudy) -> Flask:
    app, site = Flask(__name__), _Site(database, study)
    app.config |= {"MAX_CONTENT_LENGTH": MAX_REQUEST_BYTES}
    app.jinja_env.trim_blocks = app.jinja_env.lstrip_blocks = True
    app.jinja_env.globals |= {"design": study.design, "max_typed": MAX_TYPED_LENGTH}
    app.jinja_env.filters["title_isolated"] = partial(_isolate_title, study.design.pretest.wording)
    app.before_request(_recognise_browser)
    app.after_request(_add_headers)
    app.get("/")(site.show)
    app.post("/")(site.submit)
    app.register_error_handler(HTTPException, _explain)
    app.register_error_handler(DatabaseFailedError, _apologise)
    return app


@dataclass(frozen=True)
class _Site:
    database: SqlDatabase
    study: LiveStudy

    def show(self) -> str:
        with self.database.read() as connection:
            person = self._participant(connection)
            if person is None or person.browser_hash is None:
                self._require_room(connection, person)
                return render_template("consent.html", preview=_link(_ASSIGNMENT_IDS) == _PREVIEW)
            return self._render(connection, person, {}, [])

    def submit(self) -> ResponseReturnValue:
        if not hmac.compare_digest(request.form.get("csrf", "").encode(), g.csrf.encode()):
            abort(400, "This page has expired. Allow cookies, and open your link again.")
        with self.database.write() as connection:
            if "agree" not in request.form:
                return self._answer(connection)
            self._admit(connection)
        return _onward()

    def _admit(self, connection: Connection) -> None:
        store.take_turn(connection, self.study.record.id)
        person, assignment = self._participant(connection), _link(_ASSIGNMENT_IDS)
        self._require_room(connection, person)
        if assignment == _PREVIEW:
            abort(403, "Please accept the task first.")
        if person:
            store.update_participant(connection, person.id, browser_hash=g.browser)
        else:
            participation.enrol(
                connection, self.study, _key(), browser_hash=g.browser, assignment_id=assignment
            )

    def _answer(self, connection: Connection) -> ResponseReturnValue:
        """Store a reply to the current page, or show the page again if the reply is invalid."""
        person = self._participant(connection)
        if person is None or person.browser_hash is None:
            return _onward()
        steps = store.read_steps(connection, person.id)
        step = participation.open_step(steps)
        if step is None or request.form.get("owner") != _owner(person):
            return _onward()
        if request.form.get("step") != str(step.step):
            return _onward(was_answered=True)
        page = self.study.page(person, step)
        reply = {at: request.form.get(f"item{at}", "") for at in range(len(page.items))}
        reply = {at: value.replace("\r\n", "\n") for at, value in reply.items()}
        if faults := page.faults(reply):
            return self._render(connection, person, reply, faults), 422
        shown_at = max(filter(None, [person.started_at, *(each.answered_at for each in steps)]))
        seconds = (datetime.now(UTC) - shown_at).total_seconds()
        counted = re.fullmatch(r"[0-9]{1,6}", request.form.get("clicks", ""))
        clicks = int(counted[0]) if counted else None
        participation.record(connection, self.study, person, step, reply, seconds, clicks)
        return _onward()

    def _render(
        self, connection: Connection, person: Participant, reply: Reply, faults: list[int]
    ) -> str:
        steps, design = store.read_steps(connection, person.id), self.study.design
        if step := participation.open_step(steps):
            return render_template(
                "step.html",
                page=self.study.page(person, step),
                step=step.step,
                # The participant's page count is unknown until the pretest is over.
                pages=self.study.most_pages if step.kind == "pretest" else len(steps),
                owner=_owner(person),
                was_answered=_WAS_ANSWERED in request.args,
                reply=reply,
                faults=faults,
            )
        out = person.excluded == participation.FAILED_PRETEST
        onward = (design.screened_out if out else design.finished).redirect
        return render_template(
            "end.html",
            text=design.texts.screened_out if out else design.texts.debrief,
            code=person.code,
            owner=_owner(person),
            onward=onward.replace("{code}", quote(person.code)),
        )

    def _participant(self, connection: Connection) -> Participant | None:
        """Find the participant by the id in the link or, if it has none, by the browser."""
        person = store.find_participant(connection, self.study.record.id, _key())
        if not (person or _link(_PARTICIPANT_IDS)):
            person = store.find_by_browser(connection, self.study.record.id, g.browser)
        if person and (person.imported or person.browser_hash not in (None, g.browser)):
            _refuse_stranger()
        return person

    def _require_room(self, connection: Connection, person: Participant | None) -> None:
        """Refuse a newcomer if the study is full or a required id is missing.

        Anyone who has started may continue, even if their place was given to someone else.
        """
        if person:
            return
        design = self.study.design
        if design.require_id and not _link(_PARTICIPANT_IDS):
            abort(400, "Your link has no ID. Open the link from your invitation again.")
        groups = attendance(connection, self.study.record, design.idle_minutes)
        taken = sum(
            n for simulated, state, _, n in groups if not simulated and state != DROPPED_OUT
        )
        if taken >= design.max_participants:
            abort(403, "This study is full. Thank you for your interest.")


def _onward(*, was_answered: bool = False) -> ResponseReturnValue:
    """Redirect to the next page with a relative URL, which also works under a proxy's path."""
    link = {name: value for name, value in request.args.items() if name != _WAS_ANSWERED}
    query = urlencode(link | ({_WAS_ANSWERED: "1"} if was_answered else {}))
    return redirect(f"?{query or 'anonymous=1'}", 303)  # The redirect URL must not be empty.


def _owner(person: Participant) -> str:
    """Return a token that distinguishes this participant from other users of the same browser."""
    return sha256(f"owner {g.token} {person.pseudonym}".encode()).hexdigest()[:16]


def _isolate_title(wording: str, question: str) -> str:
    """Keep a right-to-left title from reordering the pretest question that quotes it."""
    before, _, after = wording.partition("{title}")
    title = question.removeprefix(before).removesuffix(after)
    is_quoted = f"{before}{title}{after}" == question
    if is_quoted and not _RIGHT_TO_LEFT.isdisjoint(map(unicodedata.bidirectional, title)):
        return Markup("{}<bdi>{}</bdi>{}").format(before, title, after)
    return question


def _refuse_stranger() -> NoReturn:
    abort(403, "This ID has begun in another browser. Go on there, or ask the researcher.")


def _link(names: tuple[str, ...]) -> str | None:
    """Return the value of the first of these query parameters in the link, ignoring name case."""
    given = {name.lower(): value.strip() for name, value in request.args.items()}
    found = next(filter(None, (given.get(name.lower()) for name in names)), None)
    if found and not _ID.fullmatch(found):
        abort(400, "The ID in your link is not valid. Open the link from your invitation again.")
    return found


def _key() -> str:
    return _link(_PARTICIPANT_IDS) or f"anonymous-{g.browser[:16]}"


def _recognise_browser() -> None:
    g.token = request.cookies.get(_COOKIE) or secrets.token_urlsafe(32)
    g.browser, g.csrf = (sha256(f"{use} {g.token}".encode()).hexdigest() for use in ("id", "form"))


def _add_headers(response: Response) -> Response:
    response.headers.update(_HEADERS)
    # Never set the cookie on a POST: a cross-site POST arrives without it and would replace it.
    if request.endpoint == "show" and request.cookies.get(_COOKIE) != g.token:
        life, secure = timedelta(days=30), request.is_secure
        response.set_cookie(_COOKIE, g.token, life, secure=secure, httponly=True, samesite="Lax")
    return response


def _explain(error: HTTPException) -> ResponseReturnValue:
    return render_template("message.html", text=error.description), error.code or 500


def _apologise(error: DatabaseFailedError) -> ResponseReturnValue:
    log.error("%s", error)
    text = "We could not reach our records. Your earlier answers are safe: please reload this page."
    return render_template("message.html", text=text), 503
