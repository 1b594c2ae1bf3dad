"""Find the distinct ways in which the input refers to songs, called mentions.

Unlike the rows themselves, the mentions are few enough to parse their names in Python.
"""

import json

from warehouse.db.workspace import Workspace
from warehouse.importers.doubts import note_songs_without_artists, note_unreadable_details
from warehouse.importers.stream import ARTIST_SEPARATOR
from warehouse.importers.summary import Summary
from warehouse.songs.credits import has_separator
from warehouse.songs.names import first_artist, real_name, song_key, split_at_featuring
from warehouse.text import counted

_NAME_COLUMNS = ["title", "artist", "credit", "name_key", "split", "link_name", "other_keys"]


def find_mentions(workspace: Workspace, summary: Summary) -> None:
    """Split `staged` into `mentions` of songs and narrow `entries` that refer to them."""
    workspace.run("import/staging/entries")
    named = workspace.stream("""
        SELECT last_row_id, artist, credit, title, artist_list, link_name, other_credits
        FROM raw_mentions WHERE coalesce(artist, title, link_name) IS NOT NULL
    """)
    workspace.load(
        "mention_names",
        {"last_row_id": "BIGINT", **dict.fromkeys(_NAME_COLUMNS, "VARCHAR")},
        (
            (
                row_id,
                *_names(artist, credit, title),
                _split(listed),
                real_name(link),
                others and _keys(others, title),
            )
            for row_id, artist, credit, title, listed, link, others in named
        ),
    )
    [(songless, malformed)] = workspace.run("import/staging/mentions").fetchall()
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


def _keys(credits: str, title: str | None) -> str:
    """Return the keys that the song would have under these credits. They become its aliases."""
    keys = (song_key(credit, title) for credit in credits.split(ARTIST_SEPARATOR))
    return ARTIST_SEPARATOR.join(filter(None, keys))


def _split(artist_list: str | None) -> str | None:
    """Return a format's own list of artists as JSON, unless it is one name that nothing splits."""
    if not artist_list or not (ARTIST_SEPARATOR in artist_list or has_separator(artist_list)):
        return None
    names = [*filter(None, map(real_name, artist_list.split(ARTIST_SEPARATOR)))]
    if any(len(split_at_featuring(name)) > 1 for name in names):
        return None  # The format has put several artists in one place, so it is free text.
    return json.dumps(names, ensure_ascii=False)
