"""One reader per file format. Each turns a file into `Stream`s and never uses the database.

To add a format, write a reader that yields rows under the column names in `stream.py`, and list it
in `FORMATS`. All formats share the code that checks, identifies and writes the rows.
"""

from collections.abc import Callable, Collection, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple, get_args

from warehouse.importers.formats import (
    aotm,
    apple_history,
    apple_text,
    apple_xml,
    delimited,
    exportify,
    json_array,
    json_lines,
    lastfm,
    listenbrainz,
    m3u,
    movielens,
    mpd,
    parquet,
    pichl,
    pls,
    scrobbler_log,
    spotify,
    spotify_history,
    takeout,
    tunemymusic,
    xspf,
    youtube_history,
)
from warehouse.importers.options import ImportOptions
from warehouse.importers.stream import RowKind, Stream

Reader = Callable[[Path, RowKind, ImportOptions], Iterator[Stream]]
Check = Callable[[Path, RowKind, ImportOptions], bool]


class Format(NamedTuple):
    """A file format: its reader, how to recognise it, and the kinds of rows it can hold."""

    read: Reader
    suffixes: Collection[str]
    signature: str = ""  # A regex for the file's start, used if the suffix is ambiguous.
    kinds: Sequence[RowKind] = ("playlists",)
    check: Check | None = None  # A further test, for what a signature cannot express.
    has_columns: Check | None = None  # Only a plain table has this, as it may hold anything.


_WITH_SONGS: list[RowKind] = ["playlists", "songs"]
_CATALOGUE: list[RowKind] = [*_WITH_SONGS, "ratings"]
# A listener's list leaves out their own playlists' songs, so these are read along with the plays.
_WITH_PLAYS: list[RowKind] = ["playlists", "plays"]
# The keys are the values of the `format` option. A file is read in the first format that fits.
FORMATS = {
    "aotm": Format(aotm.read, [".json"], aotm.SIGNATURE),
    "apple-xml": Format(apple_xml.read, [".xml"], apple_xml.SIGNATURE, ("playlists", "ratings")),
    "jspf": Format(xspf.read_jspf, [".jspf", ".json"], xspf.JSPF_SIGNATURE),
    "m3u": Format(m3u.read, [".m3u", ".m3u8"]),
    "mpd": Format(mpd.read, [".json"], mpd.SIGNATURE),
    "pls": Format(pls.read, [".pls"]),
    "spotify": Format(spotify.read_playlists, [".json"], spotify.PLAYLISTS_SIGNATURE, _WITH_PLAYS),
    "spotify-library": Format(
        spotify.read_library, [".json"], spotify.LIBRARY_SIGNATURE, _WITH_PLAYS
    ),
    "xspf": Format(xspf.read_xspf, [".xspf", ".xml"], xspf.XSPF_SIGNATURE),
    "exportify": Format(
        exportify.read, delimited.SUFFIXES, kinds=_WITH_SONGS, check=exportify.recognise
    ),
    "tunemymusic": Format(tunemymusic.read, delimited.SUFFIXES, tunemymusic.SIGNATURE, _WITH_SONGS),
    "apple-text": Format(apple_text.read, delimited.SUFFIXES, apple_text.SIGNATURE, _CATALOGUE),
    "pichl": Format(pichl.read, delimited.SUFFIXES, pichl.SIGNATURE, _WITH_SONGS),
    "takeout": Format(takeout.read, delimited.SUFFIXES, takeout.SIGNATURE, _WITH_SONGS),
    "movielens": Format(movielens.read, movielens.SUFFIXES, movielens.SIGNATURE, ["ratings"]),
    "spotify-history": Format(
        spotify_history.read_short, [".json"], spotify_history.SHORT_SIGNATURE, ["plays"]
    ),
    "spotify-extended": Format(
        spotify_history.read_extended, [".json"], spotify_history.EXTENDED_SIGNATURE, ["plays"]
    ),
    "listenbrainz": Format(
        listenbrainz.read, listenbrainz.SUFFIXES, listenbrainz.SIGNATURE, ["plays"]
    ),
    "listenbrainz-feedback": Format(
        listenbrainz.read_feedback,
        listenbrainz.SUFFIXES,
        listenbrainz.FEEDBACK_SIGNATURE,
        ["plays"],
    ),
    "youtube": Format(youtube_history.read, [".json"], youtube_history.SIGNATURE, ["plays"]),
    "apple-activity": Format(
        apple_history.read_activity,
        delimited.SUFFIXES,
        apple_history.ACTIVITY_SIGNATURE,
        ["plays"],
        apple_history.names_artists,
    ),
    "apple-daily": Format(
        apple_history.read_daily,
        delimited.SUFFIXES,
        apple_history.DAILY_SIGNATURE,
        ["plays"],
        apple_history.stands_alone,
    ),
    "scrobbler-log": Format(
        scrobbler_log.read, scrobbler_log.SUFFIXES, scrobbler_log.SIGNATURE, ["plays"]
    ),
    "lastfm-json": Format(lastfm.read_json, [".json"], lastfm.JSON_SIGNATURE, ["plays"]),
    "lastfm": Format(lastfm.read_csv, delimited.SUFFIXES, kinds=["plays"], check=lastfm.is_csv),
    "parquet": Format(parquet.read, parquet.SUFFIXES, parquet.SIGNATURE, get_args(RowKind)),
    "json": Format(
        json_array.read,
        [".json"],
        json_array.SIGNATURE,
        get_args(RowKind),
        json_array.is_flat_array,
        json_array.has_columns,
    ),
    "jsonl": Format(
        json_lines.read, json_lines.SUFFIXES, "", get_args(RowKind), None, json_lines.has_columns
    ),
    "csv": Format(
        delimited.read, delimited.SUFFIXES, "", get_args(RowKind), None, delimited.has_columns
    ),
}
