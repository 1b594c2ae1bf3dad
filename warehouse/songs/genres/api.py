"""Look up one song's genres and year with Discogs' API."""

import re

from warehouse.songs.genres.client import Client
from warehouse.songs.genres.matching import artist_key, plain_title
from warehouse.songs.genres.votes import Ballot, Finding
from warehouse.songs.names import first_artist, normalise

MAX_PAGES = 5
_ENOUGH_RELEASES = 25
_JOINS = re.compile(r", | (?:&|and|with|/|\+|=|x|vs\.?) ", re.IGNORECASE)
_COMPILATION = re.compile(r"various(?: artists)?\*? - ", re.IGNORECASE)


def look_up(client: Client, artist: str, title: str) -> Finding:
    """Return the song's genres and year, if Discogs has them. Raise if any result page fails."""
    artist, title = first_artist(artist) or artist, normalise(plain_title(title))
    ballot, releases = Ballot(), 0
    for number in range(1, MAX_PAGES + 1):
        page = client.search(artist, title, number)
        for release in page.results:
            is_own = artist_key(artist) in _credited(release.title)
            if is_own or _COMPILATION.match(release.title):
                ballot.cast(release.genre or [], own_release=is_own, released=str(release.year))
                releases += is_own
        if releases >= _ENOUGH_RELEASES or number >= page.pagination.pages:
            break
    return ballot.finding()


def _credited(title: str) -> set[str]:
    """Return the keys of the artists in a title of the form "Artist - Release".

    Results must be checked against these, because a search for Queen also finds Queen Latifah.
    """
    credits = [title[: dash.start()] for dash in re.finditer(" - ", title)]
    return {artist_key(name) for credit in credits for name in [credit, *_JOINS.split(credit)]}
