"""Chance by a seeded hash of keys.

So a split does not depend on the database, and as the data grows, its cases stay nearly the same.
"""

from collections.abc import Iterable
from hashlib import blake2b

import numpy as np

from warehouse.catalog import Floats, Integers


def draw(seed: int | str, *keys: Iterable[str]) -> Integers:
    """A number for each key, or for each pair where two series of keys are given."""
    messages = ("\0".join((str(seed), *each)).encode() for each in zip(*keys, strict=True))
    hashes = (int.from_bytes(blake2b(text, digest_size=7).digest()) for text in messages)
    return np.fromiter(hashes, np.int64)


def combine(first: Integers, second: Integers) -> Integers:
    """A draw for each pair of draws, far faster than hashing its keys."""
    mixed = (first.astype(np.uint64) * 0x9E3779B97F4A7C15) ^ second.astype(np.uint64)
    for _ in range(2):
        mixed = (mixed ^ (mixed >> 31)) * 0xBF58476D1CE4E5B9
    return mixed


def places(draws: Integers) -> Floats:
    """Where each draw stands among all, from 0 up to but not including 1."""
    return np.argsort(np.argsort(draws, kind="stable")) / max(len(draws), 1)
