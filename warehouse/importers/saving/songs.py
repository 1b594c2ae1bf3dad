"""Match each mention of a song to a catalogue song, and save its details."""

from collections.abc import Iterator

from sqlalchemy import Table

from warehouse.db.store import Store
from warehouse.db.workspace import Workspace
from warehouse.importers.options import ImportOptions
from warehouse.importers.saving.matches import note_doubtful_matches
from warehouse.importers.saving.merging import merge_songs
from warehouse.importers.saving.syncing import Loss, check_cleared, cleared_columns
from warehouse.importers.saving.takedowns import carry_blocks_over
from warehouse.importers.summary import Count, Summary
from warehouse.schema.inputs import (
    artists,
    credit_splits,
    genres,
    song_aliases,
    song_credits,
    song_genres,
    songs,
)
from warehouse.songs.names import normalise


def save_songs(store: Store, options: ImportOptions, summary: Summary) -> None:
    """Save the mentioned songs, and create `mention_songs`, which maps mentions to song ids."""
    store.fetch(artists)
    _save_names(
        store, artists, "SELECT artist FROM mentions UNION SELECT banned_artist FROM dislikes"
    )
    store.fetch(genres)
    store.workspace.run("import/songs/joined_genres")
    _save_names(store, genres, "SELECT unnest(genres) FROM mentions")

    store.fetch(songs, matching="SELECT DISTINCT source FROM mentions")
    store.fetch(song_aliases, matching="SELECT id AS song_id FROM stored_songs")
    store.workspace.run("import/songs/namesakes")
    store.delete(song_aliases, "FROM moved_aliases")
    _group_identifiers(store.workspace)
    store.workspace.run("import/songs/keys")
    store.workspace.run("import/songs/details")
    store.workspace.run("import/songs/wanted")
    note_doubtful_matches(store, summary)
    carry_blocks_over(store, summary)
    merge_songs(store, summary)
    store.save(songs)

    credited = "SELECT id AS song_id FROM wanted_songs SEMI JOIN given_credits USING (source, key)"
    store.fetch(song_credits, matching=credited)
    store.fetch(credit_splits)
    store.workspace.run("import/songs/links")
    store.insert(song_credits, "FROM new_song_credits")
    store.insert(credit_splits, "FROM new_credit_splits")
    store.delete(song_aliases, "FROM dropped_aliases")
    store.insert(song_aliases, "FROM new_aliases")

    store.fetch(song_genres, matching="SELECT song_id FROM given_genres UNION FROM genreless_songs")
    store.workspace.run("import/songs/genres")
    store.delete(song_genres, "FROM dropped_genres")
    store.insert(song_genres, "FROM new_genres")
    check_cleared(store, _cleared(store), options, summary)

    summary.counts.append(Count(*store.count(songs)))
    summary.counts += [
        Count(*each) for each in map(store.count, [artists, genres]) if any(each[1:])
    ]


def _cleared(store: Store) -> Iterator[Loss]:
    yield from cleared_columns(store, songs)
    had = "SELECT DISTINCT song_id FROM stored_song_genres WHERE source = 'import'"
    lost = store.workspace.count(f"{had} INTERSECT FROM genreless_songs")
    yield Loss("songs' genres", lost, store.workspace.count(had))


def _save_names(store: Store, table: Table, given: str) -> None:
    """Save artists or genres, and create `spelled_<table>` with each spelling's key and id."""
    workspace = store.workspace
    spellings = workspace.stream(f"""
        SELECT name, id FROM stored_{table}
        UNION ALL
        SELECT DISTINCT name, NULL FROM ({given}) given(name) WHERE name IS NOT NULL
    """)
    workspace.load(
        "spellings",
        {"name": "VARCHAR", "id": "INTEGER", "key": "VARCHAR"},
        ((name, stored_id, normalise(name)) for name, stored_id in spellings),
    )
    workspace.run("import/songs/names")
    workspace.duck.execute(f"ALTER TABLE wanted_names RENAME TO wanted_{table}")
    store.save(table)
    workspace.duck.execute(f"""
        CREATE TABLE spelled_{table} AS
        SELECT DISTINCT spellings.name, key, wanted.id
        FROM spellings LEFT JOIN wanted_{table} wanted USING (key)
    """)


def _group_identifiers(workspace: Workspace) -> None:
    """Create `components`, which groups the identifiers that belong to the same song.

    Two identifiers belong together if a chain of input rows and stored aliases links them.
    """
    workspace.run("import/songs/identifiers")
    if not workspace.count("FROM edges"):
        workspace.duck.execute(
            "CREATE VIEW components AS SELECT node, node AS component FROM identifiers"
        )
        return
    # These take longer to load than a small import takes.
    import numpy as np
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    edges = workspace.arrays("FROM edges")
    size = workspace.count("FROM identifiers")
    links = np.ones(len(edges["one"]), dtype=bool)
    graph = coo_array((links, (edges["one"], edges["other"])), shape=(size, size))
    _, components = connected_components(graph, directed=False)
    workspace.load("components", {"node": "BIGINT", "component": "BIGINT"}, enumerate(components))
