"""Shelves, resting songs, blocks for one listener, and events that change the lists."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import sqlalchemy as sa
from alembic import op
from alembic.operations import BatchOperations

from warehouse.db.views import drop_views

revision = "0020"
down_revision = "0019"

_KINDS = "'exposure', 'click', 'save', 'purchase', 'time'"
_IS_FEEDBACK = "kind IN ('click', 'save', 'purchase', 'dismiss')"
_UNITS = ("listener", "playlist")
_EVENTS = [("INSERT", "NEW"), ("UPDATE", "NEW"), ("UPDATE", "OLD"), ("DELETE", "OLD")]
_LOG = """
    CREATE FUNCTION log_{name}() RETURNS trigger LANGUAGE plpgsql
    SECURITY DEFINER SET search_path = segue, pg_temp
    AS $$ BEGIN
        INSERT INTO changes ({id_column}unit, unit_id)
        SELECT {new_id}unit, unit_id FROM (
            SELECT DISTINCT unit, unit_id FROM {rows} e,
                LATERAL (VALUES ('listener', listener_id), ('playlist', playlist_id))
                    AS u (unit, unit_id)
            WHERE {is_feedback} AND unit_id IS NOT NULL
        ) units;
        RETURN NULL;
    END $$
"""


def upgrade() -> None:
    with _altered("blocks") as blocks:
        blocks.add_column(sa.Column("listener_id", sa.Integer))
        blocks.create_foreign_key(
            op.f("fk_blocks_listener_id"), "listeners", ["listener_id"], ["id"], ondelete="CASCADE"
        )
        blocks.create_index(op.f("ix_blocks_listener_id"), ["listener_id"])
        blocks.create_check_constraint(
            op.f("ck_blocks_one_unit"), "playlist_id IS NULL OR listener_id IS NULL"
        )
    with _altered("events") as events:
        events.add_column(sa.Column("shelf", sa.Text))
        events.add_column(sa.Column("rank", sa.Integer))
        events.create_check_constraint(op.f("ck_events_rank"), "rank BETWEEN 0 AND 2147483647")
        _allow_kinds(events, f"{_KINDS}, 'dismiss'")
    op.create_index(
        op.f("ix_events_occurred_at_recorded_at"), "events", ["occurred_at", "recorded_at"]
    )
    for unit in _UNITS:
        only, columns = sa.text(_IS_FEEDBACK), [f"{unit}_id", "song_id"]
        name = f"ix_events_feedback_of_{unit}s"
        op.create_index(name, "events", columns, sqlite_where=only, postgresql_where=only)
    op.add_column("runs", sa.Column("discover_title", sa.Text))
    op.add_column("runs", sa.Column("discover_size", sa.Integer))
    _create_results()
    if op.get_bind().dialect.name == "postgresql":
        _log_feedback()


def downgrade() -> None:
    drop_views(connection := op.get_bind())
    if connection.dialect.name == "postgresql":
        op.execute("DROP FUNCTION log_feedback, log_replicated_feedback CASCADE")
    op.drop_table("rests")
    op.drop_table("shelf_lists")
    op.drop_column("runs", "discover_size")
    op.drop_column("runs", "discover_title")
    for name in ("occurred_at_recorded_at", *(f"feedback_of_{unit}s" for unit in _UNITS)):
        op.drop_index(f"ix_events_{name}", "events")
    op.execute("DELETE FROM events WHERE kind = 'dismiss'")
    with _altered("events") as events:
        _allow_kinds(events, _KINDS)
        events.drop_constraint(op.f("ck_events_rank"), type_="check")
        events.drop_column("rank")
        events.drop_column("shelf")
    op.execute("DELETE FROM blocks WHERE listener_id IS NOT NULL")
    with _altered("blocks") as blocks:
        blocks.drop_constraint(op.f("ck_blocks_one_unit"), type_="check")
        blocks.drop_index(op.f("ix_blocks_listener_id"))
        blocks.drop_column("listener_id")


@contextmanager
def _altered(table: str) -> Iterator[BatchOperations]:
    """SQLite makes the table anew, which would lose its highest id and the user's own triggers."""
    execute, kept = op.get_bind().exec_driver_sql, []
    if op.get_bind().dialect.name == "sqlite":
        kept = [
            *execute(f"""
                SELECT sql FROM sqlite_master
                WHERE type = 'trigger' AND tbl_name = '{table}' AND name NOT GLOB 'segue_*'
                UNION ALL
                SELECT 'UPDATE sqlite_sequence SET seq = ' || seq || ' WHERE name = ''{table}'''
                FROM sqlite_sequence WHERE name = '{table}'
            """).scalars()
        ]
    with op.batch_alter_table(table, table_kwargs={"sqlite_autoincrement": True}) as batch:
        yield batch
    for statement in kept:
        execute(statement)


def _allow_kinds(events: BatchOperations, kinds: str) -> None:
    events.drop_constraint(op.f("ck_events_kind"), type_="check")
    events.create_check_constraint(op.f("ck_events_kind"), f"kind IN ({kinds})")


def _create_results() -> None:
    integers: Any = sa.ARRAY(sa.Integer).with_variant(sa.Text, "sqlite")
    whose = {"fit_id": sa.Integer, "unit_id": sa.Integer, "unit": sa.Text}
    shelf = {"shelf": sa.Text, "shelf_rank": sa.Integer, "title": sa.Text, "size": sa.Integer}
    songs = {"repeats": sa.Boolean, "song_ids": integers, "reasons": sa.Text, "picks": sa.Text}
    arrays = dict.fromkeys(["resting_ids", "resting_until", "listed_ids", "listed_since"], integers)
    for name, columns, key in [
        ("shelf_lists", whose | shelf | songs, [*whose, "shelf"]),
        ("rests", whose | arrays | {"by_exposures": sa.Boolean}, [*whose]),
    ]:
        op.create_table(
            name,
            *(sa.Column(*each, nullable=False, autoincrement=False) for each in columns.items()),
            sa.PrimaryKeyConstraint(*key, name=op.f(f"pk_{name}")),
        )


def _log_feedback() -> None:
    """Log the units of new feedback. Replicated rows get negative ids, as they do elsewhere."""
    shared = {"is_feedback": _IS_FEEDBACK}
    op.execute(_LOG.format(name="feedback", id_column="", new_id="", rows="changed", **shared))
    for event, side in _EVENTS:
        op.execute(
            f"CREATE TRIGGER segue_log_{event}_{side} AFTER {event} ON events "
            f"REFERENCING {side} TABLE AS changed EXECUTE FUNCTION log_feedback()"
        )
    replicated = {
        "id_column": "id, ",
        "new_id": "-1 - (random() * 9e18)::bigint, ",
        "rows": "(SELECT OLD.* UNION ALL SELECT NEW.*)",
    }
    op.execute(_LOG.format(name="replicated_feedback", **replicated, **shared))
    op.execute(
        "CREATE TRIGGER segue_log_replicated AFTER INSERT OR UPDATE OR DELETE ON events "
        "FOR EACH ROW EXECUTE FUNCTION log_replicated_feedback()"
    )
    op.execute("ALTER TABLE events ENABLE REPLICA TRIGGER segue_log_replicated")
