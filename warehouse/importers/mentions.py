"""The distinct ways in which the rows mention songs. Far fewer than rows, they pass through Python."""

from warehouse.importers.summary import Summary, counted
from warehouse.names import first_artist, real_name, song_key
from warehouse.workspace import Workspace

_NAME_COLUMNS = dict.fromkeys(["mention", "title", "artist", "credit", "name_key"], "VARCHAR")


def find_mentions(workspace: Workspace, summary: Summary) -> None:
    """Split `staged` into `mentions` of songs, and narrow `entries` that refer to them."""
    workspace.run("import/entries")
    named = workspace.stream(
        "SELECT mention::VARCHAR, artist, title FROM raw_mentions "
        "WHERE artist IS NOT NULL OR title IS NOT NULL"
    )
    workspace.load("mention_names", _NAME_COLUMNS, (_read_names(*row) for row in named))
    [(songless, malformed)] = workspace.run("import/mentions").fetchall()
    if songless:
        summary.notes.append(
            f"Skipped {counted(songless, 'row')} with no song id, artist or title."
        )
    if malformed:
        summary.notes.append(
            f"Ignored a malformed Spotify id, ISRC or MusicBrainz id in {counted(malformed, 'row')}."
        )


def _read_names(mention: str, credit: str | None, title: str | None) -> tuple[str | None, ...]:
    artist = first_artist(credit)
    says_more = artist is not None and artist != credit
    return mention, real_name(title), artist, credit if says_more else None, song_key(artist, title)
