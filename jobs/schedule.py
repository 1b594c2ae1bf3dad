"""Run nights on time, for as long as the process lives."""

import logging
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from threading import Event

from apscheduler.schedulers.background import BackgroundScheduler

from jobs.config.settings import Schedule
from warehouse.db.database import Database
from warehouse.db.locks import is_held, try_lock
from warehouse.errors import DatabaseFailedError
from warehouse.operations import slots
from warehouse.operations.slots import Slot

log = logging.getLogger(__name__)

# Returns why the slot needs another attempt, or None once its outcome is stored.
Attempt = Callable[[Slot], str | None]


@dataclass(frozen=True)
class Scheduler:
    database: Database
    schedules: Mapping[str, Schedule]
    attempt: Attempt
    clock: Callable[[], datetime] = lambda: datetime.now(UTC)

    def serve(self) -> None:
        """Tick until interrupted.

        APScheduler only rings the bell, each quarter minute and however late. The work is done on
        this thread, where signals arrive and no exception is swallowed.
        """
        bell = Event()
        ringer = BackgroundScheduler(timezone=UTC)
        ringer.add_job(bell.set, "cron", second="*/15", misfire_grace_time=None, coalesce=True)
        self.start()
        ringer.start()
        try:
            while True:
                try:
                    self.tick()
                except DatabaseFailedError as error:
                    log.error("%s Trying again shortly.", error)
                bell.wait()
                bell.clear()
        finally:
            ringer.shutdown()

    def start(self) -> None:
        slots.forget_plans(self.database, self.clock(), self.schedules)
        for name, schedule in self.schedules.items():
            due = schedule.next_after(self.clock()).astimezone(schedule.timezone)
            log.info("Schedule %s (%s) is next due at %s.", name, schedule.cron, due)

    def tick(self) -> None:
        """Plan each schedule's next slot, and attempt one that is due."""
        now = self.clock()
        upcoming = {name: schedule.next_after(now) for name, schedule in self.schedules.items()}
        slots.plan(self.database, upcoming)
        with try_lock(self.database, slots.SCHEDULER_LOCK) as taken:
            if not taken or is_held(self.database, slots.ATTEMPT_LOCK):
                return
            if slot := slots.claim(self.database, now, self.schedules):
                self._attempt(slot, self.schedules[slot.schedule])

    def _attempt(self, slot: Slot, schedule: Schedule) -> None:
        allowed = schedule.retries + 1
        label = f"Slot {slot.schedule} of {slot.due_at:%F %H:%M} UTC"
        error: str | None = "Its last attempt died with its scheduler."
        if slot.attempts <= allowed:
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
