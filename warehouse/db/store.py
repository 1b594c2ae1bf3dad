"""Copy catalogue tables into DuckDB during an import, and write the changes back.

For a table `t`, `fetch` creates `stored_t` and the importer's SQL creates `wanted_t`. Then `save`
writes the difference to the database and creates `changed_t`. Every `query` argument is a DuckDB
query whose columns are named as in `t`.
"""

from collections.abc import Iterator
from contextlib import contextmanager

from sqlalchemy import Boolean, Connection, Double, Integer, Table

from warehouse.db.bulk import BULK_ROWS, bulk_insert, is_first_load
from warehouse.db.database import SqlDatabase, is_sqlite
from warehouse.db.ids import lock_catalogue, reserve_ids
from warehouse.db.migrations import has_schema, upgrade
from warehouse.db.workspace import Workspace
from warehouse.schema.serving import blocks


class Store:
    """An import's database transaction, paired with its DuckDB workspace."""

    def __init__(self, connection: Connection, workspace: Workspace) -> None:
        self.connection = connection
        self.workspace = workspace
        self._first_load = is_first_load(connection)
        self._scratch_kind = _kind_of_scratch_table(connection)
        self._added: dict[Table, int] = {}

    def execute(self, statement: str) -> None:
        self.connection.exec_driver_sql(statement)

    def fetch(self, table: Table, matching: str | None = None, *, into: str | None = None) -> None:
        """Copy the table into DuckDB as `stored_<table>`, or under the name `into`.

        If the query `matching` is given, copy only the rows that match one of its rows.
        """
        into = into or f"stored_{table}"
        types = {column.name: _duckdb_type(column.type) for column in table.columns}
        query = f"SELECT {', '.join(types)} FROM {table}"
        if matching is None:
            self.workspace.pull(self.connection, into, types, query)
            return
        with self.temporary_table(matching) as columns:
            query += f" WHERE {_matches_incoming(columns)}"
            self.workspace.pull(self.connection, into, types, query)

    def save(self, table: Table) -> None:
        """Write the new and changed rows of `wanted_<table>`. Rows without an id get a new one.

        Columns that `wanted_<table>` lacks are left as they are.
        """
        wanted = self.workspace.duck.table(f"wanted_{table}").columns
        columns = ", ".join(name for name in wanted if name in table.columns)
        self._added[table] = self.workspace.count(f"FROM wanted_{table} WHERE id IS NULL")
        first_id = reserve_ids(self.connection, table, self._added[table])
        self.workspace.duck.execute(f"""
            CREATE TABLE changed_{table} AS
            SELECT {columns} FROM wanted_{table} WHERE id IS NOT NULL
            EXCEPT SELECT {columns} FROM stored_{table};

            CREATE OR REPLACE TABLE wanted_{table} AS
            SELECT * REPLACE (coalesce(
                id, {first_id} - 1 + row_number() OVER (ORDER BY id NULLS FIRST, key)
            )::INTEGER AS id) FROM wanted_{table};
        """)
        self.update(table, f"FROM changed_{table}")
        self.insert(
            table, f"SELECT {columns} FROM wanted_{table} WHERE id >= {first_id} ORDER BY id"
        )

    def count(self, table: Table) -> tuple[str, int, int, int]:
        """Return the table's name, and how many rows `save` added, replaced and left unchanged.

        Ids that were added to `changed_<table>` since then count as replaced.
        """
        added = self._added[table]
        replaced = self.workspace.count(f"FROM stored_{table} SEMI JOIN changed_{table} USING (id)")
        total = self.workspace.count(f"FROM wanted_{table}")
        return table.name, added, replaced, total - added - replaced

    def insert(self, table: Table, query: str) -> None:
        size = self.workspace.count(query)
        if size >= BULK_ROWS:
            with bulk_insert(self.connection, table, first_load=self._first_load):
                self.workspace.push(self.connection, table.name, query)
        elif size:
            self.workspace.push(self.connection, table.name, query)

    def update(self, table: Table, query: str) -> None:
        if self.workspace.count(query):
            with self.temporary_table(query, like=table) as columns:
                changes = ", ".join(f"{name} = incoming.{name}" for name in columns if name != "id")
                self.execute(
                    f"UPDATE {table} SET {changes} FROM incoming WHERE {table}.id = incoming.id"
                )

    def delete(self, table: Table, matching: str) -> None:
        if self.workspace.count(matching):
            with self.temporary_table(matching) as columns:
                self.execute(f"DELETE FROM {table} WHERE {_matches_incoming(columns)}")

    @contextmanager
    def temporary_table(self, query: str, like: Table | None = None) -> Iterator[list[str]]:
        """Copy a query's rows to the temporary database table `incoming`. Yield its columns."""
        rows = self.workspace.duck.sql(query)
        if like is None:
            types = map("{} {}".format, rows.columns, rows.types)
            definition = f"({', '.join(types)})"
        else:
            definition = f"AS SELECT {', '.join(rows.columns)} FROM {like} LIMIT 0"
        self.execute(f"CREATE {self._scratch_kind} TABLE incoming {definition}")
        self.workspace.push(self.connection, "incoming", query)
        self.execute("ANALYZE incoming")
        yield rows.columns
        self.execute("DROP TABLE incoming")


@contextmanager
def open_store(database: SqlDatabase, workspace: Workspace, *, dry_run: bool) -> Iterator[Store]:
    """Open a transaction during which others can read the catalogue and blocks, but not write.

    An import creates a missing database only here, after the input has passed its checks. A dry run
    never creates it.
    """
    if not has_schema(database):
        if dry_run:
            database = SqlDatabase(f"sqlite:///{workspace.folder / 'dry-run.db'}")
        upgrade(database)
    with database.write() as connection:
        # A block that was added during the import could be lost with a merged or deleted song.
        lock_catalogue(connection, blocks)
        yield Store(connection, workspace)
        if dry_run:
            connection.rollback()


def _kind_of_scratch_table(connection: Connection) -> str:
    """Return "TEMPORARY", or "UNLOGGED" if the role may not create temporary tables.

    An ordinary table that is dropped within its transaction is just as private, but the role needs
    the right to create tables in Segue's schema.
    """
    may = "SELECT has_database_privilege(current_database(), 'TEMP')"
    is_allowed = is_sqlite(connection) or connection.exec_driver_sql(may).scalar()
    return "TEMPORARY" if is_allowed else "UNLOGGED"


def _matches_incoming(columns: list[str]) -> str:
    return f"({', '.join(columns)}) IN (SELECT {', '.join(columns)} FROM incoming)"


def _duckdb_type(column_type: object) -> str:
    """Return a column's DuckDB type.

    Timestamps are read as text, because SQLite keeps whatever another system wrote there.
    """
    names = {Integer: "INTEGER", Double: "DOUBLE", Boolean: "BOOLEAN"}
    return next((names[type_] for type_ in names if isinstance(column_type, type_)), "VARCHAR")
