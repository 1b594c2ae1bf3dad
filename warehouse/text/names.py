"""Normalise artist names and song titles, and build a song's key from them."""

import hashlib
import re
import unicodedata

# Even at four bytes per character, a key and its source fit in a PostgreSQL index entry.
MAX_KEY_LENGTH = 500
MAX_SOURCE_LENGTH = 100

_STRAIGHT_QUOTES = str.maketrans("‘’‚‛“”„‟", "''''\"\"\"\"")
_PLACEHOLDER = re.compile(r"[-–—\s]*|unknown artist", re.IGNORECASE)
# The full stop after "feat" is required, because Little Feat is a band.
_FEATURING = re.compile(r"\s[(\[]?(?:feat\.|ft\.|featuring\s)", re.IGNORECASE)
_RELEASE_WORD = re.compile(r"\b(re-?master(ed)?|edit|version|mono|stereo)\b")
_SUFFIX_OPENERS = {")": ["("], "]": ["["]}
_LIKE_SEPARATOR = re.compile(r"\\|(?<= )-(?= |$)")


def normalise(name: str) -> str:
    """Remove differences in Unicode form, case, spacing and quotes. Turn "X, The" into "the x"."""
    name = unicodedata.normalize("NFKC", name).casefold().translate(_STRAIGHT_QUOTES)
    name = " ".join(name.split())
    return f"the {name.removesuffix(', the')}" if name.endswith(", the") else name


def real_name(name: str | None) -> str | None:
    """Collapse the name's whitespace. Return None for a placeholder such as "Unknown Artist"."""
    name = " ".join((name or "").split())
    return None if _PLACEHOLDER.fullmatch(name) else name


def first_artist(credit: str | None) -> str | None:
    """Return the artist named before "feat.", "ft." or "featuring".

    The credit is not split at commas or "&", because "Earth, Wind & Fire" is one artist.
    """
    return real_name(_FEATURING.split(credit or "", maxsplit=1)[0])


def base_title(title: str) -> str:
    """Return the normalised title without suffixes such as "(Radio Edit)" or "- 2011 Remaster"."""
    title = normalise(title)
    while _RELEASE_WORD.search(title):
        start = max(map(title.rfind, _SUFFIX_OPENERS.get(title[-1:], [" - ", " – ", " — "])))
        if start <= 0 or not _RELEASE_WORD.search(title, start):
            break
        title = title[:start].rstrip(" -–—")
    return title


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
