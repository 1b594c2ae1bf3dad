"""Decide which of a table's columns are read, by its headers and by its first rows' values."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple

from warehouse.errors import BadInputError
from warehouse.importers.reading import headers
from warehouse.importers.stream import DETAILS
from warehouse.links import without_credentials
from warehouse.text import listed
from warehouse.wording import option

Shape = Literal["day", "moment", "clock", "length", "epoch", "number", "truth", "text", "empty"]
Sample = Sequence[Sequence[str]]

_CLOCK = r"(?:[01]?\d|2[0-3]):[0-5]\d(?::[0-5]\d(?:\.\d+)?)?(?:\s?[ap]\.?m\.?)?"
_ZONE = r"\s?(?:z|utc|gmt)?(?:[+-]\d\d(?::?\d\d)?)?"
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_DAY = (
    r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?(?:\d{1,4}[-/.]\d\d?[-/.]\d{1,4}"
    rf"|\d\d?(?:[a-z]{{2}}|\.)?[ -]{_MONTH},?[ -]\d{{2,4}}|{_MONTH} \d\d?(?:[a-z]{{2}})?,? \d{{4}})"
)
# A value has the first shape that fits it.
_SHAPES: dict[Shape, str] = {
    "day": rf"{_DAY}(?:[t ]0?0:00(?::00)?)?",
    "moment": rf"{_DAY}(?:t|,?\s(?:at )?){_CLOCK}{_ZONE}",
    "clock": _CLOCK + _ZONE,
    "epoch": r"[12]\d{9}(?:\d{3})?(?:\.\d+)?",
    "number": r"[-+]?\d[\d.,]*",
    "truth": "true|false|yes|no",
}
_TIME_COLUMNS = {"plays": "played_at", "ratings": "rated_at"}
# These three are matched against a header's letters.
_OF_A_CLOCK = re.compile(r"time|hour|start|clock|zeit|heure|hora|^ora|tijd|czas|время|時|时")
_OF_A_TIME = re.compile(
    rf"{_OF_A_CLOCK.pattern}|dat[eua]|day|week|when|utc|unix|epoch|played|listen|scrobbl|creat"
    r"|fecha|дата|日"
)
_OF_SOMETHING_ELSE = re.compile(
    r"first|last(?!fm)|releas|album|add|birth|modif|updat|regist|join|signup|export|expir|length"
    r"|duration|total|account|user|^(?:play|track|song)time$|id$"
)
_MAX_SHOWN = 40


class Layout(NamedTuple):
    places: dict[str, int]  # The position of each canonical column.
    unread: list[str]  # The headers of the other columns.
    notes: list[str]


def lay_out(
    known: headers.KnownHeaders, header: Sequence[str], sample: Sample, where: str
) -> Layout:
    """Find each column's position. Refuse a header with a missing or repeated column.

    A detail such as the album never refuses a table, so the first of its columns is taken.
    """
    found = headers.recognise(known, header)
    for column, name in known.chosen.items():
        if name and column not in found:
            raise BadInputError(
                f"{where}: found the columns {_shown(header)}, but {option('columns')} names "
                f"{name!r}."
            )
    places = {column: its_places[0] for column, its_places in found.items()}
    if needs := headers.missing(known.kind, places):
        raise BadInputError(f"{where}: {_why_not(known, header, sample, places, needs)}")
    for column, its_places in found.items():
        if len(its_places) > 1 and column not in DETAILS:
            raise BadInputError(f"{where}: {column} heads two columns.")
    if known.is_closed:
        return Layout(places, [], [])
    column = _TIME_COLUMNS.get(known.kind, "")
    if column in places.keys() - known.chosen and _shape(sample, places[column]) == "length":
        del places[column]  # Players head a song's length "Time".
    times = find_times(known, header, sample, places)
    notes = [
        f"Read the column {_shown([header[place]])} as {column}, going by its values. To leave it "
        f"unread, use {option('columns', {column: ''})}."
        for column, place in times.items()
        if place != places.get(column)
    ]
    places |= times
    unread = (cell.strip() for place, cell in enumerate(header) if place not in places.values())
    return Layout(places, [without_credentials(cell) for cell in unread if cell], notes)


def find_times(
    known: headers.KnownHeaders, header: Sequence[str], sample: Sample, places: Mapping[str, int]
) -> dict[str, int]:
    """Find the columns that say when a song was played or rated, where the headers do not suffice.

    That is a column of times under an unknown header, or the time of day beside a column of dates.
    """
    if not (column := _TIME_COLUMNS.get(known.kind)) or "time_of_day" in places:
        return {}
    shapes = [_shape(sample, place) for place in range(len(header))]
    spare = {
        place: name
        for place, name in enumerate(map(headers.plain, header))
        if place not in places.values() and not _OF_SOMETHING_ELSE.search(name)
    }

    def first(shape: Shape, named: re.Pattern[str] | None = None) -> int | None:
        fitting = (at for at, name in spare.items() if not named or named.search(name))
        return next((at for at in fitting if shapes[at] == shape), None)

    day, clock = places.get(column), first("clock", _OF_A_CLOCK)
    if day is not None and shapes[day] not in ("day", "clock"):
        return {}
    if column not in known.chosen:
        for exact in (first("moment", _OF_A_TIME), first("epoch", _OF_A_TIME), first("moment")):
            if exact is not None:
                return {column: exact}
        if day is None:
            day = first("day", _OF_A_TIME)
        elif shapes[day] == "clock":
            day, clock = first("day"), day
    if day is None:
        return {}
    if clock is None or "time_of_day" in known.chosen:
        return {column: day}
    return {column: day, "time_of_day": clock}


def _values(sample: Sample, place: int) -> list[str]:
    return [text for row in sample if place < len(row) and (text := row[place].strip())]


def _shape(sample: Sample, place: int) -> Shape:
    """Return the shape that most of a column's values have."""
    filled = [value.lower()[:60] for value in _values(sample, place)]
    if len(filled) >= 3 and all(re.fullmatch(r"[1-9]:\d\d", value) for value in filled):
        return "length"  # It is less likely that someone listens only before ten in the morning.
    shapes = Counter(map(_shape_of_one, filled))
    return shapes.most_common(1)[0][0] if shapes else "empty"


