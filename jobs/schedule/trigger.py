"""Tell APScheduler when a schedule is due."""

from datetime import datetime

from apscheduler.triggers.base import BaseTrigger

from jobs.settings.sections import Schedule


class ScheduleTrigger(BaseTrigger):  # type: ignore[misc]
    """Fires when Debian's cron would, changes of the clock included.

    APScheduler's own `CronTrigger` reads a crontab line differently: its weeks start on Monday,
    and it wants the day of the month and the weekday both to match.
    """

    def __init__(self, schedule: Schedule) -> None:
        self.schedule = schedule

    def get_next_fire_time(self, previous_fire_time: datetime | None, now: datetime) -> datetime:
        return self.schedule.next_after(previous_fire_time or now)
