"""Save listeners and their plays, so that each play counts once however often it is imported.

The rows of the input and the stored plays that they could repeat are gathered in DuckDB's table
`history`. Each row of the input then gets an outcome, and what changed is written back.
docs/plays.md gives the rules.
"""

from collections.abc import Iterable, Iterator
from itertools import groupby
from operator import itemgetter

from sqlalchemy import select

from warehouse.db.database import is_sqlite
from warehouse.db.store import Store
from warehouse.db.workspace import Workspace
from warehouse.importers.listeners import save_listeners
from warehouse.importers.options import ImportOptions
from warehouse.importers.saving.syncing import check_cleared, cleared_columns, remove_absent_plays
from warehouse.importers.summary import Count, Summary
from warehouse.schema.inputs import listeners, plays
from warehouse.text import counted

_STORED_COLUMNS = {
    "id": "BIGINT",
    **dict.fromkeys(["listener_id", "song_id", "plays"], "INTEGER"),
    **dict.fromkeys(["played_at", "synced_at", "stamp"], "VARCHAR"),
    "ms_played": "BIGINT",
    **dict.fromkeys(["skipped", "liked"], "BOOLEAN"),
}
# CROSS JOIN makes SQLite start from `incoming`, and find the plays by their index.
_OF_INCOMING = f"""
    SELECT {", ".join(f"plays.{name}" for name in _STORED_COLUMNS)}
    FROM incoming CROSS JOIN plays WHERE plays.listener_id = incoming.listener_id
"""
_LEFT_OUT = {
    "repeated": "Skipped {} for a play that another row of the input also has.",
    "echoed": "Skipped {} for a scrobble that was repeated within seconds.",
    "superseded": "Skipped {} for which a count in another file stands.",
    "withheld": "Skipped {} for a play that another row shows to be private or a podcast.",
}


def save_plays(store: Store, options: ImportOptions, summary: Summary) -> dict[str, int]:
    """Save the plays, and return how many rows `sync` removed from each table."""
    workspace = store.workspace
    save_listeners(store)
    check_cleared(store, cleared_columns(store, listeners), options, summary)

    _find_former_listener(store, options)
    workspace.run("import/plays/given")
    _fetch_plays(store, everything=options.sync)
    workspace.run("import/plays/history")
    workspace.run("import/plays/counts")
    _add_timed_plays(store)
    if workspace.count("FROM history ANTI JOIN outcomes USING (play) WHERE play >= 0"):
        workspace.run("import/plays/misread")
    outcomes = dict(workspace.run("import/plays/changes").fetchall())

    removed = remove_absent_plays(store, options, summary) if options.sync else {}
    store.delete(plays, "FROM replaced_counts")
    _remove_misread(store, removed, summary)
    store.update(plays, "FROM changed_plays")
    store.insert(plays, "FROM new_plays")

    counts = (outcomes.get(outcome, 0) for outcome in ("added", "replaced", "unchanged"))
    summary.counts += [Count("plays", *counts), Count(*store.count(listeners))]
    summary.notes += [
        note.format(counted(outcomes[outcome], "row"))
        for outcome, note in _LEFT_OUT.items()
        if outcome in outcomes
    ]
    return removed


def _find_former_listener(store: Store, options: ImportOptions) -> None:
    """Set `former_listener` to the id for `former_key`. A sync removes their plays by itself."""
    duck, listener_id = store.workspace.duck, None
    [(source, key)] = duck.execute(
        "SELECT source, getvariable('former_key') FROM settings"
    ).fetchall()
    if key and not options.sync:
        query = select(listeners.c.id).filter_by(source=source, key=key)
        listener_id = store.connection.scalar(query)
    duck.execute("SET VARIABLE former_listener = ?::INTEGER", [listener_id])


def _remove_misread(store: Store, removed: dict[str, int], summary: Summary) -> None:
    """A play that a row replaces is counted as that row. Any other is counted as removed."""
    if misread := store.workspace.count("FROM misread_plays"):
        store.delete(plays, "SELECT play AS id FROM misread_plays")
        replaced = store.workspace.count(
            "SELECT DISTINCT row_id FROM misread_plays WHERE row_id >= 0"
        )
        removed["plays"] = removed.get("plays", 0) + misread - replaced
        summary.notes.append(
            f"Replaced or removed {counted(misread, 'play')} that an earlier import had stored "
            "from a poorer reading of the same rows, such as one without their times or listeners."
        )


def _fetch_plays(store: Store, *, everything: bool) -> None:
    """Create `stored_plays`, with the plays of the input's listeners around the input's dates."""
    day = "{}" if is_sqlite(store.connection) else "CAST({} AS timestamptz)"
    query = f"""
        {_OF_INCOMING} AND played_at BETWEEN {day.format("first_day")} AND {day.format("last_day")}
        UNION ALL
        {_OF_INCOMING} AND played_at IS NULL AND has_undated
    """
    with store.temporary_table("FROM given_periods"):
        query = _OF_INCOMING if everything else query
        store.workspace.pull(store.connection, "stored_plays", _STORED_COLUMNS, query)


def _add_timed_plays(store: Store) -> None:
    """Match the plays that have a time with `history`, one kind of stamp after another."""
    workspace = store.workspace
    _fetch_versions(store)
    for (stamp,) in list(workspace.stream("SELECT DISTINCT stamp FROM timed_plays ORDER BY 1")):
        workspace.duck.execute("SET VARIABLE stamp = ?", [stamp])
        workspace.run("import/plays/candidates")
        _pair_off(workspace)
        workspace.run("import/plays/matches")


def _fetch_versions(store: Store) -> None:
    songs = "SELECT song_id FROM mention_songs UNION SELECT song_id FROM history"
    with store.temporary_table(songs):
        query = "SELECT id, version_group FROM incoming JOIN songs ON id = song_id"
        query += " WHERE version_group IS NOT NULL"
        columns = {"song_id": "INTEGER", "version_group": "INTEGER"}
        store.workspace.pull(store.connection, "versions", columns, query)


def _pair_off(workspace: Workspace) -> None:
    """Create `close_matches` from `candidates`, so that no row or play is used twice.

    Pairs are taken in order of time. Taking the closest first would leave a row and a play over at
    the two ends of a song on repeat, where each play ends as the next one starts.
    """
    candidates = workspace.stream("""
        SELECT listener_id, row_id, play FROM candidates
        ORDER BY listener_id, is_other_song, row_moment, row_id, play_moment, play
    """)
    pairs = (
        pair for _, theirs in groupby(candidates, itemgetter(0)) for pair in _first_come(theirs)
    )
    workspace.load("close_matches", {"row_id": "BIGINT", "play": "BIGINT"}, pairs)


def _first_come(candidates: Iterable[tuple[int, int, int]]) -> Iterator[tuple[int, int]]:
    taken_rows, taken_plays = set(), set()
    for _, row, play in candidates:
        if row not in taken_rows and play not in taken_plays:
            taken_rows.add(row)
            taken_plays.add(play)
            yield row, play
