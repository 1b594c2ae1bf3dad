"""Make a study: draw its materials, put them to the models, check the result, and freeze it."""

import json
import logging
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from jobs.config import Config
from jobs.evaluation.libraries import LEVEL_AT, LEVELS, Librarian
from jobs.evaluation.selection import selection_probabilities
from jobs.models.base import Model, Queries, Scorer
from jobs.models.ranker import rank
from jobs.models.reuse import reusing_fits
from jobs.models.rules import Rules
from jobs.plan import combinations
from jobs.progress import Progress, no_progress
from jobs.studies import materials
from jobs.studies.design import Design
from jobs.studies.materials import Problem
from jobs.studies.pretest import pretest_questions
from warehouse.catalog import NONE, Floats, matrix_of_sets
from warehouse.database import Database
from warehouse.errors import BadInputError
from warehouse.lookup import SongName, name_all_songs
from warehouse.schema.studies import CUE
from warehouse.snapshot import NO_PLAYLISTS, take_snapshot
from warehouse.studies import Fit, Score, Trial, TrialSong, add_study, freeze, require_free_name

log = logging.getLogger(__name__)

MAX_FALLBACK_SHARE = 0.5
_PAPERS_PARAMETERS = {"item_knn": {"neighbours": 2, "keep": 0}}


class Health(NamedTuple):
    """How a model does on the trials with so many cues, before anyone is recruited."""

    model: str
    cues: int
    fallback_share: float
    in_playlist: float
    in_genre: float
    out_of_genre: float


def create_study(
    database: Database,
    config: Config,
    name: str,
    design: Design,
    progress: Progress = no_progress,
    *,
    dry_run: bool = False,
) -> list[Health]:
    if not re.fullmatch(r"\w[\w.-]{0,99}", name):
        raise BadInputError("A study's name is up to 100 letters, digits, dots and dashes.")
    with database.read() as connection:
        require_free_name(connection, name)
    settings = _settings(config, design)
    librarian, names = _read_catalogue(database, design)
    pool = materials.draw_pool(design, librarian)
    questions = pretest_questions(design, librarian, list(pool), names)
    if design.task == "completion":
        problems = list(materials.completion_problems(design, pool))
    elif not (problems := list(materials.hybrid_problems(design, pool, librarian))):
        raise BadInputError("The pool's playlists are too much alike to make a hybrid.")

    bench = _Bench(design, librarian, problems)
    fits, health = [], []
    with reusing_fits():
        for done, (model_name, model, stated) in enumerate(settings):
            progress(f"{model_name}: scoring the trials", done / len(settings))
            scorer = model.fit(librarian.catalog)
            params = json.dumps(model.model_dump())
            fits.append(Fit(model_name, params, stated, list(bench.scores(scorer))))
            health += bench.health(model_name, scorer) if stated else []

    genres = librarian.catalog.genre_names[list(pool)].tolist()
    resolved = {
        "parameters": {name: model.model_dump() for name, model, stated in settings if stated},
        "pool": design.pool.model_copy(update={"genres": genres}),
        "pretest": design.pretest.model_copy(update={"questions": questions}),
    }
    trials = list(bench.trials(fits, names))
    _warn(design, trials, health)
    if not dry_run:
        with database.write() as connection:
            frozen = design.model_copy(update=resolved).model_dump_json()
            fingerprint = librarian.catalog.fingerprint()
            id_ = add_study(connection, name, design.task, design=frozen, fingerprint=fingerprint)
            freeze(connection, id_, trials, fits)
    log.info("%s has %d trials, from these genres: %s.", name, len(trials), ", ".join(genres))
    return health


def _settings(config: Config, design: Design) -> list[tuple[str, Model, bool]]:
    """Each model as it is stated and, for fitting to people's choices, all over its grid."""
    config, settings = config.with_defaults(_PAPERS_PARAMETERS), []
    for name in design.models:
        given = design.parameters.get(name, {})
        grid = design.analysis.grid.get(name, {}) if design.task == "completion" else {}
        models = [config.model(name, **given | each) for each in [{}, *combinations(name, grid)]]
        settings += [(name, model, model == models[0]) for model in dict.fromkeys(models)]
    return settings


