"""Times as people write them: cron expressions and durations."""

import re
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

from cronsim import CronSim, CronSimError

_NICKNAMES = {
    "@hourly": "0 * * * *",
    "@daily": "0 0 * * *",
    "@midnight": "0 0 * * *",
    "@weekly": "0 0 * * 0",
    "@monthly": "0 0 1 * *",
    "@yearly": "0 0 1 1 *",
    "@annually": "0 0 1 1 *",
}
_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86400}
_DURATION = re.compile(r"(\d{1,5}(?:\.\d+)?) ?(s|m|h|d|(?:sec|second|min|minute|hour|day)s?)")


def check_cron(expression: str) -> str:
    """The five fields of a crontab line that comes round."""
    expression = _NICKNAMES.get(expression.strip(), expression)
    try:
        if len(expression.split()) != 5:
            raise CronSimError("it needs five fields")
        next(CronSim(expression, datetime.now(UTC)))
    except (CronSimError, StopIteration) as error:
        raise ValueError(
            f"not a crontab time such as '0 3 * * *' ({error or 'never due'})"
        ) from None
    return expression


def next_time(cron: str, zone: ZoneInfo, after: datetime) -> datetime:
    """Return when Debian's cron would next fire, changes of the clock included."""
    times = (time.astimezone(UTC) for time in CronSim(cron, after.astimezone(zone)))
    # During a repeated hour, the next time on the wall may have passed once already.
    return next(time for time in times if time > after)


def parse_duration(text: object) -> timedelta:
    if not (isinstance(text, str) and (found := _DURATION.fullmatch(text.strip().lower()))):
        raise ValueError("a duration is a number and a unit, such as 90s, 5m, 26h or 2d")
    return timedelta(seconds=float(found[1]) * _SECONDS[found[2][0]])


def parse_expiry(when: str | datetime | timedelta) -> datetime:
    """Return a future time, from a duration or an ISO time. Without a zone it is in UTC."""
    now = datetime.now(UTC)
    if not isinstance(when, datetime | timedelta):
        try:
            is_duration = _DURATION.fullmatch(str(when).strip().lower())
            when = parse_duration(when) if is_duration else datetime.fromisoformat(str(when))
        except ValueError:
            raise ValueError("give a duration such as 7d, or a time such as 2030-01-31") from None
    time = now + when if isinstance(when, timedelta) else when.replace(tzinfo=when.tzinfo or UTC)
    if time <= now:
        raise ValueError("that time has passed")
    return time


def describe_duration(duration: timedelta) -> str:
    seconds = abs(duration.total_seconds())
    unit = next((unit for unit in "dhm" if seconds >= 2 * _SECONDS[unit]), "s")
    return f"{seconds / _SECONDS[unit]:.0f}{unit}"
