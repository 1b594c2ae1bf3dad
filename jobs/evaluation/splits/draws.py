"""Repeatable random numbers, made by hashing keys with a seed.

A split therefore does not depend on database ids or row order, and its test cases stay nearly the
same as the data grows.
"""

from collections.abc import Iterable
from hashlib import blake2b

import numpy as np

from warehouse.data.catalog import Floats, Integers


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
