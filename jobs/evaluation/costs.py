"""What a model costs in time and memory, and how that and its accuracy change as the data grows."""

import tracemalloc
from collections.abc import Sequence
from time import perf_counter

from jobs.evaluation.metrics.estimates import OVERALL, PER_PREDICTION, Estimate, Findings, Key
from jobs.evaluation.testbed import Testbed
from jobs.models.base import Parameters

_WARM_UP_SHARE = 0.001


def measure_with_costs(testbed: Testbed, model: Parameters, k: int) -> Findings:
    scrap = testbed.thinned(_WARM_UP_SHARE, 0)
    scrap.predict(scrap.fit(model), k)  # Loading and compiling kernels is not what is measured.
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
    return testbed.measure(scorer, k) | {
        Key("training_size", None, "fit"): Estimate(testbed.catalog.entries.nnz),
        Key("fit_seconds", None, "fit"): Estimate(fitted - start),
        Key("seconds_per_prediction", None, PER_PREDICTION): Estimate((done - fitted) / n, n=n),
        Key("bytes_per_prediction", None, PER_PREDICTION): Estimate(peak / n, n=n),
    }


def growth(
    testbed: Testbed, model: Parameters, shares: Sequence[float], k: int, seed: int
) -> Findings:
    """The overall findings for each share of the training data, as segment `training=25%`."""
    return {
        key._replace(segment=f"training={100 * share:g}%"): found
        for share in shares
        for key, found in measure_with_costs(testbed.thinned(share, seed), model, k).items()
        if key.segment == OVERALL
    }
