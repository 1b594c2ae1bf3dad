"""Empty databases for a benchmark, which are gone afterwards."""

import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated
from urllib.parse import urlsplit

import psycopg
import typer

Postgres = Annotated[
    str | None, typer.Option(metavar="URL", help="A server on which to make a database, too.")
]


@contextmanager
def empty_databases(folder: Path, server: str | None) -> Iterator[dict[str, str]]:
    """Their URLs, by kind."""
    name = f"segue_benchmark_{uuid.uuid4().hex}"
    urls = {"SQLite": f"sqlite:///{folder / name}.db"}
    if server is None:
        yield urls
        return
    with psycopg.connect(server, autocommit=True) as admin:
        admin.execute(f"CREATE DATABASE {name}")
        try:
            yield urls | {"PostgreSQL": urlsplit(server)._replace(path=f"/{name}").geturl()}
        finally:
            admin.execute(f"DROP DATABASE {name} WITH (FORCE)")
