"""`segue experiment`."""

import logging
from typing import Annotated

import typer

from segue.cli.invocation import given, invocation, model_names
from segue.cli.output import AsCsv, AsJson, printer

app = typer.Typer()
experiment = typer.Typer(no_args_is_help=True, help="A/B tests: serve models side by side.")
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
            metavar="A,B", autocompletion=model_names, help="One per arm, the control first."
        ),
    ],
    weights: Annotated[str | None, typer.Option(metavar="95/5", help="Else even.")] = None,
    unit: Annotated[
        str | None, typer.Option(metavar="playlist|listener", help="Else what the models serve.")
    ] = None,
    share: Annotated[
        str | None, typer.Option(metavar="50%", help="Of all units (100%). The rest stay free.")
    ] = None,
    metric: Annotated[
        str | None,
        typer.Option(
            metavar="NAME",
            help="What decides: clicks (the default), clicked, saves, purchases, revenue, seconds.",
        ),
    ] = None,
    salt: Annotated[str | None, typer.Option(metavar="TEXT", help="Else the name.")] = None,
    as_json: AsJson = False,
    as_csv: AsCsv = False,
) -> None:
    """Split playlists or listeners among models. The served views follow at once.

    Example: segue experiment create knn --models noisy_bayes,item_knn --weights 95/5
    """
    from jobs.ab_tests.experiments import Split, create_experiment
    from jobs.config import validated
    from warehouse.results.experiments import list_arms

    show, database = printer(as_json, as_csv), invocation(context).database
    unit = unit and unit.removesuffix("s")
    options = given(
        models=models, weights=weights, unit=unit, share=share, metric=metric, salt=salt
    )
    create_experiment(database, validated(Split, {"name": name, **options}))
    show(*list_arms(database, name))
    log.info("Log events with `segue import events`, then: segue experiment analyse %s", name)


@experiment.command()
def analyse(
    context: typer.Context,
    name: Name,
    effect: Annotated[
        str | None, typer.Option(metavar="5%", help="The lift that units_needed is for.")
    ] = None,
    as_json: AsJson = False,
    as_csv: AsCsv = False,
) -> None:
    """Each arm's lift over the control, per unit. It is stored in experiment_results.

    Example: segue experiment analyse knn --effect 2%
    """
    from jobs.ab_tests.experiments import Power, analyse_experiment
    from jobs.config import validated
    from warehouse.db.query import rows_where

    show, database = printer(as_json, as_csv), invocation(context).database
    sought = validated(Power, given(effect=effect)).effect
    analyse_experiment(database, name, sought)
    with database.read() as connection:
        results = rows_where(connection, "experiment_results", experiment=name)
    show(*results if as_json or as_csv else results.only(_IN_A_TERMINAL.split()))
    log.info("units_needed is for a lift of %g%%, with 80%% power.", 100 * sought)


@experiment.command()
def stop(context: typer.Context, name: Name) -> None:
    """Serve its units the default model again. It can still be analysed."""
    from warehouse.results.experiments import stop_experiment

    stop_experiment(invocation(context).database, name)
    log.info("Stopped. For the result: segue experiment analyse %s", name)


@experiment.command("list")
def list_(context: typer.Context, as_json: AsJson = False, as_csv: AsCsv = False) -> None:
    """The experiments, with each arm's model and size."""
    from warehouse.results.experiments import list_arms

    printer(as_json, as_csv)(*list_arms(invocation(context).database))
