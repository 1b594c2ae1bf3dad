"""`segue evaluate` and `segue tune`."""

import logging
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from segue.cli.invocation import Dask, given, invocation, model_names
from segue.cli.messages import progress_bar
from segue.cli.output import AsCsv, AsJson, printer

if TYPE_CHECKING:
    from jobs.planning.plan import Plan

app = typer.Typer()
log = logging.getLogger(__name__)

Kind = Literal["playlists", "ratings"]
Models = Annotated[
    str | None,
    typer.Option(metavar="A,B", autocompletion=model_names, help="Else those of a night."),
]
Source = Annotated[str | None, typer.Option(metavar="NAME", help="Only this source's data.")]
Test = Annotated[Path | None, typer.Option(metavar="FILE", help="The ratings to withhold.")]
Seed = Annotated[int | None, typer.Option(metavar="N", help="Chooses the splits (0).")]
Cutoff = Annotated[int | None, typer.Option("--k", metavar="N", help="Songs per list (20).")]
Vary = Annotated[
    list[str] | None,
    typer.Option(metavar="MODEL.PARAM=A,B", help="Try each of these values. May be repeated."),
]


@app.command()
def evaluate(
    context: typer.Context,
    kind: Annotated[Kind, typer.Argument(help="What is withheld.")],
    models: Models = None,
    protocol: Annotated[
        str | None,
        typer.Option(
            metavar="NAME",
            help="completion, holdout, repeated_holdout, kfold, time, one_plus_random or paper.",
        ),
    ] = None,
    test: Test = None,
    test_share: Annotated[
        float | None, typer.Option(metavar="SHARE", help="How much is withheld (0.2).")
    ] = None,
    folds: Annotated[int | None, typer.Option(metavar="N", help="Folds or repeats (5).")] = None,
    hypothesis: Annotated[
        list[str] | None,
        typer.Option(metavar="CLAIM", help='Such as "bayes beats nmf on ndcg". May be repeated.'),
    ] = None,
    vary: Vary = None,
    growth: Annotated[
        str | None, typer.Option(metavar="0.25,0.5,1", help="Also with these shares of training.")
    ] = None,
    attack: Annotated[
        float | None, typer.Option(metavar="SHARE", help="Also with so many fakes, such as 0.05.")
    ] = None,
    target: Annotated[
        list[str] | None, typer.Option(metavar="KEY", help="A song that the fakes push.")
    ] = None,
    like: Annotated[
        float | None, typer.Option(metavar="RATING", help="The lowest rating that is a like.")
    ] = None,
    foils: Annotated[
        Literal["uniform", "matched"] | None,
        typer.Option(help="For protocol paper: matched gives foils the playlist's popularity."),
    ] = None,
    threshold: Annotated[
        float | None, typer.Option(metavar="SHARE", help="From which paper chooses a song (0.5).")
    ] = None,
    source: Source = None,
    k: Cutoff = None,
    seed: Seed = None,
    as_json: AsJson = False,
    as_csv: AsCsv = False,
) -> None:
    """Measure and compare models on withheld data. What is published stays as it is.

    Example: segue evaluate ratings --protocol kfold --hypothesis "biased_mf beats biases on rmse"
    """
    from jobs.evaluate import evaluate as run_experiment
    from jobs.report import digests

    show, called = printer(as_json, as_csv), invocation(context)
    config = called.config.with_options("evaluation", k=k, seed=seed, like=like)
    plan = _plan(
        kind=kind,
        models=models,
        source=source,
        protocol=protocol and protocol.replace("-", "_"),
        test=test,
        test_share=test_share,
        folds=folds,
        vary=vary,
        hypotheses=hypothesis,
        growth=growth and growth.split(","),
        attack=0.05 if target and attack is None else attack,
        targets=target,
        foils=foils,
        threshold=threshold,
    )
    with progress_bar() as progress:
        run_id = run_experiment(called.database, config, plan, progress)
    if as_json or as_csv:
        show(*digests.all_metrics(called.database, run_id))
    else:
        for number, table in enumerate(digests.of_evaluation(called.database, run_id)):
            print(end="\n" if number else "")
            show(*table)
    log.info("Everything is in all_metrics and model_comparisons, with run_id = %d.", run_id)


@app.command()
def tune(
    context: typer.Context,
    kind: Annotated[
        Kind | None, typer.Argument(help="Else whichever the models or the data call for.")
    ] = None,
    models: Models = None,
    vary: Vary = None,
    test: Test = None,
    source: Source = None,
    k: Cutoff = None,
    seed: Seed = None,
    dask: Dask = None,
    as_json: AsJson = False,
    as_csv: AsCsv = False,
) -> None:
    """Find each model's best parameters, on a validation split.

    Example: segue tune --models noisy_bayes --vary noisy_bayes.hypotheses=50,200,800
    """
    from jobs.report import digests
    from jobs.tune import tune as search

    show, called = printer(as_json, as_csv), invocation(context)
    config = called.config.with_options("evaluation", k=k, seed=seed).with_run(dask=dask)
    plan = _plan(kind=kind, models=models, source=source, test=test, vary=vary)
    with progress_bar() as progress:
        run_id = search(called.database, config, plan, progress)
    show(*digests.winners(called.database, run_id, every_measure=as_json or as_csv))
    log.info("The trials are in all_metrics, with run_id = %d. To adopt: segue run --tuned", run_id)


def _plan(**options: object) -> "Plan":
    from jobs.config import validated
    from jobs.planning.plan import Plan

    return validated(Plan, given(**options))
