"""Locate `sql/` and `alembic/`, inside an installed package or at the root of a checkout."""

from pathlib import Path

_PACKAGE = Path(__file__).parents[1]
_ROOT = (
    _PACKAGE.parent if (_PACKAGE.parent / "alembic" / "env.py").exists() else _PACKAGE / "bundled"
)

SQL = _ROOT / "sql"
MIGRATIONS = _ROOT / "alembic"


def read_sql(name: str) -> str:
    """Return the text of `sql/<name>.sql`."""
    return (SQL / f"{name}.sql").read_text(encoding="utf-8")


def report_names() -> list[str]:
    return sorted(path.stem for path in SQL.glob("reports/*.sql"))
