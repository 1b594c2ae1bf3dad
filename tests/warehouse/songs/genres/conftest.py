import pytest

from tests.discogs import TOKEN, MockApi
from warehouse.songs.genres.client import open_client


@pytest.fixture
def discogs():
    with MockApi() as mock:
        yield mock


@pytest.fixture
def client(discogs):
    with open_client(discogs.url, TOKEN, discogs.pacer()) as opened:
        yield opened
