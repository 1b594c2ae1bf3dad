"""Describe the files that Segue does not read, and say how to export a format that it does."""

import re
from pathlib import Path
from typing import NamedTuple

from warehouse.files.inputs import suffix_of
from warehouse.importers.formats import apple_history
from warehouse.importers.reading.headers import signature
from warehouse.wording import call, option


class _Foreign(NamedTuple):
    name: str
    suffixes: tuple[str, ...]  # Such a file gets its advice even if others beside it are read.
    signature: str  # A regex for the ASCII characters at the file's start.
    advice: str


_AS_M3U = "Open it in a player such as VLC, and save the playlist as M3U8 or XSPF."
_AS_CSV = "Save it as an .xlsx file without a password, or save the sheet as CSV in UTF-8."
_BY_SONG = "Segue needs a row for each song, with the columns artist and title."
_WITHOUT_AN_ARTIST = r"(?![^\r\n]*(?<![\w ])Artist Name)"
_ZIP = r"(?s)\APK\x03\x04"
_XML = r"(?si)\A\s*(?=<).*<"
_FOREIGN = [
    _Foreign(
        "a rekordbox collection",
        (".xml",),
        rf"{_XML}DJ_PLAYLISTS\b",
        "In rekordbox, right-click a playlist and export it to a file as M3U8.",
    ),
    _Foreign(
        "a Traktor NML file",
        (".nml",),
        rf"{_XML}NML\b",
        "In Traktor, right-click a playlist, choose Export Playlist, and pick M3U.",
    ),
    _Foreign(
        "a Windows Media Player playlist (WPL)",
        (".wpl", ".zpl"),
        rf"{_XML}(?:\?[wz]pl|smil)\b",
        'In Windows Media Player, choose "Save list as", and pick M3U.',
    ),
    _Foreign("an ASX playlist", (".asx", ".wax", ".wvx"), rf"{_XML}asx\b", _AS_M3U),
    _Foreign("a Winamp B4S playlist", (".b4s",), rf"{_XML}WinampXML\b", _AS_M3U),
    _Foreign(
        "a cue sheet",
        (".cue",),
        r"(?m)^[ \t]*TRACK \d+ AUDIO\s*$",
        "List its songs in a CSV file with the columns artist and title.",
    ),
    _Foreign(
        "a Serato crate",
        (".crate",),
        r"\Avrsn",
        "In Serato, copy the crate's songs to a History session, and export that as M3U.",
    ),
    _Foreign(
        "Apple Music's or iTunes' own database",
        (".itl", ".musicdb"),
        r"\A(?:hdfm|hfma)",
        "Choose File > Library > Export Library there, which writes XML.",
    ),
    _Foreign("an Excel workbook in another form", (".xlsb",), rf"{_ZIP}.*xl/", _AS_CSV),
    _Foreign(
        "an old Excel workbook, one with a password, or another Office file",
        (".xls",),
        r"\A\x11\x1a",
        _AS_CSV,
    ),
    _Foreign(
        "a spreadsheet",
        (".ods", ".numbers"),
        rf"{_ZIP}.*(?:opendocument\.spreadsheet|Index/Document\.iwa)",
        _AS_CSV,
    ),
    _Foreign(
        "a zip archive among other files, or under another suffix",
        (".zip",),
        rf"{_ZIP}.{{4}}",
        "Name it by itself, as a file that ends in .zip. Unzip it if it is inside another.",
    ),
    _Foreign(
        "a SQLite database",
        (),
        r"\ASQLite format 3",
        "Import the result of a query on it, with {url} and {query}.",
    ),
    _Foreign(
        "a YouTube playlist of video ids without names",
        (".csv",),
        r"(?i)\A\W*Video ID\W+(?:Playlist Video Creation Timestamp|Time Added)\W*[\r\n]",
        "Export the playlist to a CSV file with TuneMyMusic, which adds the names.",
    ),
    _Foreign(
        "YouTube's history as a web page",
        (".html",),
        r"(?si)\A\s*<(?:!doctype )?html.*(?:mdl-|youtube)",
        'Export it again. In Takeout, under "Multiple formats", choose JSON for the history.',
    ),
    _Foreign(
        "Google's record of searches or other activity",
        (),
        r'(?s)\A\s*\[(?=.*"header"\s*:)(?=.*"products"\s*:)',
        "YouTube's plays are in watch-history.json.",
    ),
    _Foreign(
        "Last.fm's scrobbles in XML",
        (".xml",),
        rf"{_XML}(?:lfm|recenttracks)\b",
        "Export them as CSV or JSON.",
    ),
    _Foreign(
        "Apple Music's play activity without artists",
        (),
        apple_history.ACTIVITY_SIGNATURE + _WITHOUT_AN_ARTIST,
        f"Import {apple_history.DAILY_FILE!r} from the same download.",
    ),
    _Foreign(
        "Apple Music's daily count of the plays that a file beside it lists in full",
        (),
        apple_history.DAILY_SIGNATURE,
        f"Import {apple_history.ACTIVITY_FILE!r} from the same download.",
    ),
    _Foreign(
        "Apple Music's list of when each song was last played",
        (),
        signature("Track Name", "Last Played Date", "Is User Initiated"),
        f"Import {apple_history.ACTIVITY_FILE!r} or {apple_history.DAILY_FILE!r} from the same "
        "download, or name their folder.",
    ),
    _Foreign(
        "RateYourMusic's ratings of albums, not songs",
        (".csv",),
        signature("RYM Album", "Rating"),
        _BY_SONG,
    ),
    _Foreign(
        "a Discogs collection of albums, not songs",
        (".csv",),
        signature("Catalog", "Artist", "Title", "Label", "release id"),
        _BY_SONG,
    ),
    _Foreign(
        "a tar, 7z or RAR archive",
        (".tgz", ".tar", ".7z", ".rar"),
        r"(?s)\A(?:7z'\x1c|Rar!\x1a|[^\r\n]{20,400}ustar)",
        "Unpack it, and name its folder.",
    ),
    _Foreign("a PDF document", (), r"\A%PDF-", "Get the same data as a CSV file."),
    _Foreign(
        "an audio file",
        (),
        r"(?s)\A(?:ID3[\x02-\x04]|fLaC|OggS|RIFF.{0,4}WAVE|.{0,4}ftypM4)",
        "Import it, or its folder, with {import_songs}.",
    ),
]


def explain(path: Path, text: str, *, by_suffix: bool = False) -> str | None:
    """Say which format a file that starts so has and what to do, or return None if it has none."""
    for foreign in _FOREIGN:
        is_candidate = not by_suffix or suffix_of(path) in foreign.suffixes
        if is_candidate and re.search(foreign.signature, text):
            advice = foreign.advice.format(
                url=option("url"), query=option("query"), import_songs=call("import_songs")
            )
            return f"{path} is {foreign.name}, which this import does not read. {advice}"
    return None
