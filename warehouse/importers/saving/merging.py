"""Merge stored songs that an import shows to be the same song."""

from typing import NamedTuple

from sqlalchemy import Table

from warehouse.db.store import Store
from warehouse.files.resources import read_sql
from warehouse.importers.summary import Summary
from warehouse.schema.experiments import events
from warehouse.schema.inputs import (
    genre_lookups,
    playlist_songs,
    plays,
    ratings,
    song_aliases,
    song_credits,
    song_files,
    song_genres,
    song_locations,
    songs,
)
from warehouse.schema.serving import blocks
from warehouse.text import counted, listed


class Move(NamedTuple):
    """A table whose rows are reassigned to the surviving song in a merge.

    If `one_per` is set, a song may have only one row for each value of those columns. When rows
    would collide, the first in the SQL order `keep_first_by` is kept.
    """

    table: Table
    one_per: list[str] | None = None
    keep_first_by: str = "song_id"


MOVES = [
    Move(playlist_songs),
    Move(song_aliases),
    Move(song_credits, ["credit"]),
    Move(song_locations, ["source"]),
    Move(song_files),
    Move(blocks),
    Move(events),
    Move(plays),
    Move(song_genres, ["genre_id"], "source <> 'import', source = 'inferred', source, song_id"),
    Move(genre_lookups, [], "looked_up_at DESC, song_id"),
    Move(ratings, ["listener_id"], "rated_at DESC NULLS LAST, song_id DESC"),
]


def merge_songs(store: Store, summary: Summary) -> None:
    """Apply the table `merges`, which maps each song involved (survivors too) to its survivor.

    `blocks` must already be locked. Otherwise a block added during the merge would be deleted along
    with its song.
    """
    absorbed = "FROM merges WHERE song_id <> survivor_id"
    keys = [key for (key,) in store.workspace.stream(f"SELECT old_key {absorbed} ORDER BY 1")]
    if not keys:
        return
    with store.temporary_table("SELECT song_id, survivor_id FROM merges"):
        store.execute(read_sql("import/songs/merged_plays"))
        for move in MOVES:
            _move(store, move)
        store.execute(read_sql("import/songs/merged_genres"))
    store.delete(songs, f"SELECT song_id AS id {absorbed}")
    summary.notes.append(f"Merged {counted(len(keys), 'song')} into others: {listed(keys)}.")


def _move(store: Store, move: Move) -> None:
    table, one_per, keep_first_by = move
    if one_per is not None:
        key, collision = (", ".join([*one_per, song]) for song in ["song_id", "survivor_id"])
        store.execute(f"""
            DELETE FROM {table} WHERE ({key}) IN (
                SELECT {key} FROM (
                    SELECT {key}, row_number() OVER (
                        PARTITION BY {collision} ORDER BY {keep_first_by}
                    ) AS place
                    FROM {table} JOIN incoming USING (song_id)
                ) ranked WHERE place > 1
            )
        """)
    store.execute(f"""
        UPDATE {table} SET song_id = incoming.survivor_id FROM incoming
        WHERE {table}.song_id = incoming.song_id AND incoming.song_id <> incoming.survivor_id
    """)
