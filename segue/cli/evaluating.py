"""`segue evaluate` and `segue tune`."""

import logging
from pathlib import Path
from typing import Annotated, Literal

import typer

from jobs.models import DataKind
from segue.cli.invocation import Dask, database, model_names
from segue.cli.messages import progress_bar
from segue.cli.output import AsCsv, AsJson, AsLatex, AsMarkdown, Printer

app = typer.Typer()
log = logging.getLogger(__name__)

Models = Annotated[
    str | None,
    typer.Option(
        metavar="A,B",
        autocompletion=model_names,
        help="The models to measure (default: those of a night).",
    ),
]
OnlySource = Annotated[
    str | None, typer.Option(metavar="NAME", help="Use only this source's data.")
]
Test = Annotated[
    Path | None,
    typer.Option(metavar="FILE", help="Withhold the ratings in this file, in place of a protocol."),
]
Seed = Annotated[
    int | None, typer.Option(metavar="N", help="The seed of the random splits (default: 0).")
]
Cutoff = Annotated[
    int | None,
    typer.Option(
        "--k", "--top", metavar="N", help="How many songs of each list are judged (default: 20)."
    ),
]
Vary = Annotated[
    list[str] | None,
    typer.Option(metavar="MODEL.PARAM=A,B", help="Try each of these values. May be repeated."),
]


@app.command()
def evaluate(
    context: typer.Context,
    kind: Annotated[
        DataKind,
        typer.Argument(
            help="What to withhold: songs of playlists, songs of listeners, or ratings."
        ),
    ],
    models: Models = None,
    protocol: Annotated[
        str | None,
        typer.Option(
            metavar="NAME",
            help="How to split the data: time (the default where there are dates), completion "
            "(for other playlists), holdout (for the rest), tail, next_song, repeated_holdout, "
            "kfold, one_plus_random or paper.",
        ),
    ] = None,
    test: Test = None,
    test_share: Annotated[
        float | None,
        typer.Option(
            metavar="FRACTION", help="The fraction of the data to withhold (default: 0.2)."
        ),
    ] = None,
    folds: Annotated[
        int | None, typer.Option(metavar="N", help="The number of folds or repeats (default: 5).")
    ] = None,
    hypothesis: Annotated[
        list[str] | None,
        typer.Option(
            metavar="CLAIM", help='Test a claim such as "bayes beats nmf on ndcg". May be repeated.'
        ),
    ] = None,
    vary: Vary = None,
    growth: Annotated[
        str | None,
        typer.Option(
            metavar="0.25,0.5,1",
            help="Repeat the test with each of these fractions of the training data.",
        ),
    ] = None,
    attack: Annotated[
        float | None,
        typer.Option(
            metavar="FRACTION", help="Repeat the test with this fraction of fake profiles added."
        ),
    ] = None,
    target: Annotated[
        list[str] | None,
        typer.Option(
            metavar="KEY", help="A song that the fake profiles push. It implies --attack 0.05."
        ),
    ] = None,
    like: Annotated[
        float | None,
        typer.Option(metavar="RATING", help="The lowest rating that counts as liking a song."),
    ] = None,
    foils: Annotated[
        Literal["uniform", "matched"] | None,
        typer.Option(
            help="With --protocol paper, matched draws wrong songs as popular as the right."
        ),
    ] = None,
    threshold: Annotated[
        float | None,
        typer.Option(
            metavar="FRACTION",
            help="With --protocol paper, choose the songs that score at least this fraction of "
            "the best score (default: 0.5).",
        ),
    ] = None,
    export: Annotated[
        Path | None,
        typer.Option(
            metavar="FOLDER",
            help="Write the training data, the answers and each model's lists there, as CSV.",
        ),
    ] = None,
    source: OnlySource = None,
    k: Cutoff = None,
    seed: Seed = None,
    as_json: AsJson = False,
    as_csv: AsCsv = False,
    as_markdown: AsMarkdown = False,
    as_latex: AsLatex = False,
) -> None:
    """Measure and compare models on withheld data.

    What is published stays as it is.

    Example: segue evaluate ratings --protocol kfold --hypothesis "biased_mf beats biases on rmse"
    """
    show, db = Printer(as_json, as_csv, as_markdown, as_latex), database(context)
    with progress_bar() as progress:
        result = db.evaluate(
            kind,
            models,
            protocol=protocol,
            k=k,
            seed=seed,
            source=source,
            hypotheses=hypothesis,
            vary=vary,
            test=test,
            test_share=test_share,
            folds=folds,
            growth=growth.split(",") if growth else None,
            attack=attack,
            targets=target,
            like=like,
            foils=foils,
            threshold=threshold,
            export=export,
            progress=progress,
        )
    show(*[result.metrics] if show.for_programs else result.summary)
    if export:
        log.info("Wrote the test's tables in %s.", export)
    log.info(
        "Everything is in all_metrics, model_comparisons and test_scores, with run_id = %d.",
        result.id,
    )
    _offer_page(result.id)


@app.command()
def tune(
    context: typer.Context,
    kind: Annotated[
        DataKind | None,
        typer.Argument(help="What to withhold. Left out, it follows from the models and the data."),
    ] = None,
    models: Models = None,
    vary: Vary = None,
    test: Test = None,
    source: OnlySource = None,
    k: Cutoff = None,
    seed: Seed = None,
    dask: Dask = None,
    as_json: AsJson = False,
    as_csv: AsCsv = False,
    as_markdown: AsMarkdown = False,
    as_latex: AsLatex = False,
) -> None:
    """Find each model's best parameters, on a validation split.

    Example: segue tune --models noisy_bayes --vary noisy_bayes.hypotheses=50,200,800
    """
    show, db = Printer(as_json, as_csv, as_markdown, as_latex), database(context)
    with progress_bar() as progress:
        result = db.tune(
            kind,
            models,
            vary=vary,
            k=k,
            seed=seed,
            source=source,
            test=test,
            dask=dask,
            progress=progress,
        )
    show(result.winners if show.for_programs else result.summary)
    log.info(
        "Every candidate is in all_metrics, with run_id = %d. "
        "To adopt the winners, run `segue run --tuned`.",
        result.id,
    )
    _offer_page(result.id)


def _offer_page(run_id: int) -> None:
    log.info(
        "For a page with charts, run `segue report --html run-%d.html --run %d`.", run_id, run_id
    )
