"""Read a line that someone has typed or pasted to name a song."""

import re

from warehouse.songs.folding import fold_words

_SPOTIFY = re.compile(r"spotify(?:\.com/(?:[\w-]+/)*|:)(?:track|playlist)[:/]([0-9A-Za-z]{22})\b")
_BULLET = re.compile(r"\s*(?:#?\d{1,3}(?:[.):](?!\d)|\s+[-–—]\s|\t)|#\d{1,3}\s|[-*•]\s)")
_NUMBER = re.compile(r"^\d{1,3} ")


def spotify_id(typed: str) -> str | None:
    """Return the id in a Spotify link or URI, if the line has one."""
    return found[1] if (found := _SPOTIFY.search(typed)) else None


def readings(typed: str) -> list[list[str]]:
    """Return the folded words that the line may stand for, the likeliest reading first.

    A number or a "by" may belong to a name, so there are readings with it and without it.

    >>> [" ".join(words) for words in readings("2. Ferry by Zoë")]
    ['ferry by zoe', '2 ferry by zoe', 'ferry zoe', '2 ferry zoe']
    """
    if service_id := spotify_id(typed):
        return [[service_id.lower()]]
    bullet = _BULLET.match(typed)
    texts = [fold_words(typed[bullet.end() :] if bullet else typed), fold_words(typed)]
    texts += [" ".join(text.rsplit(" by ", 1)) for text in texts]
    texts += [_NUMBER.sub("", text) for text in texts]
    return [text.split() for text in dict.fromkeys(texts) if text]
