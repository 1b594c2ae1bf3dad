"""`segue study`."""

import logging
from pathlib import Path
from typing import Annotated, Literal

import typer

from segue.api.studies import MAX_SIMULATED, Part, Studies
from segue.cli.invocation import database, model_names
from segue.cli.messages import progress_bar
from segue.cli.output import AsCsv, AsJson, AsLatex, AsMarkdown, FigureFormat, Printer, print_text
from warehouse.errors import BadInputError
from warehouse.text import counted

app = typer.Typer()
study = typer.Typer(
    no_args_is_help=True, help="Run user studies, which ask people which model is better."
)
app.add_typer(study, name="study")
log = logging.getLogger(__name__)

_COPIES_REMAIN = (
    "Exports, payment files, report pages and backups that you made still hold the data."
)

Name = Annotated[str, typer.Argument(help="The study's name.")]
Task = Annotated[
    Literal["completion", "rating"] | None, typer.Option(help="What the participants do.")
]


@study.command()
def template(task: Task = None) -> None:
    """Print a study file with every default, to edit.

    Example: segue study template --task rating > study.toml
    """
    print(Studies.template(task), end="")


@study.command()
def create(
    context: typer.Context,
    name: Name,
    task: Task = None,
    file: Annotated[
        Path | None,
        typer.Option("--file", metavar="FILE", help="Read the design from this study file."),
    ] = None,
    models: Annotated[
        str | None,
        typer.Option(
            metavar="A,B",
            autocompletion=model_names,
            help="The models to compare (default: the task's own).",
        ),
    ] = None,
    seed: Annotated[
        int | None, typer.Option(metavar="N", help="The seed of every random draw (default: 0).")
    ] = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Check the design, but store nothing.")
    ] = False,
    as_json: AsJson = False,
    as_csv: AsCsv = False,
    as_markdown: AsMarkdown = False,
    as_latex: AsLatex = False,
) -> None:
    """Draw and freeze the trials, and show how each model does on them.

    Example: segue study create pilot --task completion
    """
    show, studies = Printer(as_json, as_csv, as_markdown, as_latex), database(context).studies
    with progress_bar() as bar:
        health = studies.create(
            name, task=task, file=file, models=models, seed=seed, dry_run=dry_run, progress=bar
        )
    show(health)
    if not dry_run:
        log.info("Next: segue study simulate %s, or segue study serve %s", name, name)


@study.command()
def show(context: typer.Context, name: Name) -> None:
    """Print the frozen study file, to preregister.

    Example: segue study show pilot > preregistration.toml
    """
    print_text(database(context).studies.show(name))


@study.command("list")
def list_(
    context: typer.Context,
    as_json: AsJson = False,
    as_csv: AsCsv = False,
    as_markdown: AsMarkdown = False,
    as_latex: AsLatex = False,
) -> None:
    """List the studies, and how many people have taken part in each.

    Example: segue study list
    """
    Printer(as_json, as_csv, as_markdown, as_latex)(database(context).studies.list())


@study.command()
def serve(
    context: typer.Context,
    name: Name,
    host: Annotated[
        str, typer.Option(metavar="ADDRESS", help="The address to listen on.")
    ] = "127.0.0.1",
    port: Annotated[
        int, typer.Option(metavar="N", min=0, max=65535, help="The port, or 0 for any.")
    ] = 8000,
    https: Annotated[
        bool, typer.Option("--https", help="Say that a proxy with HTTPS is in front.")
    ] = False,
) -> None:
    """Serve the participants' pages, until stopped.

    Example: segue study serve pilot --port 8000
    """
    database(context).studies.serve(name, host=host, port=port, https=https)


@study.command()
def simulate(
    context: typer.Context,
    name: Name,
    participants: Annotated[
        int,
        typer.Option(metavar="N", min=1, max=MAX_SIMULATED, help="How many participants to add."),
    ] = 50,
    prefer: Annotated[
        str | None,
        typer.Option(metavar="MODEL", help="Make them prefer this model or variant."),
    ] = None,
    effect: Annotated[
        float,
        typer.Option(
            metavar="POINTS",
            min=-10,
            max=10,
            help="The size of that preference on the rating scale.",
        ),
    ] = 0.5,
    seed: Annotated[int, typer.Option(metavar="N", min=0, help="The seed of their answers.")] = 0,
) -> None:
    """Pilot a study with simulated participants.

    They are never pooled with real ones.

    Example: segue study simulate pilot --participants 50
    """
    database(context).studies.simulate(name, participants, prefer=prefer, effect=effect, seed=seed)
    log.info("Added %d simulated participants. Next: segue study analyse %s", participants, name)


