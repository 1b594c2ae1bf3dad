"""Stored songs that turn out to be one."""

from typing import NamedTuple

from sqlalchemy import Table

from warehouse.files.resources import read_sql
from warehouse.importers.saving.store import Store
from warehouse.importers.summary import Summary
from warehouse.schema.experiments import events
from warehouse.schema.inputs import (
    genre_lookups,
    playlist_songs,
    ratings,
    song_aliases,
    song_genres,
    songs,
)
from warehouse.schema.serving import blocks
from warehouse.text import counted, listed


class Move(NamedTuple):
    """A table whose rows follow their `song_id` into the surviving song."""

    table: Table
    one_per: list[str] | None = None  # A song has at most one row for each value of these columns,
    keep_first_by: str = "song_id"  # so of rows that would collide, the first in this order stays.


MOVES = [
    Move(playlist_songs),
    Move(song_aliases),
    Move(blocks),
    Move(events),
    Move(song_genres, ["genre_id"], "source <> 'import', source = 'inferred', source, song_id"),
    Move(genre_lookups, [], "looked_up_at DESC, song_id"),
    Move(ratings, ["listener_id"], "rated_at DESC NULLS LAST, song_id DESC"),
]


def merge_songs(store: Store, summary: Summary) -> None:
    """Carry out `merges`, which gives the survivor of each song involved, itself included.

    `blocks` must be locked by now, or one added meanwhile would go with its song.
    """
    absorbed = "FROM merges WHERE song_id <> survivor_id"
    keys = [key for (key,) in store.workspace.stream(f"SELECT old_key {absorbed} ORDER BY 1")]
    if not keys:
        return
    with store.temporary_table("SELECT song_id, survivor_id FROM merges"):
        for move in MOVES:
            _move(store, move)
        store.execute(read_sql("import/outdated_inferences"))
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
