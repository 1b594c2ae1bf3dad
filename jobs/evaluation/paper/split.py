"""The model's side of the paper's first experiment: choose a playlist's songs from a library."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from jobs.evaluation.completion import Cases, CompletionSplit
from jobs.evaluation.metrics.estimates import OVERALL, Findings, Key, Tally
from jobs.evaluation.paper.choice_sets import LEVEL_AT, LEVELS, PER_LEVEL, ChoiceSet
from jobs.evaluation.paper.selection import THRESHOLDS, f1, select, selection_probabilities
from jobs.evaluation.splitting.playlists import CUE_COUNTS
from jobs.models.base import Scorer
from warehouse.catalog import Catalog, Floats, Integers, matrix_of_sets

# Where the paper's models differ from those of a night.
PARAMETERS = {"item_knn": {"neighbours": 2, "keep": 0}}
CAVEAT = "the playlist stays in training, so this is for comparing with people, and is no accuracy"


@dataclass(frozen=True)
class PaperSplit(CompletionSplit):
    library_ids: Integers  # Playlists × places.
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
        """Metric, segment, and values by cue count and playlist."""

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
