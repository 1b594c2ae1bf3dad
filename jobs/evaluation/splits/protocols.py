"""The protocols that decide what is withheld, and the random numbers that they draw.

The numbers are hashes of keys and a seed. A split therefore does not depend on database ids or row
order, and its test cases stay nearly the same as the data grows.
"""

from collections.abc import Callable, Iterable, Iterator
from hashlib import blake2b
from typing import Literal

import numpy as np
from pydantic import BaseModel, ConfigDict, Field

from jobs.models.parts.cuts import WINDOW
from warehouse.data.arrays import Booleans, Floats, Integers

Name = Literal[
    "completion",
    "holdout",
    "repeated_holdout",
    "kfold",
    "time",
    "one_plus_random",
    "paper",
    "tail",
    "next_song",
]


class Protocol(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    name: Name = "holdout"
    test_share: float = Field(default=0.2, gt=0, lt=1)
    folds: int = Field(default=5, ge=2, le=100)
    seed: int | str = 0
    cut: float | None = None  # For `time`: where the four weeks begin. None tests the last share.

    def tests(self, draw: Callable[[int | str], Integers], times: Floats) -> Iterator[Booleans]:
        """Yield a mask of withheld cases per fold. `draw(seed)` gives each case a random number."""
        if self.name == "time":
            yield times >= self.start_of_share(times)
        elif self.name == "kfold":
            folds = (places(draw(self.seed)) * self.folds + 1e-9).astype(int)
            yield from (folds == fold for fold in range(self.folds))
        else:
            for again in range(self.folds if self.name == "repeated_holdout" else 1):
                seed = f"{self.seed}/{again}" if again else self.seed
                yield places(draw(seed)) < self.test_share

    def span(self, start_of_share: float) -> tuple[float, float]:
        """Return the time at which a test by time cuts the data, and how far it looks ahead."""
        return (start_of_share, np.inf) if self.cut is None else (self.cut, WINDOW)

    def start_of_share(self, times: Floats) -> float:
        """Return the time at which the latest `test_share` of the known times begins, or NaN."""
        known = np.sort(times[~np.isnan(times)])
        return float(known[int(len(known) * (1 - self.test_share))]) if len(known) else np.nan


def draw(seed: int | str, *keys: Iterable[str]) -> Integers:
    """Return a random integer for each key, or for each pair if two series of keys are given."""
    messages = ("\0".join((str(seed), *each)).encode() for each in zip(*keys, strict=True))
    hashes = (int.from_bytes(blake2b(text, digest_size=7).digest()) for text in messages)
    return np.fromiter(hashes, np.int64)


def combine(first: Integers, second: Integers) -> Integers:
    """Mix two arrays of draws into one, which is far faster than hashing each pair of keys."""
    mixed = (first.astype(np.uint64) * 0x9E3779B97F4A7C15) ^ second.astype(np.uint64)
    for _ in range(2):
        mixed = (mixed ^ (mixed >> 31)) * 0xBF58476D1CE4E5B9
    return mixed


def places(draws: Integers) -> Floats:
    """Return each draw's rank as a fraction, from 0 up to but not including 1."""
    return np.argsort(np.argsort(draws, kind="stable")) / max(len(draws), 1)
