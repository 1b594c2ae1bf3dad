"""Offline evaluation: snapshot, split, measure, compare, store. Published lists do not change."""

import logging
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path

import numpy as np

from jobs.compute import Progress, no_progress
from jobs.evaluation import attacks, comparison, costs
from jobs.evaluation.comparison import Hypothesis
from jobs.evaluation.datasets import Dataset
from jobs.evaluation.exporting import WITHOUT_LISTS, Export, exporting
from jobs.evaluation.metrics.estimates import OVERALL, Findings, Tally, as_rows, pool
from jobs.evaluation.options import Candidate, EvaluationOptions
from jobs.evaluation.paper import split as paper
from jobs.evaluation.scores import store_scores
from jobs.evaluation.splits import ratings as one_plus_random
from jobs.evaluation.splits.base import Split
from jobs.evaluation.winners import with_winners
from jobs.models.base import Parameters, Scorer
from jobs.settings import Settings
from warehouse.data.arrays import NONE
from warehouse.data.catalog import Catalog
from warehouse.data.snapshot import take_full_snapshot
from warehouse.db.database import SqlDatabase
from warehouse.errors import BadInputError, NotFoundError
from warehouse.lookup import find_song
from warehouse.results.runs import RunRecord, start_run
from warehouse.schema.results import comparisons, metrics
from warehouse.wording import option

log = logging.getLogger(__name__)

_COMPARED_IN_SEGMENTS = {"ndcg", "rmse", "target_hit_rate"}
CAVEATS = {"one_plus_random": one_plus_random.CAVEAT, "paper": paper.CAVEAT}


def evaluate(
    database: SqlDatabase,
    settings: Settings,
    options: EvaluationOptions,
    progress: Progress = no_progress,
    export: Path | None = None,
) -> int:
    """Evaluate the candidates, store what was measured, and return the run's id.

    With `export`, the test's data and each model's lists are written to that folder.
    """
    if export and options.protocol in WITHOUT_LISTS:
        raise BadInputError(
            f"{option('protocol', options.protocol)} makes no lists, so {option('export')} has "
            "nothing to write. Choose another protocol."
        )
    if options.protocol == "paper":
        settings = settings.with_defaults(paper.PARAMETERS)
    settings = with_winners(database, settings)
    snapshot = take_full_snapshot(database, options.latest_share, sample=settings.run.sample)
    dataset = options.dataset(settings, snapshot)
    candidates, splits = options.candidates(dataset), options.splits(dataset)
    protocol, testing = options.protocol_for(dataset), settings.evaluation
    claims = [_claim(text, candidates, testing.k) for text in options.hypotheses]
    targets = _targets(database, options, dataset.catalog, testing.seed)

    record = settings.model_dump() | {"plan": options.model_dump(mode="json")}
    with (
        _tables(database, options, dataset, export) as tables,
        start_run(database, "evaluation", record, seed=testing.seed) as run,
    ):
        run.describe(snapshot)
        fits = {
            run.add_fit(each.name, each.model.model_dump(), label=each.label): each
            for each in candidates
        }
        folds: dict[int, list[Findings]] = defaultdict(list)
        for fold, split in enumerate(splits, 1):
            if tables:
                tables.add_split(fold, split)
            for done, (fit_id, (name, model, label)) in enumerate(fits.items()):
                progress(f"Fold {fold}: {name}", done / len(fits))
                with run.timed("evaluate", name):
                    scorer, found = _measure(split, model, settings, options, targets)
                folds[fit_id].append(found)
                if tables:
                    tables.add_model(fold, split, label, scorer, testing.k)
                del scorer  # Free its memory before the next model is fitted.
        findings = {fit_id: _store(run, fit_id, protocol, folds[fit_id]) for fit_id in fits}
        for fit_id, found in findings.items():
            store_scores(run, fit_id, dataset, found)
        fit_of = {candidate.name: fit_id for fit_id, candidate in fits.items()}
        rows = _compare(findings, claims, fit_of, dataset.main_key.average)
        run.add_rows(comparisons, rows, protocol=protocol)
        run.complete()
    by_time, has_share = dataset.usual_protocol, "test_share" in options.model_fields_set
    if protocol == "time" and (has_share or by_time.cut is None):
        log.info("Models are tested on the latest %.0f%% of the data.", 100 * options.test_share)
    elif protocol == "time":
        dataset.announce_test(by_time)
    elif by_time.cut is not None and not options.protocol:
        log.info("With these options, models are tested by %s, and not by time.", protocol)
    if protocol in CAVEATS:
        log.warning("Mind the protocol: %s.", CAVEATS[protocol])
    return run.id


