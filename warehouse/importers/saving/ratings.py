"""Save listeners and their ratings. If a listener rated a song twice, the later rating wins."""

from collections.abc import Iterator

from warehouse.db.store import Store
from warehouse.importers.listeners import save_listeners
from warehouse.importers.options import ImportOptions
from warehouse.importers.saving.scales import save_scale
from warehouse.importers.saving.syncing import Loss, check_cleared, cleared_columns
from warehouse.importers.summary import Count, Summary
from warehouse.schema.inputs import listeners, ratings
from warehouse.text import counted


def save_ratings(store: Store, options: ImportOptions, summary: Summary) -> None:
    workspace = store.workspace
    save_listeners(store)

    store.fetch(ratings, matching="SELECT id AS listener_id FROM stored_listeners")
    [(added, replaced, unchanged, superseded)] = workspace.run("import/ratings").fetchall()
    store.delete(ratings, "FROM dropped_ratings")
    store.insert(ratings, "FROM new_ratings")
    save_scale(store, summary)
    cleared = [*_cleared_dates(store), *cleared_columns(store, listeners)]
    check_cleared(store, cleared, options, summary)

    summary.counts += [Count("ratings", added, replaced, unchanged), Count(*store.count(listeners))]
    if superseded:
        summary.notes.append(
            f"Skipped {counted(superseded, 'rating')} for which a later one stands."
        )


def _cleared_dates(store: Store) -> Iterator[Loss]:
    [(lost, had)] = store.workspace.stream("""
        SELECT count(rated_at) FILTER (outcome = 'replaced' AND moment IS NULL), count(rated_at)
        FROM rating_outcomes JOIN stored_ratings USING (listener_id, song_id)
    """)
    yield Loss("rating dates", lost, had)
