"""Grid search on a validation split, which lies within the training data of the test split."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import partial

from jobs.compute import Progress, no_progress
from jobs.compute.threads import Item, Result
from jobs.compute.workers import workers
from jobs.evaluation.comparison import against_best
from jobs.evaluation.datasets import Dataset
from jobs.evaluation.metrics.estimates import (
    OVERALL,
    PER_PREDICTION,
    RMSE,
    Findings,
    Key,
    as_rows,
    estimate,
)
from jobs.evaluation.metrics.registry import MEASURES
from jobs.evaluation.options import EvaluationOptions
from jobs.evaluation.scores import store_scores
from jobs.evaluation.splits.base import Split
from jobs.evaluation.splits.protocols import Protocol
from jobs.models.base import Parameters
from jobs.models.parts.cuts import WINDOW
from jobs.models.parts.reuse import reusing_fits
from jobs.settings import Settings
from warehouse.data.snapshot import take_full_snapshot
from warehouse.db.database import SqlDatabase
from warehouse.errors import BadInputError
from warehouse.results.runs import RunRecord, start_run
from warehouse.results.winners import VALIDATION, choose_winners
from warehouse.schema.results import comparisons, metrics


def tune(
    database: SqlDatabase,
    settings: Settings,
    options: EvaluationOptions,
    progress: Progress = no_progress,
) -> int:
    """Store each candidate's metrics and each model's winner per metric. Return the run's id."""
    snapshot, testing = (
        take_full_snapshot(database, sample=settings.run.sample),
        settings.evaluation,
    )
    dataset = options.dataset(settings, snapshot)
    candidates = options.candidates(dataset, whole_grid=True)
    usual, test, seed = dataset.usual_protocol, next(options.splits(dataset)), testing.seed
    inner = Protocol(
        name=usual.name, seed=f"{seed}/{VALIDATION}", cut=usual.cut and usual.cut - WINDOW
    )
    validation = next(dataset.splits(inner, within=test), None)
    if validation is None:
        raise BadInputError("Too little is left to validate on, beside the test split.")

    record = settings.model_dump() | {"plan": options.model_dump(mode="json")}
    with (
        workers(settings.run.dask, _in_turn) as parallel_map,
        start_run(database, "tuning", record, seed=testing.seed) as run,
        reusing_fits(),
    ):
        run.describe(snapshot)
        results = parallel_map(
            partial(_try, validation, testing.k), [candidate.model for candidate in candidates]
        )
        keys = [Key("ndcg", testing.k, dataset.unit), RMSE]
        names: dict[int, str] = {}
        findings: dict[int, Findings] = {}
        for done, (name, model, label) in enumerate(candidates):
            progress(f"{name}: candidate {done + 1} of {len(candidates)}", done / len(candidates))
            with run.timed("evaluate", name):
                found = next(results)
            fit_id = run.add_fit(name, model.model_dump(), label=label)
            run.add_rows(metrics, as_rows(found), fit_id=fit_id, protocol=VALIDATION)
            names[fit_id], findings[fit_id] = (
                name,
                {key: found[key] for key in keys if key in found},
            )
        _store_the_best(run, dataset, names, findings, keys)
        choose_winners(run, {name: measure.better for name, measure in MEASURES.items()})
        run.complete()
    dataset.announce_test(inner)
    return run.id


def _store_the_best(
    run: RunRecord,
    dataset: Dataset,
    names: Mapping[int, str],
    findings: Mapping[int, Findings],
    keys: Iterable[Key],
) -> None:
    """Test the best candidate against the rest, and store the scores of each model's best."""
    for key in keys:
        ranked = _best_first(names, findings, key)
        if ranked:
            run.add_rows(comparisons, against_best(findings, ranked[0], key), protocol=VALIDATION)
        if key == dataset.main_key:
            for fit_id in {names[fit_id]: fit_id for fit_id in reversed(ranked)}.values():
                store_scores(run, fit_id, dataset, findings[fit_id])


def _best_first(names: Mapping[int, str], findings: Mapping[int, Findings], key: Key) -> list[int]:
    """Return the fits that have a value, in the order of the leaderboards."""
    shown = key._replace(average=PER_PREDICTION) if key == RMSE else key
    ranked = sorted(
        (-MEASURES[key.metric].better * value, names[fit_id], fit_id)
        for fit_id, found in findings.items()
        if key in found and (value := estimate(shown, found[key]).value) is not None
    )
    return [fit_id for *_, fit_id in ranked]


def _try(validation: Split, k: int, model: Parameters) -> Findings:
    """Fit one candidate once, and return all its overall metrics on the validation split."""
    findings = validation.judge(model, k).findings
    return {key: found for key, found in findings.items() if key.segment == OVERALL}


def _in_turn(work: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
    """Run candidates one at a time: each uses every core, and may reuse the previous one's fit."""
    return map(work, items)
