"""Score a study's trials with the models."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from jobs.evaluation.paper.choice_sets import LEVEL_AT, LEVELS, ChoiceSetSampler
from jobs.evaluation.paper.selection import selection_probabilities
from jobs.models.base import Lists, Queries, Scorer
from jobs.models.rules import Rules
from jobs.studies.design import Design, Variant
from jobs.studies.making.materials import RatingProblem
from jobs.studies.making.variants import explanation, variant_lists
from warehouse.data.arrays import NONE, Floats, matrix_of_sets
from warehouse.lookup import SongName
from warehouse.schema.studies import CUE
from warehouse.studies.store import Score, StudyFit, Trial, TrialSong


class ModelCheck(NamedTuple):
    """A model's diagnostics on the trials with one cue count, computed before recruiting."""

    model: str
    cues: int
    fallback_share: float
    in_playlist: float
    in_genre: float
    out_of_genre: float


@dataclass
class TrialScoring:
    """A study's trials as queries for the models. Trials are numbered by position, from 1."""

    design: Design
    sampler: ChoiceSetSampler
    problems: Sequence[RatingProblem]
    names: Sequence[SongName]

    def __post_init__(self) -> None:
        self.catalog = catalog = self.sampler.catalog
        cues = matrix_of_sets([problem.cues for problem in self.problems], len(catalog.songs))
        self.queries = Queries.of_cues(cues)
        self.libraries = np.array([problem.library.songs for problem in self.problems])
        self.rules = replace(Rules.of(catalog), blocked=~self.sampler.usable)

    def scores(self, variant: Variant, scorer: Scorer) -> Iterator[Score]:
        """Yield each trial's ranked list or, for the completion task, its choice set's scores."""
        is_rated = self.design.task == "rating"
        if is_rated:
            songs, scores, _ = self._lists(variant, scorer)
        else:
            songs, scores = self.libraries, scorer.score(self.queries, self.libraries)
        for row, place in np.argwhere(songs != NONE).tolist():
            song, why = int(songs[row, place]), None
            score = None if np.isnan(scores[row, place]) else float(scores[row, place])
            if variant.explanations:
                query, wording = self.queries[row : row + 1], self.design.explanations
                why = explanation(wording, scorer, self.catalog, self.names, query, song)
            key = self.catalog.songs.keys[song]
            yield Score(row + 1, key, place + 1 if is_rated else None, score, why)

    def health(self, variant: Variant, scorer: Scorer) -> list[ModelCheck]:
        """Return the fallback share and each level's selection probability, per cue count."""
        fallback = ~self._lists(variant, scorer).from_model
        chances = selection_probabilities(scorer.score(self.queries, self.libraries))
        columns = [fallback, *(chances[:, level == LEVEL_AT] for level in range(len(LEVELS)))]
        means: Floats = np.column_stack([column.mean(axis=1) for column in columns])
        return [
            ModelCheck(
                variant.name, cues, *means[self.queries.counts == cues].mean(axis=0).tolist()
            )
            for cues in self.design.cues
        ]

    def trials(self, fits: Sequence[StudyFit]) -> Iterator[Trial]:
        """Yield the trials to store, each with its cues and every song that a fit scored."""
        keys, names = self.catalog.playlists.keys, self.names
        number_of = {names[s].song_key: s for s in np.flatnonzero(self.sampler.usable).tolist()}
        scored: list[dict[int, None]] = [{} for _ in self.problems]
        for score in (score for fit in fits for score in fit.scores):
            scored[score.trial - 1][number_of[score.song_key]] = None

        def shown(song: int, level: str) -> TrialSong:
            source, key, artist, title = names[song]
            return TrialSong(key, level, source, artist, title)

        for number, (problem, songs) in enumerate(zip(self.problems, scored, strict=True), 1):
            item, library, partner, cues, held = problem
            genre = self.sampler.genre_of[library.playlist]
            own = {*held.tolist(), *library.songs[LEVEL_AT == 0].tolist()}
            of_genre = self.sampler.songs_of(genre)
            yield Trial(
                number,
                item,
                keys[library.playlist],
                keys[partner.playlist] if partner else None,
                self.catalog.genre_names[genre],
                [shown(song, CUE) for song in cues.tolist()],
                [shown(s, LEVELS[0 if s in own else 1 if of_genre[s] else 2]) for s in songs],
            )

    def _lists(self, variant: Variant, scorer: Scorer) -> Lists:
        top = self.design.rating.top
        return variant_lists(variant, scorer, self.catalog, self.queries, top, self.rules)
