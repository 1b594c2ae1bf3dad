"""The folded names of one kind of thing, in memory, and how well each matches some words."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from enum import IntEnum
from functools import lru_cache
from typing import NamedTuple

from rapidfuzz import process
from rapidfuzz.distance import OSA

from warehouse.songs.folding import fold_words
from warehouse.songs.names import split_at_featuring

_INNER = re.compile(r"(?<=\w)[^\w\s](?=\w)")  # Without such marks, "acdc" finds "AC/DC" too.
_AS_LETTERS = re.compile(r"\$|(?<=\w)!(?=\w)")  # "Ca$h" and "K!te" are typed with letters.
_REMARK = re.compile(r" (?:- |[(\[]).*")
# A word of so many letters may have so many typos. Beside other words, it may be a letter shorter.
_ONE_TYPO, _TWO_TYPOS = 4, 8
_WORDS_TO_KEEP = 4  # The readings of one line share their words, so each is looked for only once.


class Fit(IntEnum):
    """How some words match a name, the best way first."""

    KEY = 0
    NAME = 1
    WORDS = 2
    STARTS = 3
    PARTS = 4


class Hit(NamedTuple):
    """A row that matches. Hits sort with the best first."""

    typos: int
    fit: Fit
    obscurity: int
    length: int
    row_id: int


def folded(key: str | None, name: str | None, artist: str | None) -> str:
    """Return the key and the forms of the names, each between bars.

    A song goes by its title, its artist, or both. Its title may lack a remark such as "(Live)",
    and its artist may lack the guests.
    """
    titles = {name, _REMARK.sub("", name)} if name and artist else {name}
    credits = {artist, split_at_featuring(artist)[0]} if artist else set()
    names = {*titles, *credits, *(f"{by} {title}" for by in credits for title in titles if title)}
    forms = {form for each in names if each for form in _spellings(each)}
    fields = [fold_words(key or ""), *map(fold_words, sorted(forms))]
    if key and not name:
        fields += map(fold_words, _spellings(key))
    return f"| {' | '.join(dict.fromkeys(fields))} |"


def _spellings(name: str) -> list[str]:
    with_letters = _AS_LETTERS.sub(lambda mark: "s" if mark[0] == "$" else "i", name)
    return [name, _INNER.sub("", name), with_letters]


class Names:
    """`texts` has each row's `folded` names by its id, in the order of the ids."""

    def __init__(self) -> None:
        self.texts: dict[int, str] = {}
        self._fame: dict[int, int] = {}
        self._rows_by_word: dict[str, list[int]] = defaultdict(list)
        self._having = lru_cache(_WORDS_TO_KEEP)(self._scan)

    def add(self, row_id: int, text: str, fame: int) -> None:
        if row_id not in self.texts:
            self._having.cache_clear()
            for word in filter(str.isalpha, {*text.split()}):
                self._rows_by_word[word].append(row_id)
        self.texts[row_id], self._fame[row_id] = text, fame

    def exact(self, words: Sequence[str]) -> list[Hit]:
        """Return the rows that have all these words, whole or in part."""
        longest, *others = sorted(words, key=len, reverse=True)
        found = self._having(longest)
        for word in others:
            found = {row_id: text for row_id, text in found.items() if word in text}
        return [*self._hits(found, words, 0)]

    def near(self, words: Sequence[str]) -> list[Hit]:
        """Return the other rows that have all these words once their typos are corrected."""
        longest, *others = sorted(words, key=len, reverse=True)
        shortest = _ONE_TYPO - bool(others)
        corrections = {longest: self._corrections(longest, shortest)}
        found = self._having(longest) | {i: self.texts[i] for i in corrections[longest]}
        for word in others:
            if not all(word in text for text in found.values()):
                near = corrections[word] = self._corrections(word, shortest)
                found = {i: text for i, text in found.items() if word in text or i in near}
        hits: list[Hit] = []
        for row_id, text in found.items():
            meant = [(0, word) if word in text else corrections[word][row_id] for word in words]
            if typos := sum(count for count, _ in meant):
                corrected = " ".join(word for _, word in meant).split()
                hits += self._hits({row_id: text}, corrected, typos)
        return hits

    def _scan(self, word: str) -> dict[int, str]:
        return {row_id: text for row_id, text in self.texts.items() if word in text}

    def _corrections(self, word: str, shortest: int) -> dict[int, tuple[int, str]]:
        """Return, for each row with something like this word, the typos and what was meant."""
        if len(word) < shortest or not word.isalpha():  # A near number is another number.
            return {}
        rows, most = self._rows_by_word, 1 + (len(word) >= _TWO_TYPOS)
        near = process.extract(word, [*rows], scorer=OSA.distance, score_cutoff=most, limit=None)
        found = {i: (int(typos), meant) for meant, typos, _ in reversed(near) for i in rows[meant]}
        for meant in self._with_spaces(word):
            holders = rows[max(meant.split(), key=len)]
            found |= {i: (1, meant) for i in holders if f" {meant} " in self.texts[i]}
        return found

    def _with_spaces(self, word: str, spaces: int = 3) -> Iterator[str]:
        """Yield the ways to read a word as several known ones that were typed without spaces."""
        for at in range(1, len(word) if spaces else 0):
            if (first := word[:at]) in self._rows_by_word:
                if word[at:] in self._rows_by_word:
                    yield f"{first} {word[at:]}"
                yield from (f"{first} {rest}" for rest in self._with_spaces(word[at:], spaces - 1))

    def _hits(self, texts: Mapping[int, str], words: Sequence[str], typos: int) -> Iterator[Hit]:
        name, in_order = f"| {' '.join(words)} |", sorted(words)
        starts, wholes = [f" {word}" for word in words], [f" {word} " for word in words]
        for row_id, text in texts.items():
            has = text.__contains__
            if not all(map(has, starts)):
                fit = Fit.PARTS
            elif not all(map(has, wholes)):
                fit = Fit.STARTS
            elif text.startswith(name):
                fit = Fit.KEY
            elif has(name) or (
                len(words) > 1 and any(sorted(each.split()) == in_order for each in text.split("|"))
            ):
                fit = Fit.NAME
            else:
                fit = Fit.WORDS
            yield Hit(typos, fit, -self._fame[row_id], len(text), row_id)
