"""Read a title: which song it names, without the notes on its version, and who its guests are.

A note is a text in brackets, or after a dash, a slash or a bar. One that is not recognised stays in
the song's name, because taking two songs for one is worse than missing a version.
"""

import re
import unicodedata
from collections.abc import Callable
from typing import NamedTuple

from warehouse.songs.folding import fold_words, unescaped

IsKnown = Callable[[str], bool]

_MAY_HAVE_NOTES = re.compile(r"[(\[{（［【]| (?:[-–—/|]|[fF](?:[tT]|[eE][aA][tT]))")
# A title that was cut short may lack its last bracket.
_BRACKETS = re.compile(r"(?<=.)[(\[{【]([^()\[\]{}【】]*)(?:[)\]}】]|$)")
_DASH = re.compile(r" [-–—]+ ")
_LAST_SLASH = re.compile(r"(.*\S) [/|] (.+)")
_FIRST_NOTE = re.compile(r" ?\(| - ")
_BETWEEN_NOTES = re.compile(r";|(?<![wf])/(?=\D)|(?<=\D)/ | [-–—] ", re.IGNORECASE)
_GUESTS = re.compile(r"(?:(?:feat|ft)\b\.?|featuring |[wf]/|duet with )\s*(.+)", re.IGNORECASE)
_WITH = re.compile(r"(with|con|avec|mit) (.+)", re.IGNORECASE)
_TRAILING_GUESTS = re.compile(r"(.*?\S) (feat\.?|featuring|ft\.?) (.+)", re.IGNORECASE)
_NO_NAME = re.compile(
    r"(?:me|you|u|him|her|his|us|them|it|my|your|our|an?|no|love|these|this|that|strings)\b",
    re.IGNORECASE,
)
# This is matched against a note's folded words.
_VERSION = re.compile(
    r"""
    # It ends in a word for a version: "Odo Venn Remix", "2011 Remaster", "Single Version".
    (?:.*\ )?(?:re\ ?mix(?:ed)?|rmx|mix|re\ ?edit|edit|versions?|ver|re\ ?master(?:ed)?|rework
        |bootleg|vip|dub|edition|soundtrack|unplugged|acoustic|re\ ?recorded|recording|sessions?
        |mix\ cut|radio\ cut|(?:alternate|alternative|alt)\ take)(?:\ \d+)?
    # It starts with one: "Live at Quay Hall", "Remastered in 2009".
    | (?:(?:acoustic|recorded|\d+)\ )?live(?:\ (?:at|in|from|on|for|\d+|bbc)\b.*)?
    | (?:remaster(?:ed|izad[oa]|ise|isee)?|(?:ao|en)\ vivo|en\ directo|en\ concert|dal\ vivo
        |recorded\ (?:at|in)|re\ ?mix(?:ed)?\ by|versao|version\ (?!of\b)\w+
        |from\ the\ .*(?:film|movie|picture|series|musical))\b.*
    # It is nothing else.
    | (?:\d+\ )?(?:acustic[oa]|acoustique|instrumental|a\ ?cap+el+a|demo|mono|stereo|single|radio
        |original|extended|main|explicit|clean|dirty|edited|uncut|mixed|bonus(?:\ track)?
        |take\ \d+|sped\ up|slowed(?:\ down|\ and\ reverb)?|ライブ|ライヴ
        |official\ (?:(?:music|lyric)\ )?(?:video|audio)|lyrics?(?:\ video)?)(?:\ \d{4})?
    """,
    re.VERBOSE,
)
_SOURCE = re.compile(r"from\s.*[\"“]", re.IGNORECASE)  # From "The Long Pier"
_PART = re.compile(
    r"\b(?:(?:parte?s?|pts?|movement|mvt|act|chapter|vol|volume|no)\b\.? ?"
    r"(?:\d+|[ivx]+|one|two|three|four|five|six|seven|eight|nine)\b(?: ?(?:[&,-]|and) ?\w+)*"
    r"|[ivx]+\. \w+|reprise|interlude|intro|outro)",
    re.IGNORECASE,
)


