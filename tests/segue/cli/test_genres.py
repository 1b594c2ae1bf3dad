import sys

import pytest

from tests.discogs import TOKEN, MockApi, add_song, artist, release, track, write_dump
from warehouse.db.migrations import open_database


@pytest.fixture(autouse=True)
def discogs(monkeypatch):
    """Whatever the developer's environment holds, the command can reach the mock alone."""
    with MockApi() as mock:
        pacer = mock.pacer()
        monkeypatch.setenv("SEGUE_DISCOGS_URL", mock.url)
        monkeypatch.setattr("warehouse.songs.genres.routes.DISCOGS_URL", mock.url)
        monkeypatch.setenv("DISCOGS_TOKEN", TOKEN)
        monkeypatch.setattr("warehouse.songs.genres.pacing.Pacer", lambda: pacer)
        yield mock


@pytest.fixture
def _songs():
    database = open_database("sqlite:///segue.db")
    for by, title in [("Mara", "tide"), ("Mara", "ebb"), ("Mara", "flow"), ("Ode", "dusk")]:
        add_song(database, by, title)


@pytest.mark.usefixtures("_songs")
def test_each_route_takes_what_the_last_left(segue, discogs):
    dump = write_dump(release(artist("Mara"), track("Tide"), "Jazz"))
    discogs.lists("ebb", "Mara", "Pop")
    done = segue("genres", dump, "--api", "--infer", "--json").rows
    assert [(row["sought"], row["found"]) for row in done] == [(4, 1), (3, 1), (2, 1)]
    assert {row["source"]: row["songs"] for row in segue("genres", "--json").rows} == {
        "import": 0,
        "discogs_dump": 1,
        "discogs_api": 1,
        "inferred": 1,
        "any": 3,
        "none": 1,
    }


def test_alone_it_says_what_to_do_and_asks_nobody(segue, discogs, url, database):
    result = segue("--db", url, "genres")
    assert (result.code, discogs.requests) == (0, [])
    assert "segue genres DUMP" in result.err


@pytest.mark.usefixtures("_songs")
@pytest.mark.parametrize("arguments", [["absent.xml"], ["--limit", 1]])
def test_bad_usage_exits_2(segue, arguments):
    assert segue("genres", *arguments).code == 2


@pytest.mark.usefixtures("_songs")
@pytest.mark.parametrize(
    ("token", "code"), [("", 2), ("secret\nx", 2), ("secrét", 2), ("secret", 1)]
)
def test_a_bad_token_is_named_but_never_shown(segue, monkeypatch, token, code):
    monkeypatch.setenv("DISCOGS_TOKEN", token)
    result = segue("genres", "--api")
    assert result.code == code
    assert "DISCOGS_TOKEN" in result.err
    assert "secr" not in result.out + result.err


@pytest.mark.usefixtures("_songs")
def test_a_failed_search_exits_1(segue, discogs):
    discogs.fails_first((400, "", {}))
    result = segue("genres", "--api")
    assert result.code == 1
    assert "Mara - tide failed (HTTP 400)" in result.err


def test_the_missing_extra_is_named(segue, monkeypatch):
    monkeypatch.delitem(sys.modules, "warehouse.songs.genres.client", raising=False)
    monkeypatch.setitem(sys.modules, "httpx", None)
    result = segue("genres", "--api")
    assert result.code == 2
    assert ".[discogs]" in result.err
