"""Store the participants of a study and their progress through its steps."""

import secrets
from collections.abc import Iterable
from datetime import UTC, datetime
from typing import Any, NamedTuple, TypeAlias

from sqlalchemy import ColumnElement, Connection, Row, case, delete, exists, func, select, update

from warehouse.db.database import SqlDatabase, add_row, add_rows
from warehouse.errors import BadInputError
from warehouse.schema.studies import answers, participants, steps, studies, study_statistics
from warehouse.studies.store import Study

Participant: TypeAlias = Row[Any]

IN_PROGRESS, DROPPED_OUT = "in_progress", "dropped_out"


class Step(NamedTuple):
    kind: str
    subject: str
    model: str | None = None
    other_model: str | None = None


class Attendance(NamedTuple):
    """The number of participants who share these values of `simulated`, `state` and `excluded`."""

    simulated: bool
    state: str  # This is finished, imported, in_progress or dropped_out.
    excluded: str | None
    people: int

    @property
    def is_excluded(self) -> bool:
        """Whether they finished or were imported, but are still left out of the analysis."""
        return self.excluded is not None and self.state not in (IN_PROGRESS, DROPPED_OUT)


def take_turn(connection: Connection, study_id: int) -> None:
    """Lock the study's row, so that only one transaction at a time counts its participants.

    SQLite needs no such lock, because it allows only one writer at a time.
    """
    query = select(studies.c.id).where(studies.c.id == study_id)
    connection.execute(query.with_for_update(key_share=True))


def add_participant(connection: Connection, study_id: int, key: str, **columns: object) -> int:
    """Add a participant with a random pseudonym, which cannot be derived from their key."""
    pseudonym = f"P-{secrets.token_hex(5)}"
    return add_row(
        connection, participants, study_id=study_id, key=key, pseudonym=pseudonym, **columns
    )


def find_participant(
    connection: Connection, study_id: int, key: str, *, simulated: bool = False
) -> Participant | None:
    query = select(participants).where(_among(study_id, simulated), participants.c.key == key)
    return connection.execute(query).first()


def count_participants(connection: Connection, study_id: int, *, simulated: bool) -> int:
    return connection.execute(select(func.count()).where(_among(study_id, simulated))).scalar_one()


def find_by_browser(connection: Connection, study_id: int, browser_hash: str) -> Participant | None:
    """Return the participant who last enrolled from this browser."""
    query = select(participants).filter_by(study_id=study_id, browser_hash=browser_hash)
    return connection.execute(query.order_by(participants.c.id.desc())).first()


def count_attendance(
    connection: Connection, study_id: int, idle_since: datetime
) -> list[Attendance]:
    """Count participants by state. Those inactive since `idle_since` count as dropped out."""
    person = participants.c
    each = select(person.simulated, _state(idle_since), person.excluded).where(
        person.study_id == study_id
    )
    columns = each.subquery().c
    groups = select(*columns, func.count()).group_by(*columns)
    return [*map(Attendance._make, connection.execute(groups))]


def held_ordinals(
    connection: Connection, participant: Participant, idle_since: datetime
) -> list[int]:
    """Lock the study's row, and return the ordinal of everyone who has not dropped out.

    Real and simulated participants are numbered separately.
    """
    take_turn(connection, participant.study_id)
    query = select(participants.c.ordinal).where(
        _among(participant.study_id, participant.simulated),
        participants.c.ordinal.is_not(None),
        _state(idle_since) != DROPPED_OUT,
    )
    return list(connection.scalars(query))


def update_participant(connection: Connection, participant_id: int, **values: object) -> None:
    connection.execute(update(participants).filter_by(id=participant_id).values(values))


def read_steps(connection: Connection, participant_id: int) -> list[Row[Any]]:
    query = select(steps).filter_by(participant_id=participant_id).order_by(steps.c.step)
    return list(connection.execute(query))


def add_steps(connection: Connection, participant_id: int, more: Iterable[Step]) -> None:
    first = len(read_steps(connection, participant_id)) + 1
    rows = ({"step": number, **step._asdict()} for number, step in enumerate(more, first))
    add_rows(connection, steps, rows, participant_id=participant_id)


def close_step(
    connection: Connection, participant_id: int, step: int, seconds: float, clicks: int | None
) -> bool:
    """Mark a step as answered, or return False if it already was.

    This ensures that only one of two simultaneous submissions counts.
    """
    still_open = update(steps).filter_by(participant_id=participant_id, step=step, answered_at=None)
    answered = still_open.values(answered_at=datetime.now(UTC), seconds=seconds, clicks=clicks)
    return bool(connection.execute(answered).rowcount)


def count_correct(connection: Connection, participant_id: int) -> dict[int, int]:
    """Return the participant's number of correct answers, by step."""
    query = select(answers.c.step, func.count()).filter_by(participant_id=participant_id)
    rows = connection.execute(query.where(answers.c.correct).group_by(answers.c.step))
    return dict(rows.all())


def forget(database: SqlDatabase, study: Study, typed: str | None) -> int:
    """Delete a participant and the study's analysis, and return how many people were deleted.

    `typed` is their key or pseudonym. If it is None, delete all simulated participants.
    """
    chosen = participants.c.simulated if typed is None else _has_key_or_pseudonym(typed)
    with database.erase() as connection:
        gone = connection.execute(delete(participants).filter_by(study_id=study.id).where(chosen))
        if not gone.rowcount and typed is not None:
            raise BadInputError(f"{study.name} has no participant {typed!r}.")
        connection.execute(delete(study_statistics).filter_by(study_id=study.id))
        return gone.rowcount


def unlock(database: SqlDatabase, study: Study, typed: str) -> None:
    """Let the next browser that opens this participant's link resume their session."""
    theirs = update(participants).filter_by(study_id=study.id).where(_has_key_or_pseudonym(typed))
    with database.write() as connection:
        if not connection.execute(theirs.values(browser_hash=None)).rowcount:
            raise BadInputError(f"{study.name} has no participant {typed!r}.")


def _state(idle_since: datetime) -> ColumnElement[str]:
    person = participants.c
    has_answered = exists().where(
        steps.c.participant_id == person.id, steps.c.answered_at > idle_since
    )
    return case(
        (person.finished_at.is_not(None), "finished"),
        (person.imported, "imported"),
        ((person.started_at > idle_since) | has_answered, IN_PROGRESS),
        else_=DROPPED_OUT,
    )


def _has_key_or_pseudonym(typed: str) -> ColumnElement[bool]:
    return (participants.c.key == typed) | (participants.c.pseudonym == typed)


def _among(study_id: int, simulated: bool) -> ColumnElement[bool]:
    return (participants.c.study_id == study_id) & (participants.c.simulated == simulated)
