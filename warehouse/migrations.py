"""Open a database at the schema that this version expects, or bring it there."""

from collections.abc import Iterator
from contextlib import contextmanager

from sqlalchemy import Connection, inspect, text

from warehouse.database import POSTGRES_SCHEMA, Database
from warehouse.errors import SchemaMismatchError
from warehouse.resources import MIGRATIONS

# Read from the files' names, `0001_subject.py`, because importing Alembic would slow every command.
REVISIONS = sorted(path.name.partition("_")[0] for path in MIGRATIONS.glob("versions/[0-9]*.py"))
HEAD = REVISIONS[-1]
_MIGRATION_LOCK = 0x5E60E_000


def open_database(url: str) -> Database:
    """The database at `url`. An empty one gets the schema; an older one is refused."""
    database = Database(url)
    revision = current_revision(database)
    if revision is None:
        upgrade(database)
    elif revision != HEAD:
        raise SchemaMismatchError(
            f"The database {database} has schema {revision}, and this Segue needs {HEAD}. "
            "Back it up, then run: segue db upgrade"
        )
    return database


def current_revision(database: Database) -> str | None:
    """The revision of a Segue database, or None where Segue has no tables yet."""
    with database.read() as connection:
        tables = set(inspect(connection).get_table_names())
        revision: str | None = None
        if "alembic_version" in tables:
            revision = connection.scalar(text("SELECT version_num FROM alembic_version"))
    if revision is not None and revision not in REVISIONS:
        raise SchemaMismatchError(
            f"The database {database} has schema {revision}, from a newer Segue or another "
            "application. Upgrade Segue, or name another database with --db."
        )
    if revision is None and (taken := tables & {"songs", "playlists", "runs"}):
        raise SchemaMismatchError(
            f"The database {database} has tables that Segue did not make "
            f"({', '.join(sorted(taken))}). Name another database with --db."
        )
    return revision


def upgrade(database: Database, revision: str = "head") -> None:
    from alembic import command
    from alembic.config import Config

    config = Config(attributes={"database": database})
    config.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
    command.upgrade(config, revision)


@contextmanager
def migrating(database: Database) -> Iterator[Connection]:
    """The one transaction in which a migration happens; a second migrator waits for it."""
    with database.connect() as connection:
        execute = connection.exec_driver_sql
        if database.is_sqlite:
            execute("PRAGMA journal_mode = WAL")
            # A batch ALTER drops and remakes its table. With foreign keys on, that deletes the
            # rows that cascade from it; without the legacy mode, users' own views stop it.
            execute("PRAGMA foreign_keys = OFF")
            execute("PRAGMA legacy_alter_table = ON")
            execute("BEGIN IMMEDIATE")
        else:
            execute(f"SELECT pg_advisory_xact_lock({_MIGRATION_LOCK})")
            # IF NOT EXISTS would still demand the right to create schemas.
            if not inspect(connection).has_schema(POSTGRES_SCHEMA):
                execute(f"CREATE SCHEMA {POSTGRES_SCHEMA}")
        yield connection
        connection.commit()
