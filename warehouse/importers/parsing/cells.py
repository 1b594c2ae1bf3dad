"""Convert typed values to the text that a CSV file would hold."""

import json
import re
from contextlib import suppress
from datetime import date
from decimal import Decimal
from uuid import UUID

from warehouse.importers.stream import COLUMNS, MAX_TEXT_LENGTH

_HALF_A_CHARACTER = re.compile(r"[\ud800-\udfff]")  # A JSON escape can give a lone surrogate.
_LARGEST_EXACT_FLOAT = 2**53  # Above this, consecutive ids can round to the same float.


class UnreadableValueError(ValueError):
    """A value cannot be converted to a cell. The message is reported as the row's fault."""


def as_cell(column: str, value: object) -> str:
    """Return the value as the text of a cell in `column`, or raise `UnreadableValueError`."""
    text = _genres(value) if column == "genres" else _text(column, value)
    if len(text) > MAX_TEXT_LENGTH:
        raise UnreadableValueError(f"{column} is longer than {COLUMNS[column]:,} characters")
    if not text.isascii() and _HALF_A_CHARACTER.search(text):
        raise UnreadableValueError(f"{column} holds half a Unicode character")
    return text


def _text(column: str, value: object) -> str:
    match value:
        case None:
            return ""
        case str() | int() | date() | UUID():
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


def _genres(value: object) -> str:
    if isinstance(value, str):
        if value.startswith("{") and value.endswith("}"):  # An array of enums arrives like this.
            raise UnreadableValueError("genres is an array of an unknown type: cast it to text[]")
        if value.startswith("["):  # SQLite has no array type, so arrays are JSON text.
            with suppress(json.JSONDecodeError):
                value = json.loads(value)
    genres = value if isinstance(value, list) else [value]
    return "|".join(_text("genres", genre) for genre in genres if genre is not None)
