"""Check that a database has the schema that this version expects, and create or upgrade it."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager

from sqlalchemy import Connection, inspect, text

from warehouse.db.database import SqlDatabase
from warehouse.db.postgres import SCHEMA, lock_tables
from warehouse.errors import BadInputError, SchemaMismatchError
from warehouse.files.resources import MIGRATIONS
from warehouse.wording import call

# Revisions are read from file names such as `0001_subject.py`, because importing Alembic would slow
# down every command.
REVISIONS = sorted(path.name.partition("_")[0] for path in MIGRATIONS.glob("versions/[0-9]*.py"))
HEAD = REVISIONS[-1]
_MIGRATION_LOCK = 0x5E60E_000


def open_database(url: str) -> SqlDatabase:
    """Open the database at `url`. Create the schema if it has none, and raise if it is outdated."""
    create_schema(database := SqlDatabase(url))
    return database


def create_schema(database: SqlDatabase) -> None:
    """Create the schema in an empty database. Raise if the database has an older schema."""
    if not has_schema(database):
        upgrade(database)


def require_schema(database: SqlDatabase) -> None:
    """Refuse a database that Segue has not set up, so that a mistyped URL creates nothing."""
    if not has_schema(database):
        raise BadInputError(
            f"There is no Segue database at {database}. Check the URL. To create one there, "
            f"import some data, or run {call('upgrade')}."
        )


def has_schema(database: SqlDatabase) -> bool:
    """Return whether Segue has set up the database. Raise if it has an older schema."""
    revision = current_revision(database)
    if revision not in (None, HEAD):
        raise SchemaMismatchError(
            f"The database {database} has schema {revision}, and this Segue needs {HEAD}. "
            f"Back it up, then run {call('upgrade')}."
        )
    return revision is not None


def current_revision(database: SqlDatabase) -> str | None:
    """Return the database's schema revision, or None if Segue has no tables there yet."""
    if database.file and not database.file.exists():  # Connecting would create it.
        return None
    with database.read() as connection:
        tables = set(inspect(connection).get_table_names())
        revision: str | None = None
        if "alembic_version" in tables:
            revision = connection.scalar(text("SELECT version_num FROM alembic_version"))
    if revision is not None and revision not in REVISIONS:
        raise SchemaMismatchError(
            f"The database {database} has schema {revision}, from a newer Segue or another "
            "application. Upgrade Segue, or name another database."
        )
    if revision is None and (taken := tables & {"songs", "playlists", "runs"}):
        raise SchemaMismatchError(
            f"The database {database} has tables that Segue did not make "
            f"({', '.join(sorted(taken))}). Name another database."
        )
    return revision


def upgrade(database: SqlDatabase, revision: str = "head") -> None:
    from alembic import command
    from alembic.config import Config

    config = Config(attributes={"database": database})
    config.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
    command.upgrade(config, revision)


@contextmanager
def migrating(database: SqlDatabase) -> Iterator[Connection]:
    """Open the single transaction in which a migration runs. A concurrent migration waits."""
    with database.connect() as connection:
        execute = connection.exec_driver_sql
        if database.is_sqlite:
            # Lists and models are written faster in large pages. An existing file keeps its own.
            settings = "PRAGMA page_size = 16384", "PRAGMA journal_mode = WAL"
            database.execute_on_sqlite(connection, *settings)
            # A batch ALTER drops and recreates its table. With foreign keys on, the drop would
            # cascade to other tables. Without the legacy mode, users' own views would make it fail.
            execute("PRAGMA foreign_keys = OFF")
            execute("PRAGMA legacy_alter_table = ON")
            database.execute_on_sqlite(connection, "BEGIN IMMEDIATE")
        else:
            execute(f"SELECT pg_advisory_xact_lock({_MIGRATION_LOCK})")
            # IF NOT EXISTS would still demand the right to create schemas.
            if not inspect(connection).has_schema(SCHEMA):
                execute(f"CREATE SCHEMA {SCHEMA}")
        yield connection
        connection.commit()


def lock_schema(connection: Connection, views: Collection[str]) -> None:
    """Lock PostgreSQL's tables and these views, so that no step of a migration has to wait.

    Views come first, because a reader locks a view before its tables.
    """
    query = text("""
        SELECT quote_ident(relname) FROM pg_class
        WHERE relnamespace = to_regnamespace(:schema) AND pg_has_role(relowner, 'USAGE')
        AND (relkind = 'r' OR relkind = 'v' AND relname = ANY (:views))
        ORDER BY relkind DESC, oid
    """)
    if names := connection.scalars(query, {"schema": SCHEMA, "views": [*views]}).all():
        lock_tables(connection, names, "ACCESS EXCLUSIVE")
