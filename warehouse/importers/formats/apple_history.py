"""Read the listening history in a copy of one's data from Apple: every play, or each day's counts.

Only the columns that are declared here are read. The files also hold the Apple id, addresses and
devices.
"""

from collections.abc import Iterator
from pathlib import Path

from warehouse.files.inputs import is_file
from warehouse.importers.formats import delimited
from warehouse.importers.options import ImportOptions
from warehouse.importers.reading.amending import Cells, expanded, rewritten
from warehouse.importers.reading.headers import signature
from warehouse.importers.reading.labels import split_label
from warehouse.importers.stream import PRIVATE_PLAY, RowKind, Stream
from warehouse.schema.inputs import SHORTEST_LISTEN_MS

ACTIVITY_FILE = "Apple Music Play Activity.csv"
DAILY_FILE = "Apple Music - Play History Daily Tracks.csv"
ACTIVITY_SIGNATURE = signature("Play Duration Milliseconds", "Event End Timestamp")
DAILY_SIGNATURE = signature("Track Description", "Date Played", "Play Count")

_ACTIVITY = delimited.Dialect(
    headers={
        "artist": ["Artist Name"],
        "title": ["Song Name", "Content Name"],
        "album": ["Album Name"],
        "genres": ["Genre"],
        "duration_ms": ["Media Duration In Milliseconds"],
        "played_at": ["Event End Timestamp"],
        "started_at": ["Event Start Timestamp"],
        "ms_played": ["Play Duration Milliseconds"],
        "from_ms": ["Start Position In Milliseconds"],
        "event": ["Event Type"],
        "ending": ["End Reason Type"],
    },
    is_closed=True,
)
_DAILY = delimited.Dialect(
    headers={
        "song_id": ["Track Description"],  # It is "Artist - Title", and is split below.
        "played_at": ["Date Played"],
        "plays": ["Play Count"],
        "skips": ["Skip Count"],
        "is_ignored": ["Ignore For Recommendations"],
    },
    is_closed=True,
)
_SKIPS = ("TRACK_SKIPPED", "MANUALLY_SELECTED")


def names_artists(path: Path, kind: RowKind, options: ImportOptions) -> bool:
    """Check a file of play activity. Apple's newer ones have no column for the artist."""
    return delimited.has_columns(path, kind, options, _ACTIVITY)


def stands_alone(path: Path, kind: RowKind, options: ImportOptions) -> bool:
    """Check that no readable play activity, which has the same plays, lies beside daily counts."""
    activity = path.with_name(ACTIVITY_FILE)
    return not (is_file(activity) and names_artists(activity, kind, options))


def read_activity(path: Path, kind: RowKind, options: ImportOptions) -> Iterator[Stream]:
    for stream in delimited.read(path, kind, options, _ACTIVITY):
        yield rewritten(stream, _play, adds=["stamp", "skipped", "skip"])


def read_daily(path: Path, kind: RowKind, options: ImportOptions) -> Iterator[Stream]:
    for stream in delimited.read(path, kind, options, _DAILY):
        yield expanded(stream, _counts, adds=["artist", "title", "skipped", "skip"])


def _play(cells: Cells) -> Cells:
    """Apple writes a row whenever playback stops, so a pause or a seek cuts one play in parts."""
    if cells.get("event", "").upper() not in ("", "PLAY_END"):
        return {"skip": "non-play event"}
    if not cells.get("title"):
        return {"skip": "nameless row"}
    played, start = (_number(cells.get(column, "")) for column in ("ms_played", "from_ms"))
    if not cells.get("ms_played") or played < 0:
        return {"skip": "untimed fragment"}
    if start >= SHORTEST_LISTEN_MS:
        return {"skip": "resumed play"}
    is_skip = played < SHORTEST_LISTEN_MS and cells.get("ending", "").upper().startswith(_SKIPS)
    end = cells.get("played_at")
    when = {"stamp": "end"} if end else {"played_at": cells.get("started_at", "")}
    return cells | when | {"skipped": str(is_skip)}


def _counts(cells: Cells) -> list[Cells]:
    """Return a row for the day's plays of a song and another for its skips."""
    if (label := cells.get("song_id", "")) in ("", "N/A"):
        return [{"skip": "nameless row"}]
    if cells.get("is_ignored", "").lower() == "true":
        return [{"skip": PRIVATE_PLAY}]
    song = {column: name or "" for column, name in split_label(label).items()}
    song["played_at"] = cells.get("played_at", "")
    rows = [
        song | {"plays": count, "skipped": str(column == "skips")}
        for column in ("plays", "skips")
        if (count := cells.get(column, "")).strip("0.,")
    ]
    return rows or [{"skip": "unfinished play"}]


def _number(cell: str) -> float:
    """Text that is no number gives 0. In `ms_played`, the loader then reports it."""
    try:
        return float(cell.replace(",", ".") if cell.endswith(",0") else cell.replace(",", ""))
    except ValueError:
        return 0
