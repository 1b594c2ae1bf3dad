"""Turn a format's own list of a song's artists into cells."""

from collections.abc import Iterable

from warehouse.importers.stream import ARTIST_SEPARATOR

ARTIST_COLUMNS = ("artist", "credit", "artist_list")


def artist_cells(names: Iterable[str]) -> dict[str, str]:
    """Return the first artist, the whole credit and the list. Empty names are left out."""
    artists = [artist for name in names if (artist := name.strip())]
    return {
        "artist": artists[0] if artists else "",
        "credit": ", ".join(artists),
        "artist_list": ARTIST_SEPARATOR.join(artists),
    }