def _read_catalogue(database: Database, design: Design) -> tuple[Librarian, list[SongName]]:
    catalog = take_snapshot(database)
    if not catalog.entries.nnz:
        raise BadInputError(NO_PLAYLISTS)
    with database.read() as connection:
        by_id = name_all_songs(connection)
    names = [by_id.get(id_, SongName("", "", None, None)) for id_ in catalog.songs.ids.tolist()]
    return materials.librarian_for(design, catalog, materials.showable_songs(catalog, names)), names


@dataclass
class _Bench:
    """The trials, as models see them. A trial's number is its place here, from 1."""

    design: Design
    librarian: Librarian
    problems: Sequence[Problem]

    def __post_init__(self) -> None:
        self.catalog = catalog = self.librarian.catalog
        cues = matrix_of_sets([problem.cues for problem in self.problems], len(catalog.songs))
        self.queries = Queries.of_cues(cues)
        self.libraries = np.array([problem.library.songs for problem in self.problems])
        self.rules = replace(Rules.of(catalog), blocked=~self.librarian.usable)

    def scores(self, scorer: Scorer) -> Iterator[Score]:
        is_rated = self.design.task == "rating"
        if is_rated:
            songs, scores, _ = rank(scorer, self.queries, self.design.rating.top, self.rules)
        else:
            songs, scores = self.libraries, scorer.score(self.queries, self.libraries)
        for row, place in np.argwhere(songs != NONE).tolist():
            score = None if np.isnan(scores[row, place]) else float(scores[row, place])
            key = self.catalog.songs.keys[songs[row, place]]
            yield Score(row + 1, key, place + 1 if is_rated else None, score)

    def health(self, model: str, scorer: Scorer) -> list[Health]:
        fallback = ~rank(scorer, self.queries, self.design.rating.top, self.rules).from_model
        chances = selection_probabilities(scorer.score(self.queries, self.libraries))
        columns = [fallback, *(chances[:, level == LEVEL_AT] for level in range(len(LEVELS)))]
        means: Floats = np.column_stack([column.mean(axis=1) for column in columns])
        return [
            Health(model, cues, *means[self.queries.counts == cues].mean(axis=0).tolist())
            for cues in self.design.cues
        ]

    def trials(self, fits: Sequence[Fit], names: Sequence[SongName]) -> Iterator[Trial]:
        keys = self.catalog.playlists.keys
        number_of = {names[s].song_key: s for s in np.flatnonzero(self.librarian.usable).tolist()}
        scored: list[dict[int, None]] = [{} for _ in self.problems]
        for score in (score for fit in fits for score in fit.scores):
            scored[score.trial - 1][number_of[score.song_key]] = None

        def shown(song: int, level: str) -> TrialSong:
            source, key, artist, title = names[song]
            return TrialSong(key, level, source, artist, title)

        for number, (problem, songs) in enumerate(zip(self.problems, scored, strict=True), 1):
            item, library, partner, cues, held = problem
            genre = self.librarian.genre_of[library.playlist]
            own = {*held.tolist(), *library.songs[LEVEL_AT == 0].tolist()}
            of_genre = self.librarian.songs_of(genre)
            yield Trial(
                number,
                item,
                keys[library.playlist],
                keys[partner.playlist] if partner else None,
                self.catalog.genre_names[genre],
                [shown(song, CUE) for song in cues.tolist()],
                [shown(s, LEVELS[0 if s in own else 1 if of_genre[s] else 2]) for s in songs],
            )


def _warn(design: Design, trials: Sequence[Trial], health: Sequence[Health]) -> None:
    for model in (model for model in design.models if model != "popularity"):
        rows = [row for row in health if row.model == model]
        if (worst := max(row.fallback_share for row in rows)) > MAX_FALLBACK_SHARE:
            log.warning(
                "Up to %.0f%% of %s's songs owe nothing to the cues, so the study would say little "
                "about it. Try another rating.cue_rule, or other parameters.", 100 * worst, model
            )  # fmt: skip
        if flat := [str(r.cues) for r in rows if not r.in_playlist > r.in_genre > r.out_of_genre]:
            log.warning("With %s cues, %s has no falling gradient.", ", ".join(flat), model)
    for genre in dict.fromkeys(trial.genre for trial in trials):
        if (items := len({each.item for each in trials if each.genre == genre})) < design.trials:
            log.warning(
                "Whoever knows only %s gets %d trials, not %d.", genre, items, design.trials
            )
