"""Normalise artist names and song titles, and build a song's key from them."""

import hashlib
import re
import unicodedata
from functools import lru_cache

# Even at four bytes per character, a key and its source fit in a PostgreSQL index entry.
MAX_KEY_LENGTH = 500
MAX_SOURCE_LENGTH = 100

_STRAIGHT_QUOTES = str.maketrans("‘’‚‛“”„‟", "''''\"\"\"\"")
# The full stop after "feat" is required, because Little Feat is a band.
FEATURING = re.compile(r"\s[(\[]?(?:feat\.|ft\.|featuring\s)", re.IGNORECASE)
_LENGTH_IN_FEET = re.compile(r"(?:the )?(?:\d*0|\d) ft\.", re.IGNORECASE)
_LIKE_SEPARATOR = re.compile(r"\\|(?<= )-(?= |$)")


def normalise(name: str) -> str:
    """Remove differences in Unicode form, case, spacing and quotes. Turn "X, The" into "the x"."""
    if not name.isascii():
        name = unicodedata.normalize("NFKC", name).translate(_STRAIGHT_QUOTES)
    name = " ".join(name.casefold().split())
    return f"the {name.removesuffix(', the')}" if name.endswith(", the") else name


def real_name(name: str | None) -> str | None:
    """Collapse the name's whitespace. Return None for a placeholder such as "Unknown Artist"."""
    name = " ".join((name or "").split())
    return name if name.strip("-–— ") and name.lower() != "unknown artist" else None


def split_at_featuring(credit: str) -> list[str]:
    """Split a credit at each "feat.", "ft." or "featuring". After a round number, "ft." is feet.

    >>> split_at_featuring("The 90 Ft. Ladders ft. Milo"), split_at_featuring("Pier 5 Ft. Milo")
    (['The 90 Ft. Ladders', ' Milo'], ['Pier 5', ' Milo'])
    """
    start = feet.end() if (feet := _LENGTH_IN_FEET.match(credit)) else 0
    first, *others = FEATURING.split(credit[start:])
    return [credit[:start] + first, *others]


@lru_cache(maxsize=2**16)
def first_artist(credit: str | None) -> str | None:
    """Return the artist named before "feat.", "ft." or "featuring".

    The credit is not split at commas or "&", because "Earth, Wind & Fire" is one artist.
    """
    return real_name(split_at_featuring(credit or "")[0])


def song_key(artist: str | None, title: str | None) -> str | None:
    """Return a shared song's key, "artist - title", or None if either name is a placeholder."""
    artist, title = first_artist(artist), real_name(title)
    if artist is None or title is None:
        return None
    escaped_artist = _LIKE_SEPARATOR.sub(r"\\\g<0>", normalise(artist))
    key = f"{escaped_artist} - {normalise(title)}"
    if len(key) <= MAX_KEY_LENGTH:
        return key
    digest = hashlib.sha256(key.encode(errors="replace")).hexdigest()[:32]
    return f"{key[: MAX_KEY_LENGTH - len(digest) - 1]}~{digest}"
