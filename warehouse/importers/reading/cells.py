"""Convert typed values, lists of artists and scrobbles' times to the text of cells."""

import json
import math
import re
from collections.abc import Iterable
from contextlib import suppress
from datetime import date, time, timedelta
from decimal import Decimal
from uuid import UUID

from warehouse.importers.stream import ARTIST_SEPARATOR, COLUMNS, DETAILS, MAX_TEXT_LENGTH

_HALF_A_CHARACTER = re.compile(r"[\ud800-\udfff]")  # A JSON escape can give a lone surrogate.
_LARGEST_EXACT_FLOAT = 2**53  # Above this, consecutive ids can round to the same float.
_ZERO_OR_LESS = re.compile(r"-\d+(?:\.\d+)?|0[0.:-]*")
_DURATION_UNITS = {"duration": timedelta(seconds=1), "duration_ms": timedelta(milliseconds=1)}
_LISTS = ("flags", "avoid")
ARTIST_COLUMNS = ("artist", "credit", "artist_list")
SCROBBLE_COLUMNS = ("played_at", "stamp", "skip")
# Last.fm numbers the scrobbles whose time it does not know from the first second of 1970.
_UNKNOWN_TIME = re.compile(r"\d{1,7}")
_WHOLE_MINUTE = re.compile(r"(?<![\d:+-])\d\d?:\d\d(?::00)?(?![\d:])")


class UnreadableValueError(ValueError):
    """A value cannot be converted to a cell. The message is reported as the row's fault."""


def as_cell(column: str, value: object) -> str:
    """Return the value as the text of a cell in `column`, or raise `UnreadableValueError`."""
    if column in DETAILS:
        return as_detail(column, value)
    text = _joined(column, value) if column == "genres" else _text(column, value)
    if len(text) > MAX_TEXT_LENGTH:
        raise UnreadableValueError(f"{column} is longer than {COLUMNS[column]:,} characters")
    if not text.isascii() and _HALF_A_CHARACTER.search(text):
        raise UnreadableValueError(f"{column} holds half a Unicode character")
    return text


def as_detail(column: str, value: object) -> str:
    """Return the value as the text of a cell in one of the `DETAILS` columns. This never fails.

    A value that cannot be converted becomes a text that the import leaves out, with a notice.
    """
    with suppress(ValueError, RecursionError):
        text = _detail(column, value)[: MAX_TEXT_LENGTH + 1]
        if text.isascii() or not _HALF_A_CHARACTER.search(text):
            return text
    # Any text is a valid album or flag, unless it holds a NUL.
    return "(unreadable)\0" if column in ("album", *_LISTS) else "(unreadable)"


def unless_unknown(number: str) -> str:
    """Return a duration or a year, or "" for the 0 or -1 that formats write if it is unknown."""
    return "" if _ZERO_OR_LESS.fullmatch(number) else number


def _detail(column: str, value: object) -> str:
    match value:
        case float() if math.isnan(value):
            return ""
        case _ if column in _LISTS:
            return _joined(column, value)
        case timedelta() if column in _DURATION_UNITS:
            return _text(column, round(value / _DURATION_UNITS[column], 3))
        case time() if column == "duration":
            return str(value)
        case {"name": str(name)} if column == "album":  # Spotify's API nests the album.
            return name
    return _text(column, value)


def _text(column: str, value: object) -> str:
    match value:
        case None:
            return ""
        case str() | int() | date() | UUID():
            return str(value)
        case time() if column == "time_of_day":
            return str(value)
        case float() if column.endswith("_id") and abs(value) >= _LARGEST_EXACT_FLOAT:
            raise UnreadableValueError(
                f"{column} is a floating-point number too large to be exact: read it as text"
            )
        case float():
            return str(value).removesuffix(".0")  # An id of 7.0 in a REAL column means song 7.
        case list():
            raise UnreadableValueError(
                f"{column} is not text but a list: give each of its items a row of its own"
            )
        case Decimal():
            return f"{value:f}"
    raise UnreadableValueError(f"{column} is not text, a number or a date: cast it to one")


def _joined(column: str, value: object) -> str:
    if isinstance(value, str):
        if value.startswith("{") and value.endswith("}"):  # An array of enums arrives like this.
            raise UnreadableValueError(
                f"{column} is an array of an unknown type: cast it to text[]"
            )
        if value.startswith("["):  # SQLite has no array type, so arrays are JSON text.
            with suppress(json.JSONDecodeError):
                value = json.loads(value)
    items = value if isinstance(value, list) else [value]
    return "|".join(_text(column, item) for item in items if item is not None)


def artist_cells(names: Iterable[str]) -> dict[str, str]:
    """Return the first artist, the whole credit and the list. Empty names are left out."""
    artists = [artist for name in names if (artist := name.strip())]
    return {
        "artist": artists[0] if artists else "",
        "credit": ", ".join(artists),
        "artist_list": ARTIST_SEPARATOR.join(artists),
    }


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
