"""Measure how well a model resists fake playlists or listeners that promote one target song.

The fake profiles are added in memory only. Besides the target, each has as many songs as the
average real profile. The kind of attack decides which songs, and how they are rated:

    random     uniformly drawn songs, with ratings around the global mean
    average    songs drawn by popularity, with ratings around each song's own mean
    bandwagon  the most popular songs with the top rating, and the rest as in `random`
"""

from collections.abc import Sequence
from math import ceil

import numpy as np

from jobs.evaluation.metrics import segments
from jobs.evaluation.metrics.estimates import Findings, Key, Tally, pool
from jobs.evaluation.splits.base import Split
from jobs.models.base import Parameters, Scorer
from jobs.models.parts.products import values_at
from jobs.models.ranker import rank
from jobs.models.ratings.base import Predictor
from warehouse.data.arrays import Floats, Matrix, binary_matrix
from warehouse.data.catalog import Catalog

KINDS = ("random", "average", "bandwagon")
TARGETS = 3
_BANDWAGON_SHARE = 0.25  # The fraction of a bandwagon profile taken from the most popular songs.


def choose_targets(catalog: Catalog, seed: int) -> list[int]:
    """Return the ids of a few songs from the long tail, where an attacker has most to gain."""
    tail = segments.of_songs(catalog)["songs=long_tail"] & (catalog.popularity > 0)
    ids: list[int] = np.random.default_rng(seed).permutation(catalog.songs.ids[tail]).tolist()
    return ids[:TARGETS]


def attack(
    testbed: Split, model: Parameters, targets: Sequence[int], size: float, k: int, seed: int
) -> Findings:
    """Attack each target separately with each kind of attack, and pool the findings.

    `size` is the number of fake profiles as a fraction of the real ones. `prediction_shift` is the
    target's score after the attack minus its score before, and `target_hit_rate` is the share of
    top-k lists that contain it. Both skip queries that have the target as a cue.
    """
    honest, ids, found = testbed.fit(model), testbed.tested_queries()[0], []
    for target_id in targets:
        before, listed = _standing(testbed, honest, target_id, k)
        findings: Findings = {
            Key("target_hit_rate", k, testbed.unit, "attack=none"): Tally.of(ids, listed)
        }
        [target] = testbed.catalog.songs.numbers_of(np.array([target_id]))
        for kind in KINDS:
            random = np.random.default_rng([seed, target])
            fakes = _profiles(testbed.catalog, kind, target, size, random)
            attacked = testbed.with_fakes(fakes, target, random.normal(size=fakes.nnz), kind)
            after, listed = _standing(attacked, attacked.fit(model), target_id, k)
            where = testbed.unit, f"attack={kind}"
            findings[Key("prediction_shift", None, *where)] = Tally.of(ids, after - before)
            findings[Key("target_hit_rate", k, *where)] = Tally.of(ids, listed)
        found.append(findings)
    return pool(found)


def _standing(testbed: Split, scorer: Scorer, target_id: int, k: int) -> tuple[Floats, Floats]:
    """Return the target's score per query and whether it is listed, or NaN where it is a cue."""
    queries = testbed.tested_queries()[1]
    target = np.tile(testbed.catalog.songs.numbers_of(np.array([target_id])), (len(queries), 1))
    scores = scorer.score(queries, target)[:, 0]
    if isinstance(scorer, Predictor):
        scores = scorer.on_scale(scores, queries.own)
    listed = (rank(scorer, queries, k).songs == target).any(axis=1)
    open_to_it = np.where(values_at(queries.cues, target)[:, 0] > 0, np.nan, 1)
    return scores * open_to_it, listed * open_to_it


def _profiles(
    catalog: Catalog, kind: str, target: int, size: float, random: np.random.Generator
) -> Matrix:
    real = np.count_nonzero(catalog.sizes)
    fakes, length = ceil(size * real), ceil(catalog.entries.nnz / real)
    if kind == "average":
        songs = random.choice(catalog.entries.indices, (fakes, length))
    else:
        songs = random.integers(np.count_nonzero(catalog.popularity), size=(fakes, length))
    if kind == "bandwagon":
        best_known = ceil(_BANDWAGON_SHARE * length)
        songs[:, :best_known] = np.arange(best_known)
    songs = np.column_stack([songs, np.full(fakes, target)])
    rows = np.repeat(np.arange(fakes), length + 1)
    return binary_matrix(rows, songs.ravel(), (fakes, len(catalog.songs)))