def _tables(
    database: SqlDatabase, options: EvaluationOptions, dataset: Dataset, folder: Path | None
) -> AbstractContextManager[Export | None]:
    if folder is None:
        return nullcontext()
    protected = database.protected.including("the test file", filter(None, [options.test]))
    return exporting(folder, dataset, protected)


def _measure(
    split: Split,
    model: Parameters,
    settings: Settings,
    options: EvaluationOptions,
    targets: Sequence[int],
) -> tuple[Scorer, Findings]:
    k, seed = settings.evaluation.k, settings.evaluation.seed
    scorer, findings = costs.measure_with_costs(split, model, k)
    findings |= costs.growth(split, model, options.growth, k, seed)
    if options.attack:
        findings |= attacks.attack(split, model, targets, options.attack, k, seed)
    return scorer, findings


def _store(run: RunRecord, fit_id: int, protocol: str, folds: Sequence[Findings]) -> Findings:
    """Store the pooled metrics and each fold's overall metrics, and return the pooled ones."""
    pooled = pool(folds)
    caveat = CAVEATS.get(protocol)
    rows = (row | {"reason": row["reason"] or caveat} for row in as_rows(pooled))
    run.add_rows(metrics, rows, fit_id=fit_id, protocol=protocol)
    for fold, findings in enumerate(folds if len(folds) > 1 else (), 1):
        overall = {key: found for key, found in findings.items() if key.segment == OVERALL}
        run.add_rows(metrics, as_rows(overall), fit_id=fit_id, protocol=protocol, fold=fold)
    return pooled


def _compare(
    findings: Mapping[int, Findings],
    claims: Sequence[Hypothesis],
    fit_of: Mapping[str, int],
    unit: str,
) -> Iterator[dict[str, object]]:
    """Yield the tests of the stated hypotheses, then the exploratory comparisons."""
    measured = {key: found for each in findings.values() for key, found in each.items()}
    stated = [
        comparison.compare(findings, fit_of[c.model], fit_of[c.other], c.key(measured, unit))
        for c in claims
    ]
    yield from comparison.judge(stated, "hypothesis")
    keys = [
        key
        for key, found in measured.items()
        if isinstance(found, Tally) and key.average == unit
        if key.segment == OVERALL or key.metric in _COMPARED_IN_SEGMENTS
    ]
    yield from comparison.explore(findings, keys)


def _claim(text: str, candidates: Sequence[Candidate], k: int) -> Hypothesis:
    claim, names = Hypothesis.parse(text), [candidate.name for candidate in candidates]
    if claim.model == claim.other or not names.count(claim.model) == names.count(claim.other) == 1:
        raise BadInputError(f"{text!r} needs two of this run's models, each in one setting.")
    if claim.k not in (None, k):
        raise BadInputError(f"{text!r} needs {option('k', claim.k)}.")
    return claim


def _targets(
    database: SqlDatabase, options: EvaluationOptions, catalog: Catalog, seed: int
) -> list[int]:
    """Return the ids of the songs that the simulated attack promotes."""
    if not options.attack:
        return []
    with database.read() as connection:
        ids = [find_song(connection, typed, options.source) or NONE for typed in options.targets]
    for typed, number in zip(options.targets, catalog.songs.numbers_of(np.array(ids)), strict=True):
        if number == NONE:
            raise NotFoundError(f"There is no song {typed!r} to push.")
    if not (ids := ids or attacks.choose_targets(catalog, seed)):
        raise BadInputError(
            f"There is no long tail to choose from. Name a song with {option('targets')}."
        )
    return ids
