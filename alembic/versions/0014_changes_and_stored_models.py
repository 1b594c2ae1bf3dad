"""The log of changed playlists and listeners, and the nights' fitted models.

PostgreSQL's triggers are made here. SQLite's are made by the first night, because they fire for
every row, and would slow the first load of a catalogue for nothing.
"""

import sqlalchemy as sa
from alembic import op

from warehouse.db.views import drop_views

revision = "0014"
down_revision = "0013"

_UNITS = {"playlist_songs": "playlist", "ratings": "listener", "plays": "listener"}
_EVENTS = [("INSERT", "NEW"), ("UPDATE", "NEW"), ("UPDATE", "OLD"), ("DELETE", "OLD")]
_DETAILS = {"playlist": "name, avoid, owner, source", "listener": "avoid, key, source"}
# Each function runs with its owner's rights, so that a writer needs none on `changes`.
_FUNCTION = """
    CREATE FUNCTION log_{name}() RETURNS trigger LANGUAGE plpgsql
    SECURITY DEFINER SET search_path = segue, pg_temp
    AS $$ BEGIN INSERT INTO changes (unit, unit_id) {query}; RETURN NULL; END $$
"""
_QUERIES = {
    "former_owner": "SELECT 'listener', id FROM listeners "
    "WHERE source = OLD.source AND key = OLD.owner",
} | {
    name: query
    for unit in _DETAILS
    for name, query in {
        f"one_{unit}": f"VALUES ('{unit}', NEW.id)",
        f"new_{unit}s": f"SELECT '{unit}', id FROM changed",
        f"songs_of_{unit}s": f"SELECT DISTINCT '{unit}', {unit}_id FROM changed",
        f"all_{unit}s": f"SELECT '{unit}', id FROM {unit}s",
    }.items()
}


def upgrade() -> None:
    op.create_table(
        "changes",
        sa.Column("unit", sa.Text, nullable=False),
        sa.Column("unit_id", sa.Integer, nullable=False),
        sa.Column("stamp", sa.Integer),
    )
    op.create_index(op.f("ix_changes_stamp_unit_unit_id"), "changes", ["stamp", "unit", "unit_id"])
    op.create_index(op.f("ix_playlists_owner_source"), "playlists", ["owner", "source"])
    op.create_table(
        "stored_models",
        sa.Column("fit_id", sa.Integer, nullable=False),
        sa.Column("unit", sa.Text, nullable=False),
        sa.Column("stamp", sa.Integer, nullable=False),
        sa.Column("format", sa.Text, nullable=False),
        sa.Column("reason", sa.Text),
        sa.Column("layout", sa.Text),
        sa.ForeignKeyConstraint(
            ["fit_id"], ["fits.id"], op.f("fk_stored_models_fit_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("fit_id", "unit", name=op.f("pk_stored_models")),
    )
    op.create_table(
        "stored_arrays",
        sa.Column("run_id", sa.Integer, nullable=False),
        sa.Column("unit", sa.Text, nullable=False),
        sa.Column("digest", sa.Text, nullable=False),
        sa.Column("part", sa.Integer, autoincrement=False, nullable=False),
        sa.Column("bytes", sa.LargeBinary, nullable=False),
        sa.ForeignKeyConstraint(
            ["run_id"], ["runs.id"], op.f("fk_stored_arrays_run_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("run_id", "unit", "digest", "part", name=op.f("pk_stored_arrays")),
    )
    if op.get_bind().dialect.name == "postgresql":
        # Trying to compress the arrays would take longer than writing them.
        op.execute("ALTER TABLE stored_arrays ALTER bytes SET STORAGE EXTERNAL")
        _create_triggers()


def downgrade() -> None:
    connection = op.get_bind()
    drop_views(connection)
    if connection.dialect.name == "postgresql":
        op.execute(f"DROP FUNCTION {', '.join(f'log_{name}' for name in _QUERIES)} CASCADE")
    else:
        ours = "SELECT name FROM sqlite_master WHERE type = 'trigger' AND name GLOB 'segue_log_*'"
        for name in connection.exec_driver_sql(ours).scalars().all():
            op.execute(f"DROP TRIGGER {name}")
    op.drop_index(op.f("ix_playlists_owner_source"), "playlists")
    for table in ("stored_arrays", "stored_models", "changes"):
        op.drop_table(table)


def _create_triggers() -> None:
    def trigger(name: str, table: str, event: str, scope: str, function: str) -> None:
        op.execute(
            f"CREATE TRIGGER segue_log_{name} AFTER {event} ON {table} {scope} "
            f"EXECUTE FUNCTION log_{function}()"
        )

    for name, query in _QUERIES.items():
        op.execute(_FUNCTION.format(name=name, query=query))
    for table, unit in _UNITS.items():
        for event, side in _EVENTS:
            scope = f"REFERENCING {side} TABLE AS changed"
            trigger(f"{event}_{side}", table, event, scope, f"songs_of_{unit}s")
        trigger("truncate", table, "TRUNCATE", "", f"all_{unit}s")
    for unit, columns in _DETAILS.items():
        trigger("insert", f"{unit}s", "INSERT", "REFERENCING NEW TABLE AS changed", f"new_{unit}s")
        trigger("update", f"{unit}s", f"UPDATE OF {columns}", "FOR EACH ROW", f"one_{unit}")
    owned = "FOR EACH ROW WHEN (OLD.owner IS NOT NULL)"
    trigger("owner", "playlists", "DELETE OR UPDATE OF owner, source", owned, "former_owner")
