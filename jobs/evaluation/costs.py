"""Measure a model's time and memory, and how they and its accuracy change as the data grows."""

import tracemalloc
from collections.abc import Sequence
from contextlib import suppress
from time import perf_counter

from jobs.evaluation.metrics.estimates import OVERALL, PER_PREDICTION, Estimate, Findings, Key
from jobs.evaluation.splits.base import Split
from jobs.models.base import Parameters, Scorer

_WARM_UP_SHARE = 0.001


def measure_with_costs(testbed: Split, model: Parameters, k: int) -> tuple[Scorer, Findings]:
    """Return the fitted model, and its metrics with its costs in time and memory."""
    # Warm up on a tiny sample, so that loading and compiling kernels is not timed.
    warm_up = testbed.thinned(_WARM_UP_SHARE, 0)
    with suppress(Exception):  # A model may need more data. A real fault shows in the next fit.
        warm_up.predict(warm_up.fit(model), k)
    start = perf_counter()
    scorer = testbed.fit(model)
    fitted = perf_counter()
    n = testbed.predict(scorer, k)
    done = perf_counter()

    tracemalloc.start()
    try:
        testbed.predict(scorer, k)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    return scorer, testbed.measure(scorer, k) | {
        Key("training_size", None, "fit"): Estimate(testbed.catalog.entries.nnz),
        Key("fit_seconds", None, "fit"): Estimate(fitted - start),
        Key("seconds_per_prediction", None, PER_PREDICTION): Estimate((done - fitted) / n, n=n),
        Key("bytes_per_prediction", None, PER_PREDICTION): Estimate(peak / n, n=n),
    }


def growth(
    testbed: Split, model: Parameters, shares: Sequence[float], k: int, seed: int
) -> Findings:
    """Return the overall findings for each training share, in segments such as `training=25%`."""
    return {
        key._replace(segment=f"training={100 * share:g}%"): found
        for share in shares
        for key, found in measure_with_costs(testbed.thinned(share, seed), model, k)[1].items()
        if key.segment == OVERALL
    }