@study.command()
def analyse(
    context: typer.Context,
    name: Name,
    figures: Annotated[
        Path | None,
        typer.Option(metavar="FOLDER", help="The folder for the figures (default: NAME-figures)."),
    ] = None,
    figure_format: FigureFormat = None,
    as_json: AsJson = False,
    as_csv: AsCsv = False,
    as_markdown: AsMarkdown = False,
    as_latex: AsLatex = False,
) -> None:
    """Store a study's statistics, and draw the paper's figures.

    Example: segue study analyse pilot
    """
    show_rows = Printer(as_json, as_csv, as_markdown, as_latex)
    analysis = database(context).studies.analyse(
        name, figures=figures, figure_format=figure_format or "png"
    )
    show_rows(analysis.results if show_rows.for_programs else analysis.summary)
    for path in analysis.figures:
        log.info("Wrote %s.", path)
    log.info("The view study_results has all statistics, also by rank and number of cues.")


@study.command()
def export(
    context: typer.Context,
    name: Name,
    part: Annotated[
        Part,
        typer.Argument(
            help="What to print. Pages have the times, the clicks and the answers to questions."
        ),
    ] = "responses",
    as_json: AsJson = False,
    as_csv: AsCsv = False,
    as_markdown: AsMarkdown = False,
    as_latex: AsLatex = False,
) -> None:
    """Print a study's data as CSV, under pseudonyms.

    Example: segue study export pilot > responses.csv
    """
    Printer(as_json, as_csv, as_markdown, as_latex, default="csv")(
        database(context).studies.export(name, part)
    )


@study.command()
def bonuses(
    context: typer.Context,
    name: Name,
    prolific: Annotated[
        bool,
        typer.Option("--prolific", help="Print bare id,amount lines for Prolific's bulk form."),
    ] = False,
    across_trials: Annotated[
        bool,
        typer.Option("--across-trials", help="Let leftover ticks carry over between trials."),
    ] = False,
    as_json: AsJson = False,
    as_csv: AsCsv = False,
    as_markdown: AsMarkdown = False,
    as_latex: AsLatex = False,
) -> None:
    """Print the payment CSV, under the platform's ids.

    Example: segue study bonuses pilot > payments.csv
    """
    show_rows, studies = (
        Printer(as_json, as_csv, as_markdown, as_latex, default="csv"),
        database(context).studies,
    )
    if prolific and show_rows.flag:
        raise BadInputError(f"Choose one of --prolific and {show_rows.flag}.")
    if prolific:
        print_text(studies.prolific_bonuses(name, across_trials=across_trials))
    else:
        show_rows(studies.bonuses(name, across_trials=across_trials))


@study.command()
def forget(
    context: typer.Context,
    name: Name,
    participant: Annotated[
        str | None, typer.Argument(help="The participant's id or pseudonym.")
    ] = None,
    simulated: Annotated[
        bool, typer.Option("--simulated", help="Delete all simulated participants instead.")
    ] = False,
) -> None:
    """Delete a participant's data, and the analysis that they are in.

    Example: segue study forget pilot 5f3c9a
    """
    count = database(context).studies.forget(name, participant, simulated=simulated)
    log.info("Erased %s, and the analysis of %s.", counted(count, "participant"), name)
    log.info(_COPIES_REMAIN)


@study.command()
def unlock(
    context: typer.Context,
    name: Name,
    participant: Annotated[str, typer.Argument(help="The participant's id or pseudonym.")],
) -> None:
    """Let a participant who lost their cookie go on in another browser.

    Example: segue study unlock pilot 5f3c9a
    """
    database(context).studies.unlock(name, participant)
    log.info("The next browser to open their link goes on where they stopped.")


@study.command()
def delete(
    context: typer.Context,
    name: Name,
    force: Annotated[
        bool, typer.Option("--force", help="Delete it even if it has real participants.")
    ] = False,
) -> None:
    """Delete a study with all of its data.

    Example: segue study delete pilot
    """
    database(context).studies.delete(name, force=force)
    log.info("Deleted %s.", name)
    log.info(_COPIES_REMAIN)
