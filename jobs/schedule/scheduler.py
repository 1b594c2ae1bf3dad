"""Run nights and refreshes on time, for as long as the process lives."""

import logging
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from threading import Event

from apscheduler.schedulers.background import BackgroundScheduler
from apscheduler.triggers.base import BaseTrigger

from jobs.settings.schedules import Schedule
from warehouse.db.database import SqlDatabase
from warehouse.db.locks import is_held, try_lock
from warehouse.errors import DatabaseFailedError
from warehouse.operations import slots
from warehouse.operations.slots import Slot

log = logging.getLogger(__name__)

# Even when nothing is due, a scheduler must notice that another has died, or that the
# database is back.
_SECONDS_BETWEEN_CHECKS = 30

# Returns why the slot needs another attempt, or None once its outcome is stored.
Attempt = Callable[[Slot], str | None]


@dataclass(frozen=True)
class Scheduler:
    database: SqlDatabase
    schedules: Mapping[str, Schedule]
    attempt: Attempt
    clock: Callable[[], datetime] = lambda: datetime.now(UTC)
    after_failure: Callable[[Slot], None] = lambda slot: None  # Called once the error is stored.

    @property
    def has_night(self) -> bool:
        return any(schedule.job == "night" for schedule in self.schedules.values())

    def serve(self) -> None:
        """Run each slot when it is due, until interrupted.

        APScheduler wakes this thread when a schedule or a retry is due. The work is done here,
        where signals arrive and no exception is swallowed.
        """
        awake = Event()
        timer = BackgroundScheduler(timezone=UTC, job_defaults={"misfire_grace_time": None})
        for schedule in self.schedules.values():
            timer.add_job(awake.set, ScheduleTrigger(schedule))
        timer.add_job(awake.set, "interval", seconds=_SECONDS_BETWEEN_CHECKS)
        self.start()
        timer.start()
        try:
            while True:
                try:
                    while self.tick():
                        pass
                    if retry_at := slots.next_retry(self.database, self.clock()):
                        timer.add_job(
                            awake.set, "date", run_date=retry_at, id="retry", replace_existing=True
                        )
                except DatabaseFailedError as error:
                    log.error("%s Trying again shortly.", error)
                awake.wait()
                awake.clear()
        finally:
            timer.shutdown()

    def start(self) -> None:
        slots.forget_plans(self.database, self.clock(), self.schedules)
        for name, schedule in self.schedules.items():
            due = schedule.next_after(self.clock()).astimezone(schedule.timezone)
            log.info("Schedule %s (%s) is next due at %s.", name, schedule.cron, due)
        if not self.has_night:
            log.warning(slots.NO_NIGHT)

    def tick(self) -> bool:
        """Plan each schedule's next slot, and attempt one that is due. Return whether one was."""
        now = self.clock()
        upcoming = {name: schedule.next_after(now) for name, schedule in self.schedules.items()}
        slots.plan(self.database, upcoming, has_night=self.has_night)
        with try_lock(self.database, slots.SCHEDULER_LOCK) as taken:
            if not taken or is_held(self.database, slots.ATTEMPT_LOCK):
                return False
            if slot := slots.claim(self.database, now, self.schedules):
                self._attempt(slot, self.schedules[slot.schedule])
        return slot is not None

    def _attempt(self, slot: Slot, schedule: Schedule) -> None:
        allowed = schedule.attempts
        label = f"Slot {slot.schedule} of {slot.due_at:%F %H:%M} UTC"
        error: str | None = "Its last attempt died with its scheduler."
        if slot.attempts <= allowed:
            if schedule.job == "night" or slot.attempts > 1:  # A refresh may be due every minute.
                log.info("%s: attempt %d of %d.", label, slot.attempts, allowed)
            try:
                error = self.attempt(slot)
            except KeyboardInterrupt:  # Being stopped uses up no attempt.
                slots.record(self.database, slot, status="waiting", attempts=slot.attempts - 1)
                raise
        if error is None:
            return
        slots.settle(self.database)
        if not slots.is_current(self.database, slot):
            log.error("%s finished its night, but not the work after it. %s", label, error)
            slots.add_error(self.database, slot, error)
        elif slot.attempts < allowed:
            retry_at = self.clock() + schedule.retry_after
            log.error("%s will be tried again at %s. %s", label, f"{retry_at:%T} UTC", error)
            slots.record(self.database, slot, status="waiting", not_before=retry_at, error=error)
        else:
            log.error("%s has failed for good. %s", label, error)
            slots.record(self.database, slot, status="failed", error=error)
        self.after_failure(slot)


class ScheduleTrigger(BaseTrigger):  # type: ignore[misc]
    """Fires when Debian's cron would, changes of the clock included.

    APScheduler's own `CronTrigger` reads a crontab line differently: its weeks start on Monday,
    and it wants the day of the month and the weekday both to match.
    """

    def __init__(self, schedule: Schedule) -> None:
        self.schedule = schedule

    def get_next_fire_time(self, previous_fire_time: datetime | None, now: datetime) -> datetime:
        return self.schedule.next_after(previous_fire_time or now)
