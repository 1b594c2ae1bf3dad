"""Format counts and lists for messages, and make users' text safe to show."""

import re
from collections.abc import Mapping
from functools import lru_cache

MAX_LISTED = 10

# One slash is enough to match, because a URL that was treated as a path loses the second.
_PASSWORD = re.compile(r"(\w:/{1,2}[^\s:/]*:)\S+(?=@)|(\bpassword=)[^\s&]+", re.IGNORECASE)


def hide_passwords(text: str) -> str:
    """Replace the password of every database URL in the text with asterisks."""
    return _PASSWORD.sub(r"\1\2***", text)


@lru_cache(maxsize=4096)
def song_label(artist: str | None, title: str | None, key: str) -> str:
    """Return "Artist - Title", as far as the song has them, or else its key."""
    return " - ".join(filter(None, [artist, title])) or key


def split_flags(*texts: str) -> frozenset[str]:
    """Return the flags in these values of `flags` or of `avoid`. Case does not count.

    >>> sorted(split_flags("Explicit | not-DE|"))
    ['explicit', 'not-de']
    """
    return frozenset(flag.strip().lower() for flag in "|".join(texts).split("|")) - {""}


def counted(number: int, noun: str) -> str:
    """Format a number with its noun, as in "1 row" and "1,200 rows"."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def in_words(counts: Mapping[str, int]) -> str:
    """Format the counts of things that are named in the plural.

    >>> in_words({"listeners": 1, "plays": 1200, "entries": 1})
    '1 listener, 1,200 plays, 1 entry'
    """
    return ", ".join(
        f"1 {re.sub('ies$', 'y', what).removesuffix('s')}" if count == 1 else f"{count:,} {what}"
        for what, count in counts.items()
    )


def listed(names: list[str], limit: int = MAX_LISTED) -> str:
    """Quote the first `limit` names, and say how many more there are."""
    shown = ", ".join(map(repr, names[:limit]))
    return shown if len(names) <= limit else f"{shown} and {len(names) - limit:,} more"