def _shape_of_one(value: str) -> Shape:
    return next((shape for shape, regex in _SHAPES.items() if re.fullmatch(regex, value)), "text")


def _why_not(
    known: headers.KnownHeaders,
    header: Sequence[str],
    sample: Sample,
    places: Mapping[str, int],
    needs: Sequence[str],
) -> str:
    """Explain why a table lacks columns. Suggest naming one only if another could hold it."""
    filled = [cell for cell in header if cell.strip()]
    if len(filled) == 1 and len(headers.recognise(known, re.split("[,;\t|]", filled[0]))) > 1:
        return (
            "each line is one quoted cell, as a spreadsheet saves a file that it did not split "
            "into columns. Import the original file, or split the cells with Text to Columns."
        )
    if not places and _is_data(header, sample):
        example = "artist,title" if "artist" in known.headers else needs[0].split()[0]
        return (
            "the header is missing, because this line already holds values. Add a first line that "
            f"names the columns in their order, such as {example}."
        )
    lack = f"found the columns {_shown(header)}, but {known.kind} also need {' and '.join(needs)}."
    named = [place for place, cell in enumerate(header) if cell.strip()]
    spare = [_shape(sample, place) for place in named if place not in places.values()]
    wanted = [need.split()[0] for need in needs]
    if "song_id" in wanted and "artist" in known.headers:
        names = [name for name in ("artist", "title") if name not in places]
        if len(names) == 1 or spare.count("text") > 1 or "empty" in spare:
            wanted = [*(name for name in wanted if name != "song_id"), *names]
    labels = (_values(sample, place) for place in named)
    if "artist" in wanted and any(each and all(" - " in v for v in each) for each in labels):
        return f'{lack} Split "Artist - Title" into two columns, artist and title.'
    if not _could_hold(spare, wanted):
        form = ", as numbers" if wanted == ["rating"] else ""
        return f"{lack} No other column holds that{form}, so add it to the table."
    example = option("columns", dict.fromkeys(wanted, "HEADER"))
    otherwise = "" if places else " If that line is no header, add one above it."
    return f"{lack} Say which is which, as in {example}.{otherwise}"


def _could_hold(spare: Sequence[Shape], wanted: Sequence[str]) -> bool:
    """Check that there is a column for each that is wanted: text for a name, and no date."""
    texts = sum(shape in ("text", "empty") for shape in spare)
    numbers = sum(shape in ("number", "epoch", "empty") for shape in spare)
    usable = sum(shape not in ("day", "moment", "clock", "length") for shape in spare)
    names = sum(name in ("artist", "title") for name in wanted)
    return usable >= len(wanted) and texts >= names and numbers >= wanted.count("rating")


def _is_data(header: Sequence[str], sample: Sample) -> bool:
    """Check whether the supposed header has a number or a date, or a name that recurs below it."""
    cells = [cell.strip() for cell in header]
    if any(_shape_of_one(cell.lower()[:60]) != "text" or "://" in cell for cell in cells):
        return True
    rows = (row for row in sample if [*row] != [*header])
    return any(a and a == b.strip() for row in rows for a, b in zip(cells, row, strict=False))


def _shown(header: Sequence[str]) -> str:
    cells = [without_credentials(cell.strip())[:_MAX_SHOWN] for cell in header]
    return listed(cells, limit=_MAX_SHOWN) or "(none)"
