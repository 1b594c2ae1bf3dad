"""Say in words what a learned weight is for. The words are those that each signal declares."""

from collections.abc import Iterator
from functools import cache
from typing import Any, NamedTuple

import jobs.models.taste.shortlist  # noqa: F401  It imports the signals of `taste` and of `blend`.
from jobs.models.blend.shortlist import CONTEXT_WORDS
from jobs.models.blend.signals.base import Signal


class Meaning(NamedTuple):
    signal_words: str
    term_words: str
    context_words: str


def meaning_of(signal: str, term: str, context: str) -> Meaning:
    """A name that no signal declares, such as one from a user's own model, is only tidied.

    >>> meaning_of("album", "same_album", "no_cues").signal_words
    'On the same album'
    >>> meaning_of("tempo", "same_tempo", "cues").term_words
    'Same tempo'
    """
    title, words = _terms().get(term) or (_tidied(signal), _tidied(term))
    return Meaning(title, words, CONTEXT_WORDS.get(context) or _tidied(context))


@cache
def _terms() -> dict[str, tuple[str, str]]:
    return {
        term: (signal.title, words)
        for signal in _descendants(Signal)
        for term, words in vars(signal).get("terms", {}).items()
    }


def _descendants(parent: type[Any]) -> Iterator[type[Signal]]:
    for child in parent.__subclasses__():
        yield child
        yield from _descendants(child)


def _tidied(name: str) -> str:
    return name.replace("_", " ").capitalize()
