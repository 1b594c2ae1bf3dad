"""The paper's first study, taken by a model: pick a playlist's songs out of a choice set."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from jobs.evaluation.metrics.estimates import OVERALL, Findings, Key, Tally
from jobs.evaluation.paper.choice_sets import LEVEL_AT, LEVELS, PER_LEVEL, ChoiceSet
from jobs.evaluation.paper.selection import THRESHOLDS, f1, select, selection_probabilities
from jobs.evaluation.splits.playlists import CUE_COUNTS, Cases, CompletionSplit
from jobs.models.base import Scorer
from warehouse.data.arrays import Floats, Integers, matrix_of_sets
from warehouse.data.catalog import Catalog

# The parameters in which the paper's models differ from those of the nightly run.
PARAMETERS = {"item_knn": {"neighbours": 2, "keep": 0}}
CAVEAT = "the playlist stays in training, so these figures do not measure accuracy"


@dataclass(frozen=True)
class PaperSplit(CompletionSplit):
    """A testbed in which a model scores choice sets. The test playlists stay in training."""

    library_ids: Integers  # The song ids of the choice sets, with a row per playlist.
    threshold: float

    @classmethod
    def of(cls, catalog: Catalog, libraries: Sequence[ChoiceSet], threshold: float) -> Self:
        width, songs = len(catalog.songs), np.array([library.songs for library in libraries])
        sought = matrix_of_sets(songs[:, :PER_LEVEL], width)
        segments = {
            f"cues={n}": Cases(
                matrix_of_sets([each.spare[:n] for each in libraries], width), sought
            )
            for n in CUE_COUNTS
        }
        playlists = catalog.playlists.take(np.array([library.playlist for library in libraries]))
        return cls(catalog, playlists, segments, {}, catalog.songs.ids[songs], threshold)

    def measure(self, scorer: Scorer, k: int) -> Findings:
        ids = self.library_ids
        songs = self.training.songs.numbers_of(ids.ravel()).reshape(ids.shape)
        scores = np.array([scorer.score(self.queries(cues), songs) for cues in self.segments])
        findings: Findings = {}
        for metric, kind, values in self._values(scores):
            by_cues = {} if "threshold" in kind else dict(zip(self.segments, values, strict=True))
            for cues, value in {"": values.mean(axis=0), **by_cues}.items():
                key = Key(metric, None, self.unit, f"{kind} {cues}".strip() or OVERALL)
                findings[key] = Tally.of(self.playlists.ids, value)
        return findings

    def _values(self, scores: Floats) -> list[tuple[str, str, Floats]]:
        """Return (metric, segment, values) triples, with values indexed by cue count and playlist.

        Precision is hits / songs chosen, or 0 if none is chosen. Recall is hits / 7.
        """

        def counts(threshold: float) -> tuple[Floats, Floats, Floats]:
            chosen = select(scores, threshold) * 1.0
            return chosen[..., :PER_LEVEL].sum(axis=-1), chosen.sum(axis=-1), np.array(PER_LEVEL)

        hits, chosen, right = counts(self.threshold)
        probabilities = selection_probabilities(scores)
        return [
            ("f1", "", f1(hits, chosen, right)),
            ("precision", "", hits / chosen.clip(1)),
            ("recall", "", hits / right),
            *(
                ("selection_probability", f"level={name}", probabilities[..., at].mean(axis=-1))
                for level, name in enumerate(LEVELS)
                for at in [np.flatnonzero(level == LEVEL_AT)]
            ),
            *(("f1", f"threshold={each}", f1(*counts(each))) for each in THRESHOLDS),
        ]
