"""`make test-kernels` runs these tests again, with Numba's bounds checks on."""

import os

import pytest

from jobs.compute import threads
from jobs.models import nmf, ranker
from jobs.models.kernels import neighbourhood
from jobs.models.parts import similar_songs
from jobs.models.ratings import base as predicting
from jobs.models.ratings import biased_mf


@pytest.fixture(autouse=True, scope="package")
def _small_blocks_in_several_threads():
    """The tests' catalogues would otherwise fit in one block, and so never leave one thread."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(threads, "THREADS", 3)
        if os.environ.get("NUMBA_BOUNDSCHECK"):
            patch.setattr(ranker, "QUERIES_PER_BLOCK", 3)
            patch.setattr(similar_songs, "_SONGS_PER_BLOCK", 4)
            patch.setattr(predicting, "_PREDICTIONS_AT_ONCE", 20)
            for module in (biased_mf, neighbourhood, nmf):
                patch.setattr(module, "_ROWS_PER_BLOCK", 3)
        yield
