"""Read a MovieLens ratings file, with the titles, genres and listeners in the files beside it."""

import re
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from warehouse.errors import BadInputError
from warehouse.files.inputs import is_file, opening, unpacked
from warehouse.files.text import read_lines
from warehouse.importers.formats import delimited
from warehouse.importers.options import ImportOptions
from warehouse.importers.stream import Listener, Row, RowKind, Stream
from warehouse.text import counted

_TABS = r"\A\s*\d+\t\d+\t\d+\t\d+\s"
_COLONS = r"\A\s*\d+::\d+::[\d.]+::\d+\s"
_CSV = r'\A"?userId"?,"?movieId"?,"?rating\b'
SIGNATURE = f"{_TABS}|{_COLONS}|{_CSV}"
SUFFIXES = (".data", ".dat", ".csv")

_RATINGS_FILES = {"u.data", "ratings.dat", "ratings.csv"}
_RATING_COLUMNS = ["listener_id", "song_id", "rating", "rated_at"]
_WHOLE_STARS, _HALF_STARS = (1.0, 5.0), (0.5, 5.0)
_YEAR = re.compile(r"\((\d{4})(?:[-–]\d{0,4})?\)(?:\)| \(V\))?\s*$")
_OLDER_ENCODING = "latin-1"  # That of 100K and 1M. The later sets are UTF-8.
_NO_GENRE = "(no genres listed)"
# Each row of u.item ends with one flag for each of these genres.
_FLAGGED_GENRES = (
    "Action", "Adventure", "Animation", "Children's", "Comedy", "Crime", "Documentary", "Drama",
    "Fantasy", "Film-Noir", "Horror", "Musical", "Mystery", "Romance", "Sci-Fi", "Thriller", "War",
    "Western",
)  # fmt: skip
# users.dat gives an occupation as an index into this list.
_OCCUPATIONS = (
    "other", "academic/educator", "artist", "clerical/admin", "college/grad student",
    "customer service", "doctor/health care", "executive/managerial", "farmer", "homemaker",
    "K-12 student", "lawyer", "programmer", "retired", "sales/marketing", "scientist",
    "self-employed", "technician/engineer", "tradesman/craftsman", "unemployed", "writer",
)  # fmt: skip


def read(path: Path, kind: RowKind, options: ImportOptions) -> Iterator[Stream]:
    text = opening(path)
    if "::" in text:
        return _read_colons(path, options.encoding)
    return _read_csv(path, options) if "movieId" in text else _read_100k(path, options.encoding)


def without_companions(files: Sequence[Path], named: Collection[Path]) -> list[Path]:
    """Keep only the full ratings file of a MovieLens folder, not its README, tags or folds.

    Files that the user named, and files in other folders, are always kept.
    """
    ratings = [
        path
        for path in files
        if unpacked(path).name in _RATINGS_FILES and re.search(SIGNATURE, opening(path))
    ]
    folders = {path.parent for path in ratings}
    return [
        path
        for path in files
        if path in ratings or path.parent not in folders or path.resolve() in named
    ]


def _read_100k(path: Path, encoding: str | None) -> Iterator[Stream]:
    source, encoding = "ml-100k", encoding or _OLDER_ENCODING
    if items := _beside(path, "u.item"):
        yield _songs(items, source, map(_with_named_genres, _rows(items, "|", 24, encoding)))
    users = _beside(path, "u.user")
    listeners = _listeners(users, "|", _listener_of_100k, encoding) if users else ()
    rows = _rows(path, "\t", len(_RATING_COLUMNS), encoding)
    ratings = _ratings(path, rows, users)
    yield replace(ratings, source=source, scale=_WHOLE_STARS, listeners=listeners)


