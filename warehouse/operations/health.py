"""Health checks for monitoring: the nights, the arms of A/B tests, and the schedules."""

from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta
from typing import Any, Literal, NamedTuple

from sqlalchemy import ColumnElement, Connection, Row, func, select, tuple_

from warehouse.db.database import SqlDatabase
from warehouse.operations.served import read_running_arms
from warehouse.operations.slots import ERROR, NO_NIGHT, is_being_attempted
from warehouse.results.runs import KILLED, find_killed_runs
from warehouse.schema.operations import slots
from warehouse.schema.results import fits, published, runs
from warehouse.text import counted
from warehouse.wording import call

ProblemKind = Literal[
    "no_night",
    "night_failed",
    "night_rejected",
    "model_failed",
    "night_hung",
    "arm_not_served",
    "arm_stale",
    "no_night_planned",
    "slot_missed",
    "slot_failed",
    "stale",
]

SLOT_GRACE = timedelta(minutes=2)  # A scheduler looks for work at least every 30 seconds.
OVER_A_NIGHT = timedelta(hours=26)  # Lists that are this much older have missed a night.
# A night is taken to hang once it has run for this long, and for so many times the longest of the
# last ten.
_HUNG_AFTER, _HUNG_FACTOR = timedelta(hours=2), 3


class Problem(NamedTuple):
    kind: ProblemKind
    reason: str


class LastNight(NamedTuple):
    """The newest nightly run that is no longer running."""

    id: int
    status: str
    started_at: datetime
    finished_at: datetime | None
    error: str | None
    failed_models: list[str]


class Health(NamedTuple):
    last_night: LastNight | None
    problems: list[Problem]


def read_health(database: SqlDatabase, now: datetime) -> Health:
    killed = find_killed_runs(database)
    with database.read() as connection:
        night = _last_night(connection, killed)
        problems = [
            *_hung_nights(connection, killed, now),
            *_problems_of_night(night),
            *problems_of_arms(connection),
            *_problems_of_plans(connection),
        ]
        overdue, failed = _overdue_slots(connection, now), _failed_slots(connection)
    # Asking takes the scheduler's lock for a moment, so it is done only if a slot is overdue.
    missed = overdue if overdue and not is_being_attempted(database) else []
    return Health(night, problems + missed + failed)


def problems_of_arms(connection: Connection) -> Iterator[Problem]:
    """Report each arm of a running A/B test that has no lists, or much older ones than others."""
    for arm in read_running_arms(connection):
        which = f"Arm {arm.arm} of the A/B test {arm.experiment}"
        remedy = (
            f"Run {call('run', models=[arm.model])}, or end the test with "
            f"{call('experiments.stop', arm.experiment)}."
        )
        if arm.ended_at is None:
            yield Problem(
                "arm_not_served",
                f"{which} does not get {arm.model}, which has no published lists for "
                f"{arm.unit.plural}. {remedy}",
            )
            continue
        newest = select(func.max(runs.c.finished_at)).join_from(published, fits).join(runs)
        if connection.scalar(newest.where(arm.unit.is_fitted)) - arm.ended_at > OVER_A_NIGHT:
            yield Problem(
                "arm_stale",
                f"{which} gets lists of {arm.model} from {arm.ended_at:%F}, while other models "
                f"have newer ones, so the test is not fair. {remedy}",
            )


def _hung_nights(connection: Connection, killed: list[int], now: datetime) -> Iterator[Problem]:
    nights = select(runs).where(runs.c.kind == "nightly").order_by(runs.c.id.desc())
    whole = connection.execute(nights.where(runs.c.status.in_(["published", "rejected"])).limit(10))
    limit = max([_HUNG_AFTER, *(_HUNG_FACTOR * (r.finished_at - r.started_at) for r in whole)])
    for run in connection.execute(nights.filter_by(status="running")):
        if run.id not in killed and now - run.started_at > limit:
            hours = (now - run.started_at) // timedelta(hours=1)
            yield Problem(
                "night_hung",
                f"Run {run.id} has been running for {counted(hours, 'hour')}, and no other night "
                f"can start. If it hangs, end the process {run.process}.",
            )