class Title(NamedTuple):
    """`song` is the title without its notes. Each of `guests` may name several artists."""

    song: str
    guests: tuple[str, ...] = ()


def read_title(title: str, is_known: IsKnown = lambda name: False) -> Title:
    """Take the guests and the notes on the version out of a title.

    "(With X)" is usually part of the title, so it names a guest only if `is_known(X)`.

    >>> read_title("Salt Window (feat. Milo) - Odo Venn Remix")
    Title(song='Salt Window', guests=('Milo',))
    >>> read_title("Night Crossing (Part 2 - 2009 Remaster)").song
    'Night Crossing (Part 2)'
    """
    if not _MAY_HAVE_NOTES.search(title):
        return Title(title)
    reader = _Reader(is_known, has_capitals=not title.islower())
    text = " ".join(unicodedata.normalize("NFKC", unescaped(title)).split())
    for _ in range(2):  # Brackets may hold brackets.
        text = _BRACKETS.sub(reader.in_brackets, text)
    name, *notes = _DASH.split(" ".join(text.split()))
    name = reader.without_trailing_guests(name)
    # A slash also joins the titles of a medley, so only a version counts as a note after one.
    while (cut := _LAST_SLASH.fullmatch(name)) and _VERSION.fullmatch(fold_words(cut[2])):
        name, notes = cut[1], [cut[2], *notes]
    kept = [name, *filter(None, map(reader.rest, notes))]
    return Title(" ".join(" - ".join(kept).split()) or title, tuple(reader.guests))


def without_subtitles(song: str) -> str | None:
    """Return a `Title.song` without its remaining notes, unless it has none or they name a part.

    >>> without_subtitles("Slow Ferry (To The Far Shore)"), without_subtitles("Pier - Part 2")
    ('Slow Ferry', None)
    """
    start = _FIRST_NOTE.search(song, 1)
    return song[: start.start()] if start and not _PART.search(song, start.start()) else None


class _Reader:
    """Reads the notes of one title, and collects its guests."""

    def __init__(self, is_known: IsKnown, *, has_capitals: bool) -> None:
        self.guests: list[str] = []
        self._is_known, self._has_capitals = is_known, has_capitals

    def in_brackets(self, match: re.Match[str]) -> str:
        return f"({rest})" if (rest := self.rest(match[1])) else ""

    def rest(self, notes: str) -> str:
        """Return what belongs to the song's name, of a text that may hold several notes."""
        notes = notes.strip()
        if guests := self._guests_in(notes):
            names, *others = _DASH.split(guests, maxsplit=1)
            self.guests.append(names)
            return " ".join(map(self.rest, others))
        kept, follows_a_version = [], False
        for note in filter(None, map(str.strip, _BETWEEN_NOTES.split(notes))):
            note = self.without_trailing_guests(note)
            # What follows a version says more about it, as in "Live; Quay Hall; 1994".
            if follows_a_version or _SOURCE.match(note) or _VERSION.fullmatch(fold_words(note)):
                follows_a_version = True
                kept += _PART.findall(note)
            else:
                kept.append(note)
        return " / ".join(kept)

    def without_trailing_guests(self, text: str) -> str:
        """Handle "Song feat. Guest". In "10 ft. Tall" and "To Ft. Worth", there is no guest."""
        if not (match := _TRAILING_GUESTS.fullmatch(text)):
            return text
        name, word, guests = match.groups()
        is_sure = word.lower() in ("feat.", "featuring") or (word == "ft." and name[-1] > "9")
        if not (is_sure or self._is_known(guests)):
            return text
        self.guests.append(guests)
        return name

    def _guests_in(self, note: str) -> str | None:
        if match := _GUESTS.fullmatch(note):
            return match[1]
        if not (match := _WITH.fullmatch(note)) or _NO_NAME.match(match[2]):
            return None
        # Services write a guest's "with" in lower case, and a title's own words with capitals.
        looks_so = match[1] == "with" and self._has_capitals and not match[2].startswith("the ")
        return match[2] if looks_so or self._is_known(match[2]) else None
