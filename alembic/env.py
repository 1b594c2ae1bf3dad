"""Plain `alembic` finds the database as `segue` does, or takes it as `-x db=URL`."""

from typing import Literal

from alembic import context

from warehouse.db.database import SqlDatabase
from warehouse.db.location import choose_url, read_config
from warehouse.db.migrations import HEAD, lock_schema, migrating
from warehouse.db.views import create_views, drop_views, view_names
from warehouse.schema import metadata
from warehouse.schema.base import Moment
from warehouse.songs.store import update_credits_on

if context.is_offline_mode():
    raise SystemExit("Segue's migrations read the database, so they cannot run with --sql.")

database = context.config.attributes.get("database") or SqlDatabase(
    choose_url(context.get_x_argument(as_dictionary=True).get("db"), read_config().get("db"))
)


def render(_kind: str, item: object, _context: object) -> str | Literal[False]:
    """A migration imports none of our types, since those may change."""
    return "sa.DateTime(timezone=True)" if isinstance(item, Moment) else False


with migrating(database) as connection:
    context.configure(
        connection, target_metadata=metadata, render_as_batch=database.is_sqlite, render_item=render
    )
    migration = context.get_context()
    moving = "destination_rev" in migration.opts  # Not so for `check`, `current` or `revision`.
    if moving and database.is_sqlite:
        drop_views(connection)
    elif moving:
        lock_schema(connection, view_names(connection))
    context.run_migrations()
    if moving and migration.get_current_revision() == HEAD:
        create_views(connection)
        update_credits_on(connection)
