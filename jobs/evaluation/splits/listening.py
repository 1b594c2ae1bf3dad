"""Divide what listeners did into training data and test data.

A pair of a listener and a song is withheld whole, with all its plays and its rating.
"""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from jobs.evaluation.listener_lists import draw_pairs
from jobs.evaluation.listening import ListeningSplit
from jobs.evaluation.splits.protocols import Protocol
from warehouse.data.listening import Listening

MIN_NIGHTLY_PAIRS = 25


def split_listening(
    listening: Listening, protocol: Protocol, like: float | None, sample: int
) -> Iterator[ListeningSplit]:
    """Yield each fold that has both training data and test data."""
    times = listening.heard.times
    if protocol.name == "time":
        # What has no time may be newer than the cut, so it is kept out of training too.
        cut = protocol.cut(times) if listening.cut is None else listening.cut
        later = np.flatnonzero(listening.playlists.playlists.times >= cut)
        listening = replace(listening, playlists=listening.playlists.without(later))
        folds = iter([(times < cut, times >= cut)])
    else:
        tests = protocol.tests(partial(draw_pairs, listening.catalog), times)
        folds = ((~withheld, withheld) for withheld in tests)
    for seen, withheld in folds:
        if seen.any() and withheld.any():
            training = listening.take(seen)
            test = listening.heard.take(withheld).moved(listening.catalog, training.catalog)
            yield ListeningSplit(training, test, like, sample)
