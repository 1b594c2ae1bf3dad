"""Look up one song's genres with Discogs' API."""

import re

from warehouse.genres.client import Client
from warehouse.genres.matching import artist_key
from warehouse.genres.votes import Ballot
from warehouse.text.names import base_title, first_artist

MAX_PAGES = 5
_ENOUGH_RELEASES = 25
_JOINS = re.compile(r", | (?:&|and|with|/|\+|x|vs\.?) ", re.IGNORECASE)


def look_up(client: Client, artist: str, title: str) -> list[str]:
    """Return the song's genres, or [] if Discogs has none. Raise if any result page fails."""
    artist, title = first_artist(artist) or artist, base_title(first_artist(title) or title)
    ballot, releases = Ballot(), 0
    for number in range(1, MAX_PAGES + 1):
        page = client.search(artist, title, number)
        for release in page.results:
            if artist_key(artist) in _credited(release.title):
                ballot.cast(release.genre or [])
                releases += 1
        if releases >= _ENOUGH_RELEASES or number >= page.pagination.pages:
            break
    return ballot.winners()


def _credited(title: str) -> set[str]:
    """Return the keys of the artists in a title of the form "Artist - Release".

    Results must be checked against these, because a search for Queen also finds Queen Latifah.
    """
    credits = [title[: dash.start()] for dash in re.finditer(" - ", title)]
    return {artist_key(name) for credit in credits for name in [credit, *_JOINS.split(credit)]}
