"""Fold the spellings of an artist's name, or of a title, into one text for comparison.

Folding is looser than the normalising that makes a song's key. It is never stored as a key, so it
may improve from one release to the next.
"""

import html
import re
import unicodedata
from functools import lru_cache

from warehouse.songs.names import MAX_KEY_LENGTH, normalise

_APOSTROPHES = re.compile("['’‘ʼ`´]")
_UNDECOMPOSABLE = str.maketrans(
    {"ø": "o", "ł": "l", "đ": "d", "ð": "d", "ı": "i", "æ": "ae", "œ": "oe", "ё": "е", "♯": "#"}
)
# A mark on a Latin or Greek letter is an accent. Elsewhere it makes another letter, as in й or ギ.
_ACCENTS = re.compile(r"(?<=[a-zα-ω])[\u0300-\u036f]+")
_AND = re.compile(r"&| \+ | n ")
_ENTITY = re.compile(r"&#?\w{1,8};")
_PUNCTUATION = b'!"()*,-./:;<=>?@[\\]^_{|}~'  # "#", "$", "%" and "+" tell names apart.
_AS_SPACES = bytes.maketrans(_PUNCTUATION, b" " * len(_PUNCTUATION))
_NOT_PLAIN = re.compile(r"[^a-z .!?'()-]")
_LOOSE_SPACE = re.compile(r"(?<!\d) | (?!\d)")


def unescaped(text: str) -> str:
    """Turn HTML entities such as "&amp;" into characters, and leave the likes of "R&B" alone."""
    return _ENTITY.sub(lambda entity: html.unescape(entity[0]), text) if ";" in text else text


def fold_words(text: str) -> str:
    """Return the text's words, without case, accents or punctuation, and with "&" as "and".

    A text that has only punctuation keeps it, because "???" and "..." are different names.

    >>> fold_words("Rowin’ Home, Slowly"), fold_words("Sel &amp; Fumée"), fold_words("?!?")
    ('rowin home slowly', 'sel and fumee', '?!?')
    """
    plain = _AND.sub(" and ", normalise(_APOSTROPHES.sub("", unescaped(text))))
    if not plain.isascii():
        bare = _ACCENTS.sub("", unicodedata.normalize("NFD", plain.translate(_UNDECOMPOSABLE)))
        kept = (c if _is_significant(c) else " " for c in bare.translate(_UNDECOMPOSABLE))
        plain = unicodedata.normalize("NFC", "".join(kept))
    words = " ".join(plain.encode().translate(_AS_SPACES).decode().split())
    return words if any(map(str.isalnum, words)) else normalise(text)


@lru_cache(maxsize=2**16)
def fold_artist(name: str) -> str:
    """Fold an artist's name, with or without "The". Spaces count: M.I.A. is not Mia.

    >>> fold_artist("The Salt & Rope") == fold_artist("Salt and Rope")
    True
    """
    return fold_words(name).removeprefix("the ")[:MAX_KEY_LENGTH]  # It must fit in an index.


def fold_credit(credit: str) -> str:
    """Fold a credit like a name, but keep its commas: "Salt, Rope" is not "Salt Rope"."""
    return ",".join(map(fold_artist, credit.split(","))) if "," in credit else fold_artist(credit)


def fold_title(title: str) -> str:
    """Fold a title. Spaces count only between digits, so "Good-bye" is "Goodbye".

    >>> fold_title("Good-bye, No. 1.2")
    'goodbyeno1 2'
    """
    lower = title.lower()
    # Most titles are plain words, for which this shortcut is five times as fast.
    if not _NOT_PLAIN.search(lower) and " n " not in lower.replace("'", ""):
        return lower.encode().translate(None, b" .!?'()-").decode() or normalise(title)
    return _LOOSE_SPACE.sub("", fold_words(title))


def _is_significant(character: str) -> bool:
    """Keep letters, marks, numbers and symbols. ASCII punctuation is dealt with later."""
    return character.isascii() or unicodedata.category(character)[0] in "LMNS"
