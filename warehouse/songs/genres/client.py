"""A client for Discogs' search API.

Error messages never quote a request or a response, because either may contain the token.
"""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.metadata import version

from pydantic import BaseModel, ValidationError

from warehouse.errors import BadInputError, SegueError
from warehouse.songs.genres.pacing import Pacer

try:
    import httpx
    import tenacity
except ImportError:
    raise BadInputError(
        "Discogs' API needs an extra. Install it with: pip install '.[discogs]'"
    ) from None

ATTEMPTS = 5
_RESULTS_PER_PAGE = 100
_TIMEOUT_SECONDS = 30
_LOOPBACK = {"127.0.0.1", "::1", "localhost"}


class SearchFailedError(SegueError):
    """One search failed. This does not mean that the song has no genre."""


class _TemporaryFailureError(SearchFailedError):
    """A temporary failure, after which the same search is worth retrying."""


class Release(BaseModel):
    title: str  # This has the form "Artist - Release".
    genre: list[str] | None = None
    year: str | int | None = None


class Pagination(BaseModel):
    pages: int


class SearchPage(BaseModel):
    pagination: Pagination
    results: list[Release]


class Client:
    """A Discogs client that respects the rate limit and retries temporary failures."""

    def __init__(self, http: httpx.Client, pacer: Pacer) -> None:
        self._http = http
        self._pacer = pacer
        self._retrying = tenacity.Retrying(
            retry=tenacity.retry_if_exception_type(_TemporaryFailureError),
            stop=tenacity.stop_after_attempt(ATTEMPTS),
            wait=tenacity.wait_exponential(multiplier=2),
            sleep=pacer.sleep,
            reraise=True,
        )

    def search(self, artist: str, track: str, page: int = 1) -> SearchPage:
        """Return one page of the releases that match this artist and track.

        Pages are requested by number. Links in a response are never followed.
        """
        query = {"type": "release", "artist": artist, "track": track}
        return self._retrying(
            self._get, query | {"page": str(page), "per_page": str(_RESULTS_PER_PAGE)}
        )

    def _get(self, query: dict[str, str]) -> SearchPage:
        self._pacer.wait()
        try:
            response = self._http.get("database/search", params=query)
        except httpx.RequestError as error:
            raise _TemporaryFailureError(type(error).__name__) from None
        self._pacer.observe(response.status_code, response.headers)
        _check_status(response.status_code)
        try:
            return SearchPage.model_validate_json(response.content)
        except ValidationError:
            raise _TemporaryFailureError("not a page of results") from None


@contextmanager
def open_client(url: str, token: str, pacer: Pacer) -> Iterator[Client]:
    """Validate the URL and the token, and yield a client. No request is sent yet."""
    if not re.fullmatch(r"[!-~]+", token := token.strip()):
        raise BadInputError(
            "Set DISCOGS_TOKEN to a personal access token, "
            "from https://www.discogs.com/settings/developers."
        )
    address = _safe_address(url)
    with httpx.Client(
        base_url=address,
        headers={
            "Authorization": f"Discogs token={token}",
            "User-Agent": f"Segue/{version('segue')} (playlist recommender)",
        },
        timeout=_TIMEOUT_SECONDS,
        follow_redirects=False,
        trust_env=address.scheme == "https",  # A proxy could read the token in plain HTTP.
    ) as http:
        yield Client(http, pacer)


def _safe_address(url: str) -> httpx.URL:
    try:
        address = httpx.URL(url)
    except httpx.InvalidURL:
        address = httpx.URL()
    schemes = {"http", "https"} if address.host in _LOOPBACK else {"https"}
    if not address.host or address.scheme not in schemes:
        raise BadInputError("SEGUE_DISCOGS_URL must be an https:// address, or one on localhost.")
    return address


def _check_status(status: int) -> None:
    if status in (httpx.codes.UNAUTHORIZED, httpx.codes.FORBIDDEN):
        raise SegueError(f"Discogs refused access (HTTP {status}). Check DISCOGS_TOKEN.")
    if httpx.codes.is_redirect(status):
        raise SegueError(
            f"Discogs answered with a redirect (HTTP {status}), which is never followed. "
            "Check SEGUE_DISCOGS_URL."
        )
    if status == httpx.codes.TOO_MANY_REQUESTS or httpx.codes.is_server_error(status):
        raise _TemporaryFailureError(f"HTTP {status}")
    if status != httpx.codes.OK:
        raise SearchFailedError(f"HTTP {status}")
