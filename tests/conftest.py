"""Every test that takes `url` or `database` runs on real SQLite and on real PostgreSQL."""

import gc
import os
import shutil
import sqlite3
import uuid
from contextlib import ExitStack, closing, contextmanager

import psycopg
import pytest
from hypothesis import settings
from sqlalchemy import make_url

from tests.commands import segue  # noqa: F401
from tests.postgres import Cluster, find_pgbouncer, find_programs, pooled
from warehouse.db.migrations import open_database

settings.register_profile("segue", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("segue")

if "PYTEST_XDIST_WORKER" in os.environ:  # Each core has a worker, so more threads only contend.
    for variable in ("NUMBA_NUM_THREADS", "OMP_NUM_THREADS"):
        os.environ.setdefault(variable, "1")


def pytest_collection_finish():
    from jobs.models.kernels import (
        cache,
    )  # With Numba loaded, even tiny tests use compiled kernels.

    cache._announce_compiling()  # Otherwise it would be in the output of whichever test is first.
    gc.freeze()  # Otherwise every collection goes through all the libraries' objects.


@pytest.fixture(autouse=True)
def _own_folder(tmp_path, monkeypatch):
    """Keep tests away from the developer's own segue.toml and database."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / ".cache"))
    monkeypatch.delenv("SEGUE_DB", raising=False)


def _needed(found, advice):
    """Skip a test for want of a program, except in CI, where that is a failure."""
    return found or (pytest.fail if os.environ.get("CI") else pytest.skip)(advice)


@pytest.fixture(scope="session")
def postgres_programs():
    advice = "No PostgreSQL: install its server, or set SEGUE_TEST_POSTGRES to a server's URL."
    return _needed(find_programs(), advice)


@pytest.fixture(scope="session")
def pgbouncer():
    _needed(find_pgbouncer(), "No pgbouncer on the PATH.")
    return pooled


@pytest.fixture(scope="session")
def promtool():
    return _needed(shutil.which("promtool"), "No promtool on the PATH.")


@pytest.fixture(scope="session")
def mpd_program():
    return _needed(shutil.which("mpd"), "No mpd, the Music Player Daemon, on the PATH.")


@pytest.fixture(scope="session")
def oldest_sqlite():
    """An environment in which Python loads the oldest SQLite that Segue supports."""
    advice = "Set SEGUE_TEST_OLDEST_SQLITE to a folder with the libsqlite3.so.0 of SQLite 3.37."
    folder = _needed(os.environ.get("SEGUE_TEST_OLDEST_SQLITE"), advice)
    return os.environ | {"LD_PRELOAD": f"{folder}/libsqlite3.so.0"}


@pytest.fixture(scope="session")
def postgres_server(request):
    if url := os.environ.get("SEGUE_TEST_POSTGRES"):
        yield url
        return
    with Cluster(request.getfixturevalue("postgres_programs")) as cluster:
        yield cluster.url


@contextmanager
def _postgres_database(server, template="template1"):
    name = f"segue_test_{uuid.uuid4().hex}"
    with psycopg.connect(server, autocommit=True) as admin:
        admin.execute(f"CREATE DATABASE {name} TEMPLATE {template}")
        yield make_url(server).set(database=name).render_as_string(hide_password=False)
        admin.execute(f"DROP DATABASE {name} WITH (FORCE)")


@pytest.fixture(scope="session")
def postgres_template(postgres_server):
    with _postgres_database(postgres_server) as url:
        yield open_database(url).url.database


@pytest.fixture(scope="session")
def sqlite_template(tmp_path_factory):
    return open_database(f"sqlite:///{tmp_path_factory.mktemp('template') / 'db'}").url.database


@pytest.fixture
def postgres_url(request, postgres_server):
    migrated = "database" in request.fixturenames
    template = request.getfixturevalue("postgres_template") if migrated else "template1"
    with _postgres_database(postgres_server, template) as url:
        yield url


@pytest.fixture
def sqlite_url(request, tmp_path):
    if "database" in request.fixturenames:
        shutil.copy(request.getfixturevalue("sqlite_template"), tmp_path / "test.db")
    return f"sqlite:///{tmp_path / 'test.db'}"


@pytest.fixture(params=["sqlite", "postgres"])
def url(request):
    """An empty database. For a test that takes `database` too, a copy of a migrated one."""
    return request.getfixturevalue(f"{request.param}_url")


@pytest.fixture
def database(url):
    """A database with the schema and no rows."""
    return open_database(url)


@pytest.fixture(scope="session")
def _copies():
    return {}


@pytest.fixture(scope="session")
def _postgres_cleanup(postgres_server):
    with ExitStack() as cleanup:
        yield cleanup


@pytest.fixture
def once(_copies, request):
    """`once(database, fill)` calls `fill` for the first test, and gives later ones a copy."""

    def restore_or_fill(database, fill):
        key = fill.__code__, database.is_sqlite
        if is_new := key not in _copies:
            fill()
        if database.is_sqlite:
            if is_new:
                _copies[key] = sqlite3.connect(":memory:")
            with closing(sqlite3.connect(database.file)) as own:
                own.backup(_copies[key]) if is_new else _copies[key].backup(own)
            return database
        server, name = request.getfixturevalue("postgres_server"), database.url.database
        if is_new:
            cleanup = request.getfixturevalue("_postgres_cleanup")
            _copies[key] = make_url(
                cleanup.enter_context(_postgres_database(server, name))
            ).database
        else:
            with psycopg.connect(server, autocommit=True) as admin:
                admin.execute(f"DROP DATABASE {name}")
                admin.execute(f"CREATE DATABASE {name} TEMPLATE {_copies[key]}")
        return database

    return restore_or_fill


@pytest.fixture(scope="session")
def chromium():
    found = shutil.which("chromium") or shutil.which("chromium-browser")
    program = _needed(found, "No chromium on the PATH.")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=["--disable-quic"])


@pytest.fixture
def sqlite(sqlite_template, tmp_path):
    """`database`, for what does not depend on the kind of database."""
    return open_database(f"sqlite:///{shutil.copy(sqlite_template, tmp_path / 'segue.db')}")
