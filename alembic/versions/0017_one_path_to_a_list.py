"""Spare songs, the rules that views apply, one store of models, and logical replication.

The table `factors` was a cache of two models' fits, which the stored models have replaced.
"""

import json
from typing import Any

import sqlalchemy as sa
from alembic import op

from warehouse.db.views import drop_views

revision = "0017"
down_revision = "0016"

_LISTS = ("lists", "listener_lists")
_SPARE: dict[str, Any] = {
    "spare_song_ids": sa.ARRAY(sa.Integer).with_variant(sa.Text, "sqlite"),
    "spare_scores": sa.ARRAY(sa.REAL).with_variant(sa.Text, "sqlite"),
    "spare_origins": sa.Text(),
}
# For each table whose rows may arrive by replication: its unit, the unit's column, and the events.
_REPLICATED = {
    "playlist_songs": ("playlist", "playlist_id", "INSERT OR UPDATE OR DELETE"),
    "ratings": ("listener", "listener_id", "INSERT OR UPDATE OR DELETE"),
    "plays": ("listener", "listener_id", "INSERT OR UPDATE OR DELETE"),
    "playlists": ("playlist", "id", "INSERT OR UPDATE"),
    "listeners": ("listener", "id", "INSERT OR UPDATE"),
}
# The ids are negative and random, because the publisher's own log may be replicated here too.
_LOG_REPLICATED = """
    CREATE FUNCTION log_replicated_{table}() RETURNS trigger LANGUAGE plpgsql
    SECURITY DEFINER SET search_path = segue, pg_temp
    AS $$ BEGIN
        INSERT INTO changes (id, unit, unit_id)
        SELECT -1 - (random() * 9e18)::bigint, '{unit}', unit_id
        FROM (SELECT OLD.{column} UNION SELECT NEW.{column}) changed (unit_id)
        WHERE unit_id IS NOT NULL;
        RETURN NULL;
    END $$
"""
_LOG_FORMER_OWNER = """
    CREATE FUNCTION log_replicated_owner() RETURNS trigger LANGUAGE plpgsql
    SECURITY DEFINER SET search_path = segue, pg_temp
    AS $$ BEGIN
        INSERT INTO changes (id, unit, unit_id)
        SELECT -1 - (random() * 9e18)::bigint, 'listener', id
        FROM listeners WHERE source = OLD.source AND key = OLD.owner;
        RETURN NULL;
    END $$
"""
_LOG_TRUNCATION = """
    CREATE FUNCTION log_replicated_truncation() RETURNS trigger LANGUAGE plpgsql
    SECURITY DEFINER SET search_path = segue, pg_temp
    AS $$ BEGIN
        INSERT INTO changes (id, unit, unit_id)
        SELECT -1 - (random() * 9e18)::bigint, unit, id FROM (
            SELECT 'playlist', id FROM playlists UNION ALL SELECT 'listener', id FROM listeners
        ) everyone (unit, id) WHERE unit = TG_ARGV[0];
        RETURN NULL;
    END $$
"""


def upgrade() -> None:
    for table in _LISTS:
        for name, kind in _SPARE.items():
            op.add_column(table, sa.Column(name, kind))
    _add_rules_to_runs()
    op.drop_table("factors")
    op.add_column("stored_models", sa.Column("digest", sa.Text))
    op.add_column("stored_models", sa.Column("restrictions", sa.LargeBinary))
    if op.get_bind().dialect.name == "sqlite":
        with op.batch_alter_table("changes", recreate="always") as changes:
            changes.add_column(sa.Column("id", sa.Integer, nullable=False))
            changes.create_primary_key(op.f("pk_changes"), ["id"])
        return
    op.add_column("changes", sa.Column("id", sa.BigInteger, sa.Identity(), nullable=False))
    op.create_primary_key(op.f("pk_changes"), "changes", ["id"])
    _log_replicated_rows()


def downgrade() -> None:
    drop_views(connection := op.get_bind())
    if connection.dialect.name == "postgresql":
        names = (f"log_replicated_{name}" for name in [*_REPLICATED, "owner", "truncation"])
        op.execute(f"DROP FUNCTION {', '.join(names)} CASCADE")
    with op.batch_alter_table("changes") as changes:
        changes.drop_column("id")
    dropped = {"stored_models": ["digest", "restrictions"], "runs": ["avoid", "other_versions"]}
    for table, columns in (dropped | {table: [*_SPARE] for table in _LISTS}).items():
        for column in columns:
            op.drop_column(table, column)
    op.create_table(
        "factors",
        sa.Column("id", sa.Integer, sa.Identity(), nullable=False),
        sa.Column("fit_id", sa.Integer),
        sa.Column("fingerprint", sa.Text),
        *(sa.Column(name, sa.Text, nullable=False) for name in ("model", "params")),
        sa.Column("width", sa.Integer, nullable=False),
        *(sa.Column(n, sa.LargeBinary, nullable=False) for n in ("song_ids", "nonzero", "numbers")),
        sa.ForeignKeyConstraint(
            ["fit_id"], ["fits.id"], op.f("fk_factors_fit_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_factors")),
        sqlite_autoincrement=True,
    )
    op.create_index(op.f("ix_factors_fit_id"), "factors", ["fit_id"])


def _add_rules_to_runs() -> None:
    op.add_column("runs", sa.Column("avoid", sa.Text))
    op.add_column(
        "runs", sa.Column("other_versions", sa.Boolean, nullable=False, server_default=sa.false())
    )
    execute = op.get_bind().execute
    nights = execute(sa.text("SELECT id, settings FROM runs WHERE kind = 'nightly'")).all()
    for run_id, settings in nights:
        rules = json.loads(settings).get("rules", {})
        execute(
            sa.text("UPDATE runs SET avoid = :avoid, other_versions = :other WHERE id = :id"),
            {
                "id": run_id,
                "avoid": "|".join(rules.get("avoid", [])) or None,
                "other": rules.get("other_releases", False),
            },
        )


def _log_replicated_rows() -> None:
    """Add triggers that fire only for logical replication, which fires none of the others."""

    def trigger(name: str, table: str, events: str, action: str) -> None:
        op.execute(f"CREATE TRIGGER segue_log_{name} AFTER {events} ON {table} {action}")
        op.execute(f"ALTER TABLE {table} ENABLE REPLICA TRIGGER segue_log_{name}")

    op.execute(_LOG_FORMER_OWNER)
    op.execute(_LOG_TRUNCATION)
    each_row = "FOR EACH ROW EXECUTE FUNCTION log_replicated_{}()".format
    trigger("replicated_owner", "playlists", "UPDATE OR DELETE", each_row("owner"))
    for table, (unit, column, events) in _REPLICATED.items():
        op.execute(_LOG_REPLICATED.format(table=table, unit=unit, column=column))
        trigger("replicated", table, events, each_row(table))
        if column != "id":
            action = f"EXECUTE FUNCTION log_replicated_truncation('{unit}')"
            trigger("replicated_truncation", table, "TRUNCATE", action)
