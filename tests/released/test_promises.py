"""Programs written against a release keep working, and what they stored still opens."""

import csv
import gzip
import io
import json
import sqlite3
from collections import Counter
from contextlib import closing
from pathlib import Path
from pkgutil import resolve_name

import psycopg
import pytest

from tests.released import surface
from tests.sql import execute, rows
from warehouse.db.database import SqlDatabase

RELEASES = sorted(path.parent for path in Path(__file__).parent.glob("*/interface.json"))


@pytest.fixture(params=RELEASES, ids=lambda folder: folder.name)
def release(request):
    return request.param


@pytest.fixture
def interface(release):
    return json.loads((release / "interface.json").read_text())


@pytest.fixture
def stored(release, url):
    """A database as the release left it, with rows in every table."""
    database = SqlDatabase(url)
    dump = release / f"{'sqlite' if database.is_sqlite else 'postgres'}.sql.gz"
    statements = gzip.decompress(dump.read_bytes()).decode()
    if database.is_sqlite:
        with closing(sqlite3.connect(database.url.database)) as connection:
            connection.executescript(statements)
    else:
        with psycopg.connect(url) as connection:
            connection.execute(statements)
    return database


def check_arguments(released, now, name):
    """Released arguments keep their names and places, and no more of them are required."""
    by_name = {argument: required for argument, required, _ in now}
    for argument, required, _ in released:
        assert argument in by_name, f"{name} lost {argument}"
        assert required or not by_name[argument], f"{name} now requires {argument}"
        del by_name[argument]
    assert not any(by_name.values()), f"{name} has a new required argument"
    positional = [[each[0] for each in arguments if each[2]] for arguments in (released, now)]
    assert positional[1][: len(positional[0])] == positional[0], f"{name} reordered its arguments"


def test_every_release_is_recorded():
    assert [folder.name for folder in RELEASES] == ["223b0f3", "8ad9e2e"]


def test_every_command_keeps_its_flags_and_arguments(release, interface):
    commands = surface.commands()
    for line in (release / "commands.txt").read_text().splitlines():
        name = line.partition(" --")[0]
        assert set(line.removeprefix(name).split()) <= surface.flags(commands[name]), name
        then, now = interface["commands"][name], surface.command_inputs(commands[name])
        assert now["positional"] >= then["positional"], name
        assert now["required_positional"] <= then["required_positional"], name
        assert set(now["required_flags"]) <= set(then["required_flags"]), name


def test_every_documented_python_name_keeps_its_arguments(interface):
    for name, released in interface["python"].items():
        check_arguments(released, surface.arguments(resolve_name(name)), name)


def test_an_upgrade_keeps_every_row_of_every_table_and_view(stored, interface, url, segue):
    def contents():
        """`names_digest` holds the version of the rules for names, which an upgrade may raise."""
        return {
            name: Counter(map(repr, rows(stored, _query(name, columns))))
            for name, columns in interface["relations"].items()
            if name not in ("alembic_version", "factors", "popular_songs", "names_digest")
        }

    execute(stored, *(f"INSERT INTO {t} (key) VALUES ('new')" for t in ("playlists", "listeners")))
    before = contents()
    assert [name for name, found in before.items() if not found] == []
    assert segue("--db", url, "db", "upgrade").code == 0
    after = contents()
    for name in before:
        assert after[name] == before[name], name
    for name, columns in surface.relations(stored).items():
        released = interface["relations"].get(name, [])
        assert columns[: len(released)] == released or name == "popular_songs", name


def test_an_upgraded_database_gives_the_released_columns_and_runs_a_night(
    stored, interface, url, segue
):
    Path("named.csv").write_text("playlist_name,artist,title\nLate,Amber Kite,Slow Ferry\n")
    assert segue("--db", url, "db", "upgrade").code == 0
    for command, released in interface["columns"].items():
        result = segue("--db", url, *command.split(), "--csv")
        assert result.code == 0, result.err
        assert next(csv.reader(io.StringIO(result.out)))[: len(released)] == released, command
    assert segue("--db", url, "run", "--models", "noisy_bayes,biases").code == 0


def _query(name, columns):
    """Newcomers' lists are compared through the views, and designs in test_frozen_studies.py."""
    quoted = ", ".join(f'"{column}"' for column in columns if column != "design")
    return f"SELECT {quoted} FROM {name}" + " WHERE listener_id <> 0" * (name == "listener_lists")
