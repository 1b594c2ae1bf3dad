"""Create a study: draw its materials, score them with the models, check them and freeze them."""

import json
import logging
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import combinations as pairs_of
from typing import NamedTuple, cast

from jobs.compute import Progress, no_progress
from jobs.evaluation.options import combinations
from jobs.evaluation.paper import split as paper
from jobs.models.base import Model
from jobs.models.parts.reuse import reusing_fits
from jobs.settings import Settings
from jobs.studies.design import Design, Variant
from jobs.studies.making import materials
from jobs.studies.making.pretest import pretest_questions
from jobs.studies.making.scoring import ModelCheck, TrialScoring
from jobs.studies.study_file import as_toml
from warehouse.data.arrays import Booleans
from warehouse.data.catalog import Catalog
from warehouse.data.restrictions import read_restrictions
from warehouse.data.snapshot import describe_lack, take_snapshot
from warehouse.db.database import SqlDatabase
from warehouse.errors import BadInputError
from warehouse.lookup import SongName, name_all_songs
from warehouse.studies.store import StudyFit, Trial, add_study, freeze, require_free_name

log = logging.getLogger(__name__)

MAX_FALLBACK_SHARE = 0.5


class _Candidate(NamedTuple):
    variant: Variant
    model: Model
    stated: bool  # True for the study file's own parameters, False for other points of the grid.


def create_study(
    database: SqlDatabase,
    settings: Settings,
    name: str,
    design: Design,
    progress: Progress = no_progress,
    *,
    dry_run: bool = False,
) -> list[ModelCheck]:
    """Create and store a study, and return its models' diagnostics. `dry_run` stores nothing."""
    if not re.fullmatch(r"\w[\w.-]{0,99}", name):
        raise BadInputError("A study's name is up to 100 letters, digits, dots and dashes.")
    with database.read() as connection:
        require_free_name(connection, name)
    candidates = _candidates(settings, design)
    catalog, names, showable = _read_catalogue(database)
    sampler = materials.sampler_for(design, catalog, showable)
    pool = materials.draw_pool(design, sampler)
    questions = pretest_questions(design, sampler, list(pool), names)
    if design.task == "completion":
        problems = list(materials.completion_problems(design, pool))
    elif not (problems := list(materials.hybrid_problems(design, pool, sampler))):
        raise BadInputError("The pool's playlists are too much alike to make a hybrid.")

    scoring = TrialScoring(design, sampler, problems, names)
    fits, health = [], []
    with reusing_fits():
        for done, (variant, model, stated) in enumerate(candidates):
            progress(f"{variant.name}: scoring the trials", done / len(candidates))
            scorer = model.fit(sampler.catalog)
            params = json.dumps(model.model_dump())
            fits.append(
                StudyFit(variant.name, params, stated, list(scoring.scores(variant, scorer)))
            )
            health += scoring.health(variant, scorer) if stated else []

    genres = sampler.catalog.genre_names[list(pool)].tolist()
    used = [(variant, model.model_dump()) for variant, model, stated in candidates if stated]
    resolved: dict[str, object] = {
        "pool": design.pool.model_copy(update={"genres": genres}),
        "pretest": design.pretest.model_copy(update={"questions": questions}),
    }
    if design.variants:
        resolved["variants"] = [v.model_copy(update={"parameters": own}) for v, own in used]
    else:
        resolved["parameters"] = {variant.name: own for variant, own in used}
    trials = list(scoring.trials(fits))
    for warning in _warnings(design, trials, fits, health):
        log.warning("%s", warning)
    if not dry_run:
        frozen = design.model_copy(update=resolved)
        texts = {"design": frozen.model_dump_json(), "file": as_toml(frozen)}
        with database.write() as connection:
            id_ = add_study(
                connection, name, design.task, fingerprint=catalog.fingerprint(), **texts
            )
            freeze(connection, id_, trials, fits)
    log.info("%s has a pool of %d trials, from: %s.", name, len(trials), ", ".join(genres))
    return health


def _candidates(settings: Settings, design: Design) -> list[_Candidate]:
    """Return each variant with its stated parameters.

    A completion study also gets every point of the grid, for fitting models to people's choices.
    """
    settings, found = settings.with_defaults(paper.PARAMETERS), []
    plain = [Variant.model_construct(name=name, model=name) for name in design.models]
    for variant in design.variants or plain:
        name = variant.model
        given = design.parameters.get(name, {}) | variant.parameters
        grid = design.analysis.grid.get(name, {}) if design.task == "completion" else {}
        models = [
            cast(Model, settings.registry.get_for("playlists", name, **given | each))
            for each in [{}, *combinations(name, grid)]
        ]
        found += [_Candidate(variant, each, each == models[0]) for each in dict.fromkeys(models)]
    return found


def _read_catalogue(database: SqlDatabase) -> tuple[Catalog, list[SongName], Booleans]:
    """Return the catalogue, its songs' names, and which of them a participant may be shown."""
    catalog = take_snapshot(database)
    if not catalog.entries.nnz:
        raise BadInputError(describe_lack("playlists"))
    with database.read() as connection:
        by_id, restrictions = name_all_songs(connection), read_restrictions(connection)
    names = [by_id.get(id_, SongName("", "", None, None)) for id_ in catalog.songs.ids.tolist()]
    return catalog, names, materials.showable_songs(catalog, names, restrictions)


def _warnings(
    design: Design, trials: Sequence[Trial], fits: Sequence[StudyFit], health: Sequence[ModelCheck]
) -> Iterator[str]:
    for model in (model for model in design.compared if model != "popularity"):
        rows = [row for row in health if row.model == model]
        if (worst := max(row.fallback_share for row in rows)) > MAX_FALLBACK_SHARE:
            yield (
                f"Up to {worst:.0%} of {model}'s songs owe nothing to the cues, so the study would "
                "say little about it. Try another rating.cue_rule, or other parameters."
            )
        if flat := [str(r.cues) for r in rows if not r.in_playlist > r.in_genre > r.out_of_genre]:
            yield (
                f"With {', '.join(flat)} cues, {model} has no falling gradient: its scores do not "
                "fall from the playlist's songs to its genre's to the rest."
            )
    for one, other in pairs_of(fits if design.variants else (), 2):
        if one.scores == other.scores:
            yield f"The variants {one.model} and {other.model} look the same in every trial."
    wanted = design.trials + design.comparison.trials
    items = Counter(genre for genre, _ in {(trial.genre, trial.item) for trial in trials})
    if short := sorted(genre for genre, count in items.items() if count < wanted):
        yield (
            f"Someone who knows only one of {', '.join(short)} can get as few as "
            f"{min(items.values())} pages of trials and comparisons, not {wanted}, and loses the "
            "last ones. Raise pool.playlists_per_genre, or lower trials."
        )
    if design.task == "completion" and design.bonus.amount and design.bonus.rule == "paper":
        yield 'Under the paper\'s bonus rule, ticking every song pays most. Consider rule = "net".'
    if dead_end := design.dead_end():
        yield dead_end
