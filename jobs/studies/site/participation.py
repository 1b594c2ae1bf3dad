"""Enrol participants, real or simulated, record their answers and advance them through a study."""

import secrets
from datetime import UTC, datetime
from statistics import median
from typing import Any

from sqlalchemy import Connection, Row

from jobs.studies.attendance import idle_since
from jobs.studies.design import Finish
from jobs.studies.site import itinerary
from jobs.studies.site.pages import LiveStudy, Page, Reply
from warehouse.db.database import add_rows
from warehouse.schema.studies import answers, choices, judgements, preferences
from warehouse.studies import participants as store
from warehouse.studies.participants import Participant

FAILED_PRETEST = "failed the pretest"
_TRIALS = ("trial", "comparison")


def enrol(
    connection: Connection,
    study: LiveStudy,
    key: str,
    *,
    simulated: bool = False,
    **columns: object,
) -> None:
    excluded = "unfinished" if study.design.exclusion.unfinished else None
    columns |= {"simulated": simulated, "excluded": excluded, "started_at": datetime.now(UTC)}
    store.add_participant(connection, study.record.id, key, **columns)
    person = store.find_participant(connection, study.record.id, key, simulated=simulated)
    assert person
    store.add_steps(connection, person.id, itinerary.opening(study.design))
    _move_on(connection, study, person)


def open_step(steps: list[Row[Any]]) -> Row[Any] | None:
    """Return the first unanswered step, if there is one."""
    return next((step for step in steps if step.answered_at is None), None)


def record(
    connection: Connection,
    study: LiveStudy,
    person: Participant,
    step: Row[Any],
    reply: Reply,
    seconds: float,
    clicks: int | None,
) -> None:
    """Store a validated reply and advance the participant, unless the step is already answered."""
    if store.close_step(connection, person.id, step.step, seconds, clicks):
        _store_reply(connection, study, person, step, study.page(person, step), reply)
        _move_on(connection, study, person)


def _store_reply(
    connection: Connection,
    study: LiveStudy,
    person: Participant,
    step: Row[Any],
    page: Page,
    reply: Reply,
) -> None:
    given = [(item, item.meaning(reply.get(at, ""))) for at, item in enumerate(page.items)]
    if page.layout == "questions":
        rows = (
            {"question": item.key, "answer": said, "correct": item.answer and said == item.answer}
            for item, said in given
        )
        add_rows(connection, answers, rows, participant_id=person.id, step=step.step)
        return
    shared = {"participant_id": person.id, "trial": step.subject, "cues": len(page.cues)}
    if page.layout == "comparison":
        sides = {"left_model": step.model, "right_model": step.other_model}
        preferred = [*sides.values(), None][int(reply[0])]
        add_rows(connection, preferences, [sides | {"preferred": preferred}], **shared)
        return
    responses: list[dict[str, object]] = []
    for position, (item, said) in enumerate(given, 1):
        assert item.song
        song = {"song_key": item.key, "position": position}
        if page.layout == "completion":
            responses.append(song | {"level": item.song.level, "chosen": said is not None})
        for model, rank in study.listed_by(person, step, item.key):
            responses.append(song | {"model": model, "rank": rank, "rating": float(said or "")})
    add_rows(
        connection, choices if page.layout == "completion" else judgements, responses, **shared
    )


def _move_on(connection: Connection, study: LiveStudy, person: Participant) -> None:
    """If no page is left, plan the main part after the pretest, or else finish the study."""
    design, steps = study.design, store.read_steps(connection, person.id)
    if open_step(steps):
        return
    correct = store.count_correct(connection, person.id)
    if any(step.kind in _TRIALS for step in steps):
        _finish(connection, person, design.finished, _exclusion(study, steps, correct))
    elif genres := _known_genres(study, steps, correct):
        held = store.held_ordinals(connection, person, idle_since(design.idle_minutes))
        ordinal = itinerary.free_ordinal(design, held)
        condition = itinerary.condition(design, ordinal)
        store.update_participant(connection, person.id, ordinal=ordinal, condition=condition)
        rest = itinerary.main_part(design, study.trials.values(), genres, ordinal)
        store.add_steps(connection, person.id, rest)
    else:
        _finish(connection, person, design.screened_out, FAILED_PRETEST)


def _known_genres(study: LiveStudy, steps: list[Row[Any]], correct: dict[int, int]) -> set[str]:
    pretest = study.design.pretest
    failed = {
        step.subject
        for step in steps
        for asked in [sum(question.genre == step.subject for question in pretest.questions)]
        if correct.get(step.step, 0) / asked < pretest.pass_mark
    }
    return {trial.genre for trial in study.trials.values()} - failed


def _exclusion(study: LiveStudy, steps: list[Row[Any]], correct: dict[int, int]) -> str | None:
    rules = study.design.exclusion
    if sum(s.kind == "check" and s.step not in correct for s in steps) > rules.max_failed_checks:
        return "failed attention checks"
    if median(step.seconds for step in steps if step.kind in _TRIALS) < rules.min_seconds:
        return "too fast"
    return None


def _finish(connection: Connection, person: Participant, how: Finish, excluded: str | None) -> None:
    code, now = how.code or secrets.token_hex(4).upper(), datetime.now(UTC)
    store.update_participant(connection, person.id, code=code, finished_at=now, excluded=excluded)