def _last_night(connection: Connection, killed: list[int]) -> LastNight | None:
    ended = (runs.c.status != "running") | runs.c.id.in_(killed)
    newest = select(runs).where(runs.c.kind == "nightly", ended).order_by(runs.c.id.desc())
    if not (run := connection.execute(newest.limit(1)).first()):
        return None
    failed = select(fits.c.model).where(fits.c.run_id == run.id, fits.c.error.is_not(None))
    status, error = ("failed", KILLED) if run.status == "running" else (run.status, run.error)
    models = sorted(connection.scalars(failed))
    return LastNight(run.id, status, run.started_at, run.finished_at, error, models)


def _problems_of_night(night: LastNight | None) -> list[Problem]:
    if night is None:
        return [Problem("no_night", "No night has finished yet.")]
    which = f"The last night, run {night.id},"
    if night.status == "failed":
        return [Problem("night_failed", f"{which} failed. {night.error}")]
    if night.status == "rejected":
        return [Problem("night_rejected", str(night.error))]
    if night.failed_models:
        names = " and ".join(night.failed_models)
        return [Problem("model_failed", f"{which} lost {names}. {night.error}")]
    return []


def _problems_of_plans(connection: Connection) -> list[Problem]:
    """Report it if all the planned slots come from schedulers that have no night."""
    notes = connection.scalars(select(slots.c.error).filter_by(status="waiting", attempts=0))
    return [Problem("no_night_planned", NO_NIGHT)] if set(notes) == {NO_NIGHT} else []


def _overdue_slots(connection: Connection, now: datetime) -> list[Problem]:
    """Report each schedule whose latest due slot is still open after the grace period."""
    last_turn = connection.scalar(select(func.max(runs.c.finished_at)).join_from(slots, runs))
    if last_turn and now - last_turn <= SLOT_GRACE:
        return []  # Slots that waited for a scheduled night are only now getting their turn.
    return [
        Problem("slot_missed", f"{_describe(slot)} was missed: the scheduler is not running.")
        for slot in _latest_slots(connection, slots.c.due_at <= now)
        if slot.status in ("waiting", "running") and now - slot.not_before > SLOT_GRACE
    ]


def _failed_slots(connection: Connection) -> list[Problem]:
    """Report each schedule whose latest outcome is a failure, whatever is due or running since."""
    newest = select(func.max(runs.c.started_at)).filter_by(kind="nightly", status="published")
    last_published = connection.scalar(newest)
    problems = []
    for slot in _latest_slots(connection, ERROR.is_not(None) | (slots.c.status == "done")):
        # If the slot started a night, or a later night was published, the check of the last night
        # reports any problem instead.
        has_night = slot.run_id or (last_published and last_published > slot.due_at)
        if slot.error and (slot.status == "done" or not has_night):
            outcome = "was not completed" if slot.status == "done" else "failed"
            problems.append(Problem("slot_failed", f"{_describe(slot)} {outcome}. {slot.error}"))
    return problems


def _latest_slots(connection: Connection, condition: ColumnElement[bool]) -> Sequence[Row[Any]]:
    """Return each schedule's latest slot among those that meet the condition."""
    latest = select(slots.c.schedule, func.max(slots.c.due_at)).where(condition)
    is_latest = tuple_(slots.c.schedule, slots.c.due_at).in_(latest.group_by(slots.c.schedule))
    return connection.execute(select(slots).where(is_latest).order_by(slots.c.schedule)).all()


def _describe(slot: Row[Any]) -> str:
    return f"The slot of the schedule {slot.schedule!r} for {slot.due_at:%F %H:%M} UTC"
