"""Say in the summary where rows were, or were not, taken for the same song on weak evidence."""

from warehouse.db.store import Store
from warehouse.importers.summary import Summary
from warehouse.schema.inputs import SHARED_SOURCE
from warehouse.text import counted, listed
from warehouse.wording import option

_NAMESAKES = """
    SELECT key, list_sort(list(DISTINCT album) FILTER (album IS NOT NULL)) AS albums
    FROM mentions JOIN mention_keys USING (mention)
    WHERE own_key IS NULL AND name_key IS NOT NULL
    GROUP BY key
    HAVING count(DISTINCT isrc) > 1 OR (count(isrc) = 0 AND count(DISTINCT spotify) > 1)
"""
_NEW_AND_NAMELESS = """
    SELECT source, key FROM wanted_songs
    WHERE id IS NULL AND title IS NULL AND artist_id IS NULL
        AND source <> (SELECT shared_source FROM settings)
"""
_NAMED_ELSEWHERE = """
    SELECT songs.source, count(*), min(songs.key) FROM incoming
    JOIN songs ON songs.key = incoming.key AND songs.source <> incoming.source
    WHERE songs.title IS NOT NULL OR songs.artist_id IS NOT NULL
    GROUP BY songs.source ORDER BY 2 DESC, 1 LIMIT 1
"""
_ANY_OTHER_NAMED = """
    SELECT 1 FROM songs WHERE title IS NOT NULL OR artist_id IS NOT NULL LIMIT 1
"""


def note_doubtful_matches(store: Store, summary: Summary) -> None:
    """Call this once `wanted_songs` exists, and before it is written to the database."""
    workspace, notes = store.workspace, summary.notes
    if count := workspace.count(_NAMESAKES):
        [(key, albums)] = workspace.stream(f"{_NAMESAKES} ORDER BY len(albums) < 2, key LIMIT 1")
        where = f" on the albums {listed(albums, 3)}" if len(albums or []) > 1 else ""
        notes.append(
            f"Took different recordings of one artist and title for one song, for "
            f"{counted(count, 'song')}, such as {key!r}{where}. A song_id keeps them apart."
        )
    if count := workspace.count("SELECT DISTINCT own_name FROM namesakes"):
        [(key,)] = workspace.stream("SELECT min(own_name) FROM namesakes")
        notes.append(
            f"Kept {counted(count, 'song')} apart from one of the same names on the same album, "
            f"because their ids and lengths differ, such as {key!r}."
        )
    if count := workspace.count("SELECT DISTINCT isrc FROM contested_isrcs"):
        [(isrc, names)] = workspace.stream("FROM contested_isrcs ORDER BY ALL LIMIT 1")
        notes.append(
            f"Did not merge songs by {counted(count, 'ISRC')} that they share, because their names "
            f"and Spotify ids differ: {isrc.removeprefix('isrc:')} is on {listed(names, 3)}."
        )
    _note_nameless_copies(store, summary)


def _note_nameless_copies(store: Store, summary: Summary) -> None:
    """Warn of new songs without names whose ids another source has, with names."""
    ask = store.connection.exec_driver_sql
    if not (store.workspace.count(_NEW_AND_NAMELESS) and ask(_ANY_OTHER_NAMED).first()):
        return
    with store.temporary_table(_NEW_AND_NAMELESS):
        found = ask(_NAMED_ELSEWHERE).all()
    for source, count, key in found:
        remedy = f"import with {option('source', source)}"
        if source == SHARED_SOURCE:
            remedy = "name them by artist and title, not by song_id"
        summary.notes.append(
            f"Added {counted(count, 'song')} without names, such as {key!r}, whose ids the source "
            f"{source!r} has with names. If they are the same songs, {remedy}."
        )
