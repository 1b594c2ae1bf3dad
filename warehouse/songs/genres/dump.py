"""Stream Discogs' monthly dump of releases, keeping only what concerns the catalogue's songs."""

import os
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator
from pathlib import Path

from warehouse.errors import BadInputError
from warehouse.files.inputs import open_binary
from warehouse.files.markup import Element, elements
from warehouse.songs.genres.matching import FoldedName, artist_key, title_key, translations
from warehouse.songs.genres.votes import Ballot, Finding

Progress = Callable[[str, float], None]

_HEAD_BYTES = 4096
_RELEASES_PER_REPORT = 1000


def read_dump(
    path: Path, wanted: Collection[FoldedName], progress: Progress
) -> dict[FoldedName, Finding]:
    """Return what the dump says of the wanted songs. Raise `BadInputError` if it is damaged."""
    artists = {name.artist for name in wanted}
    ballots: defaultdict[FoldedName, Ballot] = defaultdict(Ballot)
    for release in _releases(path, progress):
        listed = {name: own for name, own in _listings(release, artists) if name in wanted}
        if listed:
            genres = [genre.text or "" for genre in release.iter("genre")]
            released = release.findtext("released") or ""
            for name, own in listed.items():
                ballots[name].cast(genres, own_release=own, released=released)
    return {name: found for name, ballot in ballots.items() if (found := ballot.finding())}


def _releases(path: Path, progress: Progress) -> Iterator[Element]:
    with open_binary(path) as binary:
        # Memory is freed after each release, so a dump of another kind would never free any.
        if b"<releases" not in binary.read(_HEAD_BYTES):
            raise BadInputError(
                f"{path} is not a Discogs dump of releases, such as "
                "discogs_20250101_releases.xml.gz."
            )
        binary.seek(0)
        size = path.stat().st_size
        for number, release in enumerate(elements(path, binary, "release")):
            if number % _RELEASES_PER_REPORT == 0:
                packed_bytes_read = os.lseek(binary.fileno(), 0, os.SEEK_CUR)
                progress(f"Read {number:,} releases", packed_bytes_read / size)
            yield release


def _listings(release: Element, artists: set[str]) -> Iterator[tuple[FoldedName, bool]]:
    """Yield each track by one of these artists, and whether the release is that artist's own."""
    release_artists: set[str] = set()
    credited: list[tuple[set[str], Element]] = []
    for credit in release.iter("artists"):
        if known := artists.intersection(map(artist_key, _spellings(credit))):
            owner = credit.getparent()
            if owner is release:
                release_artists = known
            if owner is not None:
                credited.append((known, owner))
    for known, owner in credited:
        for title in _titles(owner):
            for artist in known:
                yield FoldedName(artist, title), artist in release_artists


def _spellings(credit: Element) -> set[str]:
    """Return the name of each artist and of the whole credit, both standard and as printed."""
    spellings = set()
    as_named = as_printed = joiner = ""
    for artist in credit:
        fields = {field.tag: field.text for field in artist}
        name = fields.get("name") or ""
        variation = fields.get("anv") or name
        as_named += joiner + name
        as_printed += joiner + variation
        spellings |= {name, variation}
        join = fields.get("join") or ","
        joiner = ", " if join == "," else f" {join} "
    return spellings | {as_named, as_printed}


def _titles(owner: Element) -> Iterator[str]:
    """Yield the titles that a release's or a track's artist credit applies to.

    It applies to all nested tracks that have no credit of their own.
    """
    if owner.tag == "track":
        yield from map(title_key, translations(owner.findtext("title")))
    for tracks in owner.iterchildren("tracklist", "sub_tracks"):
        numbered = any(position.text for position in tracks.iter("position"))
        for track in tracks:
            # A heading, such as "Bonus Tracks", is a track with nothing but a title.
            filled = {field.tag for field in track if field.text or len(field)}
            if "artists" not in filled and not (numbered and filled == {"title"}):
                yield from _titles(track)
