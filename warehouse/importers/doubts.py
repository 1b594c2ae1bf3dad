"""Say in the summary where an import had to guess, with a count and an example."""

from collections.abc import Sequence

from warehouse.db.workspace import Workspace
from warehouse.importers.stream import Stream
from warehouse.importers.summary import Summary
from warehouse.text import counted

_MAX_EXAMPLE = 40


def settle_copies(workspace: Workspace, streams: Sequence[Stream], summary: Summary) -> None:
    """Where several files have a playlist's id, keep the latest copy or join their parts."""
    if len(streams) < 2:
        return
    for are_copies, playlists, key, name, stream in workspace.run(
        "import/staging/copies"
    ).fetchall():
        found, example = counted(playlists, "playlist"), repr(name or key)
        summary.notes.append(
            f"Found several copies of {found}, and kept the latest. "
            f"For {example}, that is the one in {streams[stream].path.name}."
            if are_copies
            else f"Joined the rows of {found} from several files, such as {example}. "
            "If the files are copies from different days, import only the latest."
        )


def note_missing_positions(
    workspace: Workspace, streams: Sequence[Stream], summary: Summary
) -> None:
    if not any("position" in stream.columns for stream in streams):
        return
    [(rows, first)] = workspace.stream("""
        SELECT count(*), min((stream, line)) FROM staged
        WHERE has_song AND position_value IS NULL
            AND unit_key IN (SELECT unit_key FROM staged WHERE position_value IS NOT NULL)
    """)
    if rows:
        stream, line = streams[first[0]], first[1]
        summary.notes.append(
            f"Put {counted(rows, 'row')} without a position at the end of the playlist, "
            f"such as {stream.path.name}, {stream.unit} {line}."
        )


def note_unreadable_details(workspace: Workspace, summary: Summary) -> None:
    for column, rows, example in workspace.stream("FROM unreadable_details ORDER BY name"):
        summary.notes.append(
            f"Left out a value of {column} that cannot be read in {counted(rows, 'row')}, "
            f"such as {example[:_MAX_EXAMPLE]!r}."
        )


def note_songs_without_artists(workspace: Workspace, summary: Summary) -> None:
    """A song with the collection's own id needs no names, so only shared songs are counted."""
    [(songs, title)] = workspace.stream("""
        SELECT count(DISTINCT identifiers), arg_min(title, last_row_id) FROM mentions
        WHERE own_key IS NULL AND artist IS NULL AND title IS NOT NULL
    """)
    if songs:
        summary.notes.append(
            f"Found no artist for {counted(songs, 'song')}, such as {title[:_MAX_EXAMPLE]!r}. "
            "Without one, a song is matched with others only by a service's id."
        )
