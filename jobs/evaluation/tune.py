"""Grid search on a validation split, which lies within the training data of the test split."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial

from jobs.compute import Progress, no_progress
from jobs.compute.threads import Item, Result
from jobs.compute.workers import workers
from jobs.evaluation.metrics.estimates import OVERALL, Findings, as_rows
from jobs.evaluation.metrics.registry import MEASURES
from jobs.evaluation.options import EvaluationOptions
from jobs.evaluation.splits.base import Split
from jobs.evaluation.splits.protocols import Protocol
from jobs.models.base import Parameters
from jobs.models.parts.cuts import WINDOW
from jobs.models.parts.reuse import reusing_fits
from jobs.settings import Settings
from warehouse.data.snapshot import take_full_snapshot
from warehouse.db.database import SqlDatabase
from warehouse.errors import BadInputError
from warehouse.results.runs import start_run
from warehouse.results.winners import VALIDATION, choose_winners
from warehouse.schema.results import metrics


def tune(
    database: SqlDatabase,
    settings: Settings,
    options: EvaluationOptions,
    progress: Progress = no_progress,
) -> int:
    """Store each candidate's metrics and each model's winner per metric. Return the run's id."""
    snapshot, testing = take_full_snapshot(database), settings.evaluation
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
        for done, (name, model) in enumerate(candidates):
            progress(f"{name}: candidate {done + 1} of {len(candidates)}", done / len(candidates))
            with run.timed("evaluate", name):
                rows = as_rows(next(results))
            fit_id = run.add_fit(name, model.model_dump())
            run.add_rows(metrics, rows, fit_id=fit_id, protocol=VALIDATION)
        choose_winners(run, {name: measure.better for name, measure in MEASURES.items()})
        run.complete()
    dataset.announce_test(inner)
    return run.id


def _try(validation: Split, k: int, model: Parameters) -> Findings:
    """Fit one candidate once, and return all its overall metrics on the validation split."""
    findings = validation.judge(model, k)
    return {key: found for key, found in findings.items() if key.segment == OVERALL}


def _in_turn(work: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
    """Run candidates one at a time: each uses every core, and may reuse the previous one's fit."""
    return map(work, items)
