import pytest

from tests.discogs import TOKEN
from warehouse.errors import BadInputError, SegueError
from warehouse.songs.genres.api import MAX_PAGES, look_up
from warehouse.songs.genres.client import ATTEMPTS, SearchFailedError, open_client


def test_a_search_names_us_and_has_the_token_in_a_header_only(discogs, client):
    look_up(client, "Mara feat. Ode", "Tide - 2011 Remaster")
    (request,) = discogs.requests
    assert request.path == "/database/search"
    assert (request.query["artist"], request.query["track"]) == ("Mara", "tide")
    assert request.headers["User-Agent"].startswith("Segue/")
    assert TOKEN not in str(request.query)


@pytest.mark.parametrize(
    "credit",
    ["Mara (3)", "Mara*", "Ode & Mara*", "Mara Feat. Ode", "Mára", "マラ* = Mara", "Various"],
)
def test_only_the_artists_releases_vote(discogs, client, credit):
    discogs.lists("tide", "Mara Voss", "Rock", times=5)
    discogs.lists("tide", credit, "Folk, World, & Country")
    assert look_up(client, "Mara", "Tide").genres == ["Folk, World, & Country"]


def test_pages_are_asked_for_by_number_until_there_are_enough_votes(discogs, client):
    discogs.lists("tide", "Mara Voss", "Rock", times=100)
    discogs.lists("tide", "Mara", "Jazz", times=300)
    assert look_up(client, "Mara", "Tide").genres == ["Jazz"]
    asked = [(request.path, request.query["page"]) for request in discogs.requests]
    assert asked == [("/database/search", "1"), ("/database/search", "2")]


def test_paging_is_bounded(discogs, client):
    discogs.lists("tide", "Mara Voss", "Rock", times=1000)
    assert look_up(client, "Mara", "Tide").genres == []
    assert len(discogs.requests) == MAX_PAGES


@pytest.mark.parametrize(("limit", "others"), [(60, 0), (25, 0), (60, 50)])
def test_the_rate_limit_is_never_exceeded(discogs, client, limit, others):
    discogs.limit, discogs.used_by_others = limit, others
    for _ in range(70):
        client.search("Mara", "Tide")
    assert set(discogs.statuses) == {200}
    assert discogs.now < 70 * 60 / limit * 1.1 + (60 if others else 0)


@pytest.mark.parametrize(("headers", "pause"), [({}, 60), ({"Retry-After": 90}, 90)])
def test_a_429_is_waited_out(discogs, client, headers, pause):
    discogs.fails_first((429, "<html>", headers))
    client.search("Mara", "Tide")
    assert [request.time for request in discogs.requests] == [0, pause]


@pytest.mark.parametrize(
    "reply", [(429, "", {}), (503, "", {}), (0, "", {}), (200, "<html>", {}), (200, "{}", {})]
)
def test_retries_are_bounded_and_end_in_an_error(discogs, client, reply):
    discogs.fault = lambda request: reply
    with pytest.raises(SearchFailedError):
        look_up(client, "Mara", "Tide")
    assert len(discogs.requests) == ATTEMPTS


def test_a_redirect_is_not_followed(discogs, client):
    discogs.fails_first((302, "", {"Location": f"{discogs.url}/elsewhere"}))
    with pytest.raises(SegueError, match="redirect"):
        look_up(client, "Mara", "Tide")
    assert len(discogs.requests) == 1


@pytest.mark.parametrize("address", ["", "http://discogs.invalid", "localhost", "https://x:port"])
def test_an_address_that_would_expose_the_token_is_refused_unopened(discogs, address):
    with pytest.raises(BadInputError, match="https"), open_client(address, TOKEN, discogs.pacer()):
        pass
