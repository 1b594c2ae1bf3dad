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
from hashlib import sha256
from urllib.parse import quote, urlencode

from flask import Flask, Response, g, redirect, render_template, request
from flask.typing import ResponseReturnValue
from markupsafe import Markup
from sqlalchemy import Connection
from werkzeug.exceptions import HTTPException

from jobs.studies.attendance import attendance
from jobs.studies.site import participation, refusals
from jobs.studies.site.pages import MAX_TYPED_LENGTH, LiveStudy, Reply
from jobs.studies.site.refusals import Message, RefusedError
from warehouse.db.database import SqlDatabase
from warehouse.errors import DatabaseFailedError
from warehouse.studies import participants as store
from warehouse.studies.participants import DROPPED_OUT, IN_PROGRESS, Participant
from warehouse.studies.store import study_named

log = logging.getLogger(__name__)

MAX_REQUEST_BYTES = 2**20
_COOKIE = "segue_browser"
_ID = re.compile(r"[\w.@+-]{1,100}", re.ASCII)
_PARTICIPANT_IDS = ("PROLIFIC_PID", "workerId", "participant")
_ASSIGNMENT_IDS = ("SESSION_ID", "assignmentId")
_PREVIEW = "ASSIGNMENT_ID_NOT_AVAILABLE"  # The link has this until a worker accepts the task.
# These query parameters add a notice to a page. Their value is that page's step.
_WAS_ANSWERED, _WAS_BLANK = "already_answered", "unanswered"
_RIGHT_TO_LEFT = {"R", "AL", "AN", "RLE", "RLO", "RLI"}  # Unicode bidirectional classes.
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src data:; frame-ancestors 'none'",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


def create_app(database: SqlDatabase, study: LiveStudy) -> Flask:
    """Return an app that serves this study, or any that later takes its name."""
    app, site = Flask(__name__), _Site(database, study)
    app.config |= {"MAX_CONTENT_LENGTH": MAX_REQUEST_BYTES}
    app.jinja_env.trim_blocks = app.jinja_env.lstrip_blocks = True
    app.jinja_env.globals |= {"max_typed": MAX_TYPED_LENGTH}
    app.jinja_env.filters["title_isolated"] = _isolate_title
    app.before_request(_recognise_browser)
    app.after_request(_add_headers)
    app.get("/")(site.show)
    app.post("/")(site.submit)
    app.register_error_handler(RefusedError, lambda error: site.tell(error.message))
    app.register_error_handler(HTTPException, site.explain)
    app.register_error_handler(DatabaseFailedError, site.apologise)
    return app


@dataclass
class _Site:
    """Opens a transaction for each request, and finds the study that now has the served name."""

    database: SqlDatabase
    last_loaded: LiveStudy

    def show(self) -> str:
        with self.database.read() as connection:
            return _Visit(connection, self._current_study(connection)).show()

    def submit(self) -> ResponseReturnValue:
        if not hmac.compare_digest(request.form.get("csrf", "").encode(), g.csrf.encode()):
            raise RefusedError(refusals.EXPIRED)
        with self.database.write() as connection:
            visit = _Visit(connection, self._current_study(connection))
            return visit.admit() if "agree" in request.form else visit.answer()

    def tell(self, message: Message) -> ResponseReturnValue:
        design = self.last_loaded.design
        page = render_template("message.html", design=design, message=message, address=_address())
        return page, message.status

    def explain(self, error: HTTPException) -> ResponseReturnValue:
        return self.tell(refusals.bad_request(error.code or 500))

    def apologise(self, error: DatabaseFailedError) -> ResponseReturnValue:
        log.error("%s", error)
        return self.tell(refusals.NO_DATABASE)

    def _current_study(self, connection: Connection) -> LiveStudy:
        study = self.last_loaded
        record = study_named(connection, study.record.name)
        if record is None or record.design is None:  # An imported study has no pages.
            raise RefusedError(refusals.closed(_id_parameter()))
        if record != study.record:
            self.last_loaded = study = LiveStudy.read(connection, record)
            log.info("The study %s was made again, so the new one is now served.", record.name)
        return study


