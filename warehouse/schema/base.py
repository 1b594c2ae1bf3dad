"""Shared helpers for defining tables: constraint names, ids, foreign keys and timestamps."""

from datetime import UTC, datetime
from typing import Any

from sqlalchemy import (
    CheckConstraint,
    Column,
    DateTime,
    Dialect,
    ForeignKey,
    Identity,
    Integer,
    MetaData,
    Table,
    TypeDecorator,
)
from sqlalchemy.schema import SchemaItem

metadata = MetaData(
    naming_convention={
        "pk": "pk_%(table_name)s",
        "fk": "fk_%(table_name)s_%(column_0_name)s",
        "uq": "uq_%(table_name)s_%(column_0_N_name)s",
        "ix": "ix_%(table_name)s_%(column_0_N_name)s",
        "ck": "ck_%(table_name)s_%(constraint_name)s",
    }
)


class Moment(TypeDecorator[datetime]):
    """A timezone-aware timestamp. SQLite has no time zones, so it stores the time as UTC."""

    impl = DateTime(timezone=True)
    cache_ok = True

    def process_bind_param(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value and value.astimezone(UTC)

    def process_result_value(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value if value is None or value.tzinfo else value.replace(tzinfo=UTC)


def entity(name: str, *items: SchemaItem) -> Table:
    """Define a table whose ids are never reused, so that a stored id never means another row."""
    id_column = Column("id", Integer, Identity(), primary_key=True)
    return Table(name, metadata, id_column, *items, sqlite_autoincrement=True)


def belongs_to(name: str, parent: str, **options: Any) -> Column[int]:
    """Define a required foreign key to `parent`. Deleting the parent deletes the row."""
    return Column(name, ForeignKey(f"{parent}.id", ondelete="CASCADE"), nullable=False, **options)


def one_of(column: str, *values: str) -> CheckConstraint:
    return CheckConstraint(f"{column} IN ({', '.join(map(repr, values))})", name=column)


def not_empty(column: str) -> CheckConstraint:
    return CheckConstraint(f"{column} <> ''", name=column)
