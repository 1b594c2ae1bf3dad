"""Split the artists in Exportify's CSV, which has joined them in three ways.

- One Exportify writes "A, B", escapes a comma in a name with a backslash, and lists the artists'
  ids in another column.
- The other wrote "A,B" until mid-2025, with no escapes, and at first with ids.
- Since then it writes "A;B", under the same header. In those files a comma is part of a name.
"""

import re
from collections.abc import Iterator

from warehouse.importers.reading.cells import artist_cells
from warehouse.importers.stream import Stream

# "Earth, Wind & Fire" and "40,000 Lanterns" are one artist each.
TIGHT_COMMA = re.compile(r"(?<![\d\\]),(?!\s)|(?<=\d),(?![\s\d])")
_SPACED_COMMA = re.compile(r"(?<!\\),\s")
_ANY_COMMA = re.compile(r"(?<!\\),")
_SEMICOLON = re.compile(r";(?=\S)")  # With a space after it, a semicolon is part of a name.
_YEAR_AND_MONTH = re.compile(r"\b20\d\d(?:-\d\d)?\b")
_SEMICOLONS_SINCE = "2025-09"
# A few names hold a semicolon, so one such credit does not outweigh many with commas.
_COMMAS_PER_SEMICOLON = 3


def joins_with_semicolons(stream: Stream) -> bool:
    """Read all rows of a file without artist ids, and decide how it joins its artists.

    If no credit has a semicolon, the file must show that it is new, by its `ISRC` column or its
    dates, and no name next to a comma may also stand alone.
    """
    credits, is_new = set[str](), "isrc" in stream.columns
    for credit, added_at in _credits_and_dates(stream):
        credits.add(credit)
        month = _YEAR_AND_MONTH.search(added_at)
        is_new = is_new or bool(month and month[0] >= _SEMICOLONS_SINCE)
    with_commas = [names for names in map(TIGHT_COMMA.split, credits) if len(names) > 1]
    if semicolons := sum(bool(_SEMICOLON.search(credit)) for credit in credits):
        return len(with_commas) <= _COMMAS_PER_SEMICOLON * semicolons
    has_new_header = "explicit" in stream.columns and "record label" in (
        header.casefold() for header in stream.unread_columns
    )
    is_list = any(name in credits for names in with_commas for name in names if name)
    return is_new and has_new_header and not is_list and len(with_commas) <= _COMMAS_PER_SEMICOLON


def split_credit(credit: str, ids: str, *, semicolons: bool) -> dict[str, str]:
    """Return the cells for a credit. `artist_list` is empty if the row cannot tell its artists."""
    if semicolons:
        return artist_cells(_SEMICOLON.split(credit))
    likeliest = _split_at_commas(credit, ids)
    if ids:
        count = len(re.split("[,;]", ids))
        others = (_split(separator, credit) for separator in (_SEMICOLON, _ANY_COMMA))
        for names in (likeliest, [_unescaped(credit)], *others):
            if len(names) == count:
                return artist_cells(names)
    is_certain = not ids and not _ANY_COMMA.search(credit)
    return artist_cells(likeliest) | ({} if is_certain else {"artist_list": ""})


def _split_at_commas(credit: str, ids: str) -> list[str]:
    """Split a credit that is joined by commas.

    A comma followed by a space separates artists only if the row has more artist ids than the other
    commas account for.
    """
    names = _split(TIGHT_COMMA, credit)
    return names if len(names) > ids.count(",") else _split(_SPACED_COMMA, credit)


def _split(separator: re.Pattern[str], credit: str) -> list[str]:
    return [*map(_unescaped, separator.split(credit))]


def _unescaped(name: str) -> str:
    return name.replace("\\,", ",")


def _credits_and_dates(stream: Stream) -> Iterator[tuple[str, str]]:
    for row in stream.rows:
        cells = dict(zip(stream.columns, row[2:], strict=True))
        yield str(cells.get("artist") or "").strip(), str(cells.get("added_at") or "")