@dataclass(frozen=True)
class _Visit:
    """Handles one request, in one transaction."""

    connection: Connection
    study: LiveStudy

    def show(self) -> str:
        person = self._participant()
        if person is None or person.browser_hash is None:
            self._require_room(person)
            return render_template(
                "consent.html",
                design=self.study.design,
                study_id=self.study.record.id,
                preview=_link(_ASSIGNMENT_IDS) == _PREVIEW,
            )
        return self._render(person, {}, [])

    def admit(self) -> ResponseReturnValue:
        """Enrol the visitor, unless they agreed to the consent text of a deleted study."""
        connection = self.connection
        if request.form.get("study") != str(self.study.record.id):
            return _onward()
        store.take_turn(connection, self.study.record.id)
        person, assignment = self._participant(), _link(_ASSIGNMENT_IDS)
        self._require_room(person)
        if assignment == _PREVIEW:
            raise RefusedError(refusals.NOT_ACCEPTED)
        if person:
            store.update_participant(connection, person.id, browser_hash=g.browser)
        else:
            participation.enrol(
                connection, self.study, _key(), browser_hash=g.browser, assignment_id=assignment
            )
        return _onward()

    def answer(self) -> ResponseReturnValue:
        """Store a reply to the current page. Show the page again if it is invalid or blank."""
        connection, person = self.connection, self._participant()
        if person is None or person.browser_hash is None:
            return _onward()
        steps = store.read_steps(connection, person.id)
        step = participation.open_step(steps)
        if step is None or request.form.get("owner") != _owner(person):
            return _onward()
        if request.form.get("step") != str(step.step):
            return _onward((_WAS_ANSWERED, step.step))
        page = self.study.page(person, step)
        reply = {at: request.form.get(f"item{at}", "") for at in range(len(page.items))}
        reply = {at: value.replace("\r\n", "\n") for at, value in reply.items()}
        if faults := page.faults(reply):
            return self._render(person, reply, faults), 422
        if not any(map(str.strip, reply.values())) and "skip" not in request.form:
            return _onward((_WAS_BLANK, step.step))
        shown_at = max(filter(None, [person.started_at, *(each.answered_at for each in steps)]))
        seconds = (datetime.now(UTC) - shown_at).total_seconds()
        counted = re.fullmatch(r"[0-9]{1,6}", request.form.get("clicks", ""))
        clicks = int(counted[0]) if counted else None
        participation.record(connection, self.study, person, step, reply, seconds, clicks)
        return _onward()

    def _render(self, person: Participant, reply: Reply, faults: list[int]) -> str:
        steps, design = store.read_steps(self.connection, person.id), self.study.design
        if step := participation.open_step(steps):
            return render_template(
                "step.html",
                design=design,
                page=self.study.page(person, step),
                step=step.step,
                # The participant's page count is unknown until the pretest is over.
                pages=self.study.most_pages if step.kind == "pretest" else len(steps),
                owner=_owner(person),
                was_answered=request.args.get(_WAS_ANSWERED) == str(step.step),
                was_blank=request.args.get(_WAS_BLANK) == str(step.step),
                reply=reply,
                faults=faults,
            )
        out = person.excluded == participation.FAILED_PRETEST
        onward = (design.screened_out if out else design.finished).redirect
        return render_template(
            "end.html",
            design=design,
            text=design.texts.screened_out if out else design.texts.debrief,
            code=person.code,
            owner=_owner(person),
            onward=onward.replace("{code}", quote(person.code)),
        )

    def _participant(self) -> Participant | None:
        """Find the participant by the id in the link or, if it has none, by the browser."""
        person = store.find_participant(self.connection, self.study.record.id, _key())
        if not (person or _link(_PARTICIPANT_IDS)):
            person = store.find_by_browser(self.connection, self.study.record.id, g.browser)
        if person and person.imported:
            raise RefusedError(refusals.IMPORTED)
        if person and person.browser_hash not in (None, g.browser):
            raise RefusedError(refusals.begun_elsewhere(person.key))
        return person

    def _require_room(self, person: Participant | None) -> None:
        """Refuse a newcomer if the study is full or a required id is missing.

        Anyone who has started may continue, even if their place was given to someone else.
        """
        if person:
            return
        design = self.study.design
        if design.require_id and not _link(_PARTICIPANT_IDS):
            raise RefusedError(refusals.NO_ID)
        groups = attendance(self.connection, self.study.record, design.idle_minutes)
        placed = [group for group in groups if not group.simulated and group.state != DROPPED_OUT]
        if sum(group.people for group in placed) >= design.max_participants:
            for_good = sum(group.people for group in placed if group.state != IN_PROGRESS)
            may_reopen = for_good < design.max_participants
            raise RefusedError(refusals.full(_id_parameter(), may_reopen=may_reopen))


def _onward(*notices: tuple[str, int]) -> ResponseReturnValue:
    return redirect(_address(*notices), 303)


def _address(*notices: tuple[str, int]) -> str:
    """Return the participant's link as a relative URL, which also works under a proxy's path."""
    link = [each for each in request.args.items() if each[0] not in (_WAS_ANSWERED, _WAS_BLANK)]
    return f"?{urlencode([*link, *notices]) or 'anonymous=1'}"  # The URL must not be empty.


def _owner(person: Participant) -> str:
    """Return a token that distinguishes this participant from other users of the same browser."""
    return sha256(f"owner {g.token} {person.pseudonym}".encode()).hexdigest()[:16]


def _isolate_title(question: str, wording: str) -> str:
    """Keep a right-to-left title from reordering the pretest question that quotes it."""
    before, _, after = wording.partition("{title}")
    title = question.removeprefix(before).removesuffix(after)
    is_quoted = f"{before}{title}{after}" == question
    if is_quoted and not _RIGHT_TO_LEFT.isdisjoint(map(unicodedata.bidirectional, title)):
        return Markup("{}<bdi>{}</bdi>{}").format(before, title, after)
    return question


def _link(names: tuple[str, ...]) -> str | None:
    """Return the value of the first of these query parameters in the link, ignoring name case."""
    given = {name.lower(): value.strip() for name, value in request.args.items()}
    found = next(filter(None, (given.get(name.lower()) for name in names)), None)
    if found and not _ID.fullmatch(found):
        raise RefusedError(refusals.INVALID_ID)
    return found


def _id_parameter() -> str | None:
    """Return the name of the query parameter that holds the participant's id, if there is one."""
    return next((name for name in _PARTICIPANT_IDS if _link((name,))), None)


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
