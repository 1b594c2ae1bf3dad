import numpy as np
import pytest

from jobs.models.parts.holdout import HeldOut
from tests.catalogs import catalog_of, keys_of, with_order


@pytest.fixture
def held():
    drawn = {"1": "dbdacbe", "2": "xy", "3": "abcdez", "4": "az"}
    return HeldOut.of(with_order(catalog_of(drawn), drawn), np.array([0, 1]))


def spelt(held, cases):
    """Each playlist's cues in order, and its withheld songs."""
    return [
        tuple(
            "".join(keys)
            for keys in (
                keys_of(held.training, cases.order[row : row + 1].songs),
                sorted(keys_of(held.training, cases.withheld[[row]].indices)),
            )
        )
        for row in range(2)
    ]


def test_training_lacks_the_playlists_and_their_near_duplicates_and_keeps_its_order(held):
    assert held.training.playlists.keys.tolist() == ["4"]
    assert keys_of(held.training, held.training.order.songs) == ["a", "z"]


def test_the_first_cues_end_before_the_next_new_song(held):
    assert spelt(held, held.first_cues(np.array([2, 1]))) == [("dbd", "ace"), ("x", "y")]
    assert spelt(held, held.first_cues(np.array([2, 1]), 1)) == [("dbd", "a"), ("x", "y")]
    assert spelt(held, held.first_cues(held.sizes - 1)) == [("dbdacb", "e"), ("x", "y")]


def test_random_cues_keep_their_order_and_no_repeat_of_one_is_withheld(held):
    draws = np.array([9, 1, 0, 8, 7, 9, 2, 5, 4])
    assert spelt(held, held.random_cues(np.array([2, 1]), draws)) == [("bbe", "acd"), ("y", "x")]
