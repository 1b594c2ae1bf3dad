"""Run the models: to publish their lists, to compare them, or to tune them."""

import json
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Literal, TypeAlias

from jobs.compute import Progress, no_progress
from jobs.models import DataKind
from segue.api.base import ApiBase, File, Key, Models, as_keys, as_path, as_python, given
from segue.api.results import Evaluation, Run, Tuning
from segue.api.table import Table
from warehouse.errors import BadInputError
from warehouse.wording import option

if TYPE_CHECKING:
    from jobs.evaluation.options import EvaluationOptions
    from jobs.settings import Settings

Varied: TypeAlias = Mapping[str, Iterable[object]] | Sequence[str]


class Running(ApiBase):
    def run(
        self,
        models: "Models | None" = None,
        *,
        top: int | None = None,
        evaluate: bool | None = None,
        tuned: bool | None = None,
        force: bool = False,
        dask: str | None = None,
        progress: Progress = no_progress,
    ) -> Run:
        """Measure the models, then publish a list for every playlist and listener.

        An argument that is left out comes from the section `[run]` of the settings.

        Args:
            models: Run only these. The others keep their lists. Each is a name or a model object.
            top: The number of songs in a list.
            evaluate: Whether to measure the models first, for the leaderboard.
            tuned: Whether models take the parameters that `tune` found best.
            force: Publish even if the result is much worse than that of the last run.
            dask: The address of a Dask scheduler whose cluster is to do the ranking.
            progress: Called with what is being done, and the fraction of it that is done.

        Raises:
            RunRejectedError: The result was much worse than the last, which stays published.
            ModelsFailedError: Some models failed and keep their old lists. The rest is published.
            LockHeldError: Another run is under way.
        """
        from jobs.night.run import run_night
        from warehouse.operations.served import read_audiences
        from warehouse.results.reports import run_report
        from warehouse.results.runs import read_run_status
        from warehouse.results.served import served_model
        from warehouse.units import Unit

        settings, names = self._with_models(models)
        settings = settings.with_run(
            models=names, top=top, evaluate=evaluate, tuned=tuned, dask=dask
        )
        run_id = run_night(storage := self._storage, settings, progress, force=force)
        with storage.read() as connection:
            audiences = read_audiences(connection)
        return Run(
            run_id,
            read_run_status(storage, run_id),
            Table(*run_report(storage, "leaderboard")),
            Table(*run_report(storage, "rating_leaderboard")),
            settings.run.evaluate,
            served_model(storage),
            Table(*run_report(storage, "listener_leaderboard")),
            served_model(storage, Unit.LISTENER),
            " ".join(f"Serving {audience.model} to {audience}." for audience in audiences),
        )

    def refresh(self) -> Table:
        """Make the lists again that changes to playlists, listeners, blocks or flags have outdated.

        It uses the published night's fitted models, and returns how many lists each has made.
        While a night is running, it does nothing.

        Raises:
            NightNeededError: A served model is not stored and cannot be fitted again. The others
                have made their lists.
            LockHeldError: Another refresh is under way.
        """
        from jobs.serving.refresh import Refreshed, refresh

        done = refresh(self._storage, self._settings)
        return Table(Refreshed._fields, done, [] if done else ["No list was changed."])

    def evaluate(
        self,
        kind: DataKind | None = None,
        models: "Models | None" = None,
        *,
        protocol: str | None = None,
        k: int | None = None,
        seed: int | None = None,
        source: str | None = None,
        hypotheses: str | Sequence[str] | None = None,
        vary: Varied | None = None,
        test: File | None = None,
        test_share: float | None = None,
        folds: int | None = None,
        growth: Sequence[float | str] | None = None,
        attack: float | None = None,
        targets: Key | Iterable[Key] | None = None,
        like: float | None = None,
        foils: Literal["uniform", "matched"] | None = None,
        threshold: float | None = None,
        export: File | None = None,
        progress: Progress = no_progress,
    ) -> Evaluation:
        """Measure and compare models on withheld data. What is published stays as it is.

        Args:
            kind: What is withheld: songs of "playlists", songs that "listeners" have played or
                rated, or "ratings" alone. Left out, it follows from the models.
            models: Names or model objects, or a dict of them by name. The default is a night's.
            protocol: How the data is split: "time" (the default where there are dates),
                "completion" (for other playlists), "holdout" (for the rest), "tail", "next_song",
                "repeated_holdout", "kfold", "one_plus_random" or "paper".
            k: How many songs of each list are judged. The default is 20.
            seed: The seed of the random splits. The default is 0.
            source: Use only this source's playlists or listeners.
            hypotheses: Claims to test, such as "bayes beats nmf on ndcg".
            vary: Values to try, as in `{"item_knn.keep": [50, 200]}`.
            test: A file of the ratings to withhold, in place of a protocol.
            test_share: The fraction of the data to withhold. The default is 0.2.
            folds: The number of folds or repeats. The default is 5.
            growth: Repeat the test with each of these fractions of the training data.
            attack: Repeat the test with this fraction of fake profiles added.
            targets: The songs that the fake profiles push. They imply an attack of 0.05.
            like: The lowest rating that counts as liking a song.
            foils: With the protocol "paper", "matched" draws wrong songs as popular as the right.
            threshold: With the protocol "paper", a model chooses the songs that score at least
                this fraction of the best score. The default is 0.5.
            export: A folder in which to write the training data, the answers and each model's
                lists as CSV files.
            progress: Called with what is being done, and the fraction of it that is done.
        """
        from jobs.evaluation.evaluate import evaluate
        from jobs.report import digests
        from warehouse.db.query import read_view

        settings, names = self._with_models(models)
        settings = settings.with_options("evaluation", k=k, seed=seed, like=like)
        plan = _plan(
            settings,
            kind=kind,
            models=names,
            source=source,
            protocol=protocol and protocol.replace("-", "_"),
            test=test,
            test_share=test_share,
            folds=folds,
            vary=_assignments(vary),
            hypotheses=[hypotheses] if isinstance(hypotheses, str) else hypotheses,
            growth=growth,
            attack=attack,
            targets=as_keys(targets),
            foils=foils,
            threshold=threshold,
        )
        run_id = evaluate(storage := self._storage, settings, plan, progress, as_path(export))
        return Evaluation(
            run_id,
            Table(*read_view(storage, "all_metrics", run_id=run_id)),
            Table(*read_view(storage, "model_comparisons", run_id=run_id)),
            [Table(*each.rows) for each in digests.of_evaluation(storage, run_id)],
        )

    def tune(
        self,
        kind: DataKind | None = None,
        models: "Models | None" = None,
        *,
        vary: Varied | None = None,
        k: int | None = None,
        seed: int | None = None,
        source: str | None = None,
        test: File | None = None,
        dask: str | None = None,
        progress: Progress = no_progress,
    ) -> Tuning:
        """Find each model's best parameters, on a validation split within the training data.

        Without `vary`, each model's own grid of values is searched. `run(tuned=True)` adopts the
        winners. The arguments mean what they do for `evaluate` and `run`.
        """
        from jobs.evaluation.tune import tune
        from jobs.report import digests
        from warehouse.db.query import read_view

        settings, names = self._with_models(models)
        settings = settings.with_options("evaluation", k=k, seed=seed).with_run(dask=dask)
        plan = _plan(
            settings, kind=kind, models=names, source=source, test=test, vary=_assignments(vary)
        )
        run_id = tune(storage := self._storage, settings, plan, progress)
        return Tuning(
            run_id,
            Table(*read_view(storage, "tuning_winners", run_id=run_id)),
            Table(*read_view(storage, "all_metrics", run_id=run_id)),
            Table(*digests.winners(storage, run_id)),
        )


def _plan(settings: "Settings", **options: object) -> "EvaluationOptions":
    from jobs.evaluation.options import EvaluationOptions
    from jobs.validation import validated

    if not isinstance(options["kind"], str | None):
        raise BadInputError(
            'The first argument is "playlists", "listeners" or "ratings". '
            f"Use {option('models')} for models."
        )
    return validated(EvaluationOptions, given(**options), models=settings.registry.own_names)


def _assignments(vary: Varied | None) -> Sequence[str] | None:
    """Spell `{"nmf.factors": [10, 50]}` as a plan stores it: `["nmf.factors=10,50"]`."""
    if not isinstance(vary, Mapping):
        return [vary] if isinstance(vary, str) else vary
    return [
        f"{name}={','.join(json.dumps(as_python(each)) for each in _several(values))}"
        for name, values in vary.items()
    ]


def _several(values: object) -> Iterable[object]:
    return values if isinstance(values, Iterable) and not isinstance(values, str) else [values]
