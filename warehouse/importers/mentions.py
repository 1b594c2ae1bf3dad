"""Find the distinct ways in which the input refers to songs, called mentions.

Unlike the rows themselves, the mentions are few enough to parse their names in Python.
"""

import json

from warehouse.db.workspace import Workspace
from warehouse.importers.doubts import note_songs_without_artists, note_unreadable_details
from warehouse.importers.stream import ARTIST_SEPARATOR
from warehouse.importers.summary import Summary
from warehouse.songs.credits import has_separator
from warehouse.songs.names import FEATURING, first_artist, real_name, song_key, split_at_featuring
from warehouse.text import counted

_NAME_COLUMNS = ["title", "artist", "credit", "name_key", "split", "former_key", "former_name"]


def find_mentions(workspace: Workspace, summary: Summary) -> None:
    """Split `staged` into `mentions` of songs and narrow `entries` that refer to them."""
    workspace.run("import/entries")
    named = workspace.stream("""
        SELECT last_row_id, artist, credit, title, artist_list, former_artist, former_title
        FROM raw_mentions WHERE coalesce(artist, title, former_title) IS NOT NULL
    """)
    workspace.load(
        "mention_names",
        {"last_row_id": "BIGINT", **dict.fromkeys(_NAME_COLUMNS, "VARCHAR")},
        (
            (row_id, *_names(artist, credit, title), _split(listed), *_former(artist, title, *old))
            for row_id, artist, credit, title, listed, *old in named
        ),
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
    note_unreadable_details(workspace, summary)
    note_songs_without_artists(workspace, summary)


def _names(artist: str | None, credit: str | None, title: str | None) -> tuple[str | None, ...]:
    artist, credit = first_artist(artist), real_name(credit or artist)
    says_more = artist is not None and artist != credit
    return real_name(title), artist, credit if says_more else None, song_key(artist, title)


def _split(artist_list: str | None) -> str | None:
    """Return a format's own list of artists as JSON, unless it is one name that nothing splits."""
    if not artist_list or not (ARTIST_SEPARATOR in artist_list or has_separator(artist_list)):
        return None
    names = [*filter(None, map(real_name, artist_list.split(ARTIST_SEPARATOR)))]
    if any(len(split_at_featuring(name)) > 1 for name in names):
        return None  # The format has put several artists in one place, so it is free text.
    return json.dumps(names, ensure_ascii=False)


def _former(
    artist: str | None, title: str | None, former_artist: str | None, former_title: str | None
) -> tuple[str | None, str | None]:
    """Return the key that a misread row was stored under or, if it had none, its one name."""
    if not (former_artist or former_title):
        if not artist or not FEATURING.search(artist):
            return None, None
        former_artist, former_title = artist, title  # "The 90 Ft. Ladders" was cut at "Ft.".
    former_artist = real_name(FEATURING.split(former_artist or "")[0])
    if key := song_key(former_artist, former_title):
        return key, None
    return None, real_name(former_title) or former_artist
