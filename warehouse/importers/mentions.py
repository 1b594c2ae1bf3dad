"""Find the distinct ways in which the input refers to songs, called mentions.

Unlike the rows themselves, the mentions are few enough to parse their names in Python.
"""

from warehouse.db.workspace import Workspace
from warehouse.importers.summary import Summary
from warehouse.text import counted
from warehouse.text.names import first_artist, real_name, song_key

_NAME_COLUMNS = dict.fromkeys(["title", "artist", "credit", "name_key"], "VARCHAR")


def find_mentions(workspace: Workspace, summary: Summary) -> None:
    """Split `staged` into `mentions` of songs and narrow `entries` that refer to them."""
    workspace.run("import/entries")
    named = workspace.stream(
        "SELECT last_row_id, artist, credit, title FROM raw_mentions "
        "WHERE artist IS NOT NULL OR title IS NOT NULL"
    )
    workspace.load(
        "mention_names",
        {"last_row_id": "BIGINT", **_NAME_COLUMNS},
        ((row_id, *_read_names(*names)) for row_id, *names in named),
    )
    [(songless, malformed)] = workspace.run("import/mentions").fetchall()
    if songless:
        summary.notes.append(
            f"Skipped {counted(songless, 'row')} with no song id, artist or title."
        )
    if malformed:
        summary.notes.append(
            f"Ignored a malformed spotify_id, isrc or mbid in {counted(malformed, 'row')}."
        )


def _read_names(
    artist: str | None, credit: str | None, title: str | None
) -> tuple[str | None, ...]:
    artist, credit = first_artist(artist), real_name(credit or artist)
    says_more = artist is not None and artist != credit
    return real_name(title), artist, credit if says_more else None, song_key(artist, title)
