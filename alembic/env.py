"""Plain `alembic` finds the database as `segue` does, or takes it as `-x db=URL`."""

from alembic import context

from warehouse.database import Database
from warehouse.location import choose_url, read_config
from warehouse.migrations import HEAD, migrating
from warehouse.schema import metadata
from warehouse.views import create_views, drop_views

if context.is_offline_mode():
    raise SystemExit("Segue's migrations read the database, so they cannot run with --sql.")

database = context.config.attributes.get("database") or Database(
    choose_url(context.get_x_argument(as_dictionary=True).get("db"), read_config().get("db"))
)

with migrating(database) as connection:
    context.configure(connection, target_metadata=metadata, render_as_batch=database.is_sqlite)
    migration = context.get_context()
    moving = "destination_rev" in migration.opts  # Not so for `check`, `current` or `revision`.
    if moving and database.is_sqlite:
        drop_views(connection)
    context.run_migrations()
    if moving and migration.get_current_revision() == HEAD:
        create_views(connection)
