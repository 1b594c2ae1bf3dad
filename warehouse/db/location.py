"""Choose and parse the database URL, and display it without revealing its password."""

import os
import tomllib
from pathlib import Path
from typing import Any

from sqlalchemy import URL, make_url
from sqlalchemy.exc import ArgumentError

from warehouse.errors import BadInputError

DEFAULT_CONFIG = Path("segue.toml")
DEFAULT_URL = "sqlite:///segue.db"
_DRIVERS = {
    "sqlite": "sqlite",
    "postgres": "postgresql+psycopg",
    "postgresql": "postgresql+psycopg",
}


def read_config(path: Path | None = None) -> dict[str, Any]:
    """Read the TOML file at `path`. By default read `segue.toml`, or return {} if it is absent."""
    if path is None and not DEFAULT_CONFIG.exists():
        return {}
    path = path or DEFAULT_CONFIG
    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise BadInputError(f"Cannot read {path}: {error.strerror}.") from None
    except (tomllib.TOMLDecodeError, UnicodeDecodeError) as error:
        raise BadInputError(f"{path} is not valid TOML: {error}.") from None


def choose_url(option: str | None, configured: str | None) -> str:
    """Choose the given URL, else `SEGUE_DB`, else the configured one, else a local file."""
    return option or os.environ.get("SEGUE_DB") or configured or DEFAULT_URL


def source_url(given: str | None) -> str | None:
    """Choose the database that an import queries: the given URL, else `SEGUE_FROM`."""
    return given or os.environ.get("SEGUE_FROM")


def parse_url(text: str) -> URL:
    """Parse a URL and set Segue's driver. Errors never quote `text`, which may hold a password."""
    try:
        url = make_url(text)
    except (ArgumentError, ValueError):
        url = None
    if url is None or url.get_backend_name() not in _DRIVERS:
        raise BadInputError(
            "A database URL looks like sqlite:///segue.db or postgresql://user@host/database."
        )
    if url.host and "@" in f"{url.host}{url.database}":
        raise BadInputError("Write an @ in the database password as %40.")
    if url.get_backend_name() == "sqlite" and url.database in (None, "", ":memory:"):
        raise BadInputError("A SQLite URL must name a file, as in sqlite:///segue.db.")
    return url.set(drivername=_DRIVERS[url.get_backend_name()])


def without_password(url: URL) -> str:
    """Format a URL that another machine can connect to, with a password of its own."""
    query = {name: value for name, value in url.query.items() if "password" not in name.lower()}
    bare = URL.create(url.drivername, url.username, None, url.host, url.port, url.database, query)
    return bare.render_as_string()


def describe_url(url: URL) -> str:
    """Format a URL for messages, without its password or its query, which may hold `?password=`."""
    return url.set(drivername=url.get_backend_name(), query={}).render_as_string(hide_password=True)
