"""`segue experiment`."""

import logging
from typing import Annotated

import typer

from segue.cli.invocation import database, model_names
from segue.cli.output import AsCsv, AsJson, AsLatex, AsMarkdown, Printer

app = typer.Typer()
experiment = typer.Typer(
    no_args_is_help=True, help="Run A/B tests, which serve models side by side."
)
app.add_typer(experiment, name="experiment")
log = logging.getLogger(__name__)

Name = Annotated[str, typer.Argument(help="The experiment's name.")]
_IN_A_TERMINAL = "metric arm model n mean lift ci_low ci_high p_holm verdict units_needed reason"


@experiment.command()
def create(
    context: typer.Context,
    name: Name,
    models: Annotated[
        str,
        typer.Option(
            metavar="A,B",
            autocompletion=model_names,
            help="One model for each arm, with the control first.",
        ),
    ],
    weights: Annotated[
        str | None,
        typer.Option(metavar="95/5", help="The relative sizes of the arms (default: equal)."),
    ] = None,
    unit: Annotated[
        str | None,
        typer.Option(
            metavar="playlist|listener",
            help="What is assigned to an arm (default: what the models recommend for).",
        ),
    ] = None,
    share: Annotated[
        str | None,
        typer.Option(metavar="50%", help="The share of all units that take part (default: 100%)."),
    ] = None,
    metric: Annotated[
        str | None,
        typer.Option(
            metavar="NAME",
            help="The metric that decides: clicks (the default), clicked, saves, purchases, "
            "revenue, seconds, click_rate or click_rate:SHELF.",
        ),
    ] = None,
    salt: Annotated[
        str | None,
        typer.Option(
            metavar="TEXT", help="The text that assignments are hashed with (default: the name)."
        ),
    ] = None,
    as_json: AsJson = False,
    as_csv: AsCsv = False,
    as_markdown: AsMarkdown = False,
    as_latex: AsLatex = False,
) -> None:
    """Split playlists or listeners among models.

    The served views follow at once.

    Example: segue experiment create knn --models noisy_bayes,item_knn --weights 95/5
    """
    show, experiments = (
        Printer(as_json, as_csv, as_markdown, as_latex),
        database(context).experiments,
    )
    show(
        experiments.create(
            name, models, weights=weights, unit=unit, share=share, metric=metric, salt=salt
        )
    )
    log.info("Log events with `segue import events`, then: segue experiment analyse %s", name)


@experiment.command()
def analyse(
    context: typer.Context,
    name: Name,
    effect: Annotated[
        str | None,
        typer.Option(
            metavar="5%", help="The lift that the column units_needed is for (default: 5%)."
        ),
    ] = None,
    as_json: AsJson = False,
    as_csv: AsCsv = False,
    as_markdown: AsMarkdown = False,
    as_latex: AsLatex = False,
) -> None:
    """Show each arm's lift over the control.

    The result is stored in the view experiment_results.

    Example: segue experiment analyse knn --effect 2%
    """
    show = Printer(as_json, as_csv, as_markdown, as_latex)
    results = database(context).experiments.analyse(name, effect=effect)
    show(results if show.for_programs else results.select(*_IN_A_TERMINAL.split()))


@experiment.command()
def stop(context: typer.Context, name: Name) -> None:
    """Serve the default model to an experiment's units again.

    The experiment can still be analysed.

    Example: segue experiment stop knn
    """
    database(context).experiments.stop(name)
    log.info("Stopped and analysed. For the result: segue report experiments")


@experiment.command("list")
def list_(
    context: typer.Context,
    as_json: AsJson = False,
    as_csv: AsCsv = False,
    as_markdown: AsMarkdown = False,
    as_latex: AsLatex = False,
) -> None:
    """List the experiments, with each arm's model and size.

    Example: segue experiment list --csv
    """
    Printer(as_json, as_csv, as_markdown, as_latex)(database(context).experiments.list())
