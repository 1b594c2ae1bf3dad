"""Split playlist names into words."""

import re
import unicodedata
from itertools import chain

import numpy as np

from warehouse.data.arrays import Matrix, Texts, binary_matrix

_WORD = re.compile(r"[^\W_]+")


class Vocabulary:
    """The distinct words of some names, numbered in sorted order."""

    def __init__(self, names: Texts) -> None:
        words = sorted(set(chain.from_iterable(map(words_of, set(names)))))
        self.words = np.array(words, object)
        self.numbers = {word: number for number, word in enumerate(words)}

    def find_in(self, names: Texts) -> Matrix:
        """Return a binary matrix of names × words. Unknown words are ignored."""
        known = {
            name: [self.numbers[word] for word in words_of(name) if word in self.numbers]
            for name in set(names)
        }
        found = [known[name] for name in names]
        rows = np.repeat(np.arange(len(names)), [len(words) for words in found])
        words = np.fromiter(chain.from_iterable(found), np.int32)
        return binary_matrix(rows, words, (len(names), len(self.words)))


def words_of(name: str) -> list[str]:
    """Return the words, with case and Unicode form normalised. "80's" becomes "80s"."""
    return _WORD.findall(re.sub("['’]", "", unicodedata.normalize("NFKC", name).casefold()))
