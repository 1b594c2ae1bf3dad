"""Read the time of a scrobble, which is a play as Last.fm and ListenBrainz record it."""

import re

SCROBBLE_COLUMNS = ("played_at", "stamp", "skip")
# Last.fm numbers the scrobbles whose time it does not know from the first second of 1970.
_UNKNOWN_TIME = re.compile(r"\d{1,7}")
_WHOLE_MINUTE = re.compile(r"(?<![\d:+-])\d\d?:\d\d(?::00)?(?![\d:])")


def scrobble_cells(time: str | None) -> dict[str, str]:
    """Return the cells of `SCROBBLE_COLUMNS`. A song that is still playing has no time yet.

    >>> scrobble_cells("31 Jan 2021 12:00")["stamp"], scrobble_cells("1612094400")["stamp"]
    ('start_minute', 'start')
    """
    if not time:
        return {"skip": '"now playing" row'}
    if _UNKNOWN_TIME.fullmatch(time):
        return {"played_at": ""}
    return {"played_at": time, "stamp": "start_minute" if _WHOLE_MINUTE.search(time) else "start"}