def _read_colons(path: Path, encoding: str | None) -> Iterator[Stream]:
    users = _beside(path, "users.dat")  # MovieLens 10M, the first with half stars, lacks it.
    source, scale = ("ml-1m", _WHOLE_STARS) if users else ("ml-10m", _HALF_STARS)
    encoding = encoding or (_OLDER_ENCODING if users else None)
    if movies := _beside(path, "movies.dat"):
        yield _songs(movies, source, _rows(movies, "::", 3, encoding))
    listeners = _listeners(users, "::", _listener_of_1m, encoding) if users else ()
    rows = _rows(path, "::", len(_RATING_COLUMNS), encoding)
    ratings = _ratings(path, rows, users)
    yield replace(ratings, source=source, scale=scale, listeners=listeners)


def _read_csv(path: Path, options: ImportOptions) -> Iterator[Stream]:
    # These data sets have different users, and only the folder's name tells them apart.
    folder = path.resolve().parent.name
    source = folder if re.fullmatch(r"ml-[\w-]{1,50}", folder) else "movielens"
    if movies := _beside(path, "movies.csv"):
        for stream in delimited.read(movies, "songs", replace(options, columns={})):
            rows = ([None if cell == _NO_GENRE else cell for cell in row] for row in stream.rows)
            yield _with_years(replace(stream, source=source, rows=rows))
    for stream in delimited.read(path, "ratings", options):
        yield replace(stream, source=source, scale=_HALF_STARS)


def _beside(path: Path, name: str) -> Path | None:
    return next(filter(is_file, map(path.with_name, [name, f"{name}.gz"])), None)


def _rows(path: Path, separator: str, width: int, encoding: str | None) -> Iterator[Row]:
    """Yield the rows of a file that has neither a header nor quoting."""
    for number, line in enumerate(read_lines(path, encoding), start=1):
        cells = line.strip().split(separator)
        if len(cells) == width:
            yield (number, None, *cells)
        elif any(cells):
            yield (number, f"has {counted(len(cells), 'cell')}, not {width}", *[None] * width)


def _ratings(path: Path, rows: Iterator[Row], users: Path | None) -> Stream:
    others = [users] if users else []
    return Stream("ratings", path, path.name, _RATING_COLUMNS, rows, other_files=others)


def _songs(path: Path, source: str, rows: Iterator[Row]) -> Stream:
    rows = ([None if cell == _NO_GENRE else cell for cell in row] for row in rows)
    columns = ["song_id", "title", "genres"]
    return _with_years(Stream("songs", path, path.name, columns, rows, source=source))


def _with_years(films: Stream) -> Stream:
    """Add the year that follows each film's title in brackets. The title keeps it."""
    if "year" in films.columns or "title" not in films.columns:
        return films
    place = 2 + films.columns.index("title")
    rows = ((*row, "".join(_YEAR.findall(str(row[place])))) for row in films.rows)
    return replace(films, columns=[*films.columns, "year"], rows=rows)


def _with_named_genres(row: Row) -> Row:
    flags = zip(_FLAGGED_GENRES, row[-len(_FLAGGED_GENRES) :], strict=True)
    return (*row[:4], "|".join(genre for genre, flag in flags if flag == "1"))


def _listeners(
    path: Path, separator: str, make: Callable[..., Listener], encoding: str | None
) -> Iterator[Listener]:
    for line, fault, *cells in _rows(path, separator, len(Listener._fields), encoding):
        if fault:
            raise BadInputError(f"{path}, line {line}: {fault}.")
        try:
            yield make(*cells)
        except ValueError as error:
            raise BadInputError(f"{path}, line {line}: {error}.") from None


def _listener_of_100k(key: str, age: str, gender: str, occupation: str, zip_code: str) -> Listener:
    if not re.fullmatch(r"[0-9]{0,3}", age):
        raise ValueError(f"the age {age[:40]!r} is not a number of years")
    return Listener(key, int(age) if age else None, gender, occupation, zip_code)


def _listener_of_1m(key: str, gender: str, age: str, code: str, zip_code: str) -> Listener:
    occupation = {str(place): name for place, name in enumerate(_OCCUPATIONS)}.get(code, code)
    return _listener_of_100k(key, age, gender, occupation, zip_code)
