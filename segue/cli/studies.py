"""`segue study`."""

import logging
from pathlib import Path
from typing import Annotated, Literal

import typer

from segue.cli.invocation import invocation, model_names
from segue.cli.messages import progress_bar
from segue.cli.output import AsCsv, AsJson, print_text, printer
from warehouse.errors import BadInputError
from warehouse.text import counted

app = typer.Typer()
study = typer.Typer(no_args_is_help=True, help="User studies: ask people which model is better.")
app.add_typer(study, name="study")
log = logging.getLogger(__name__)

Name = Annotated[str, typer.Argument(help="The study's name.")]
Task = Annotated[Literal["completion", "rating"] | None, typer.Option(help="What people do.")]


@study.command()
def template(task: Task = None) -> None:
    """Print a study file with every default, to edit.

    Example: segue study template --task rating > study.toml
    """
    from jobs.studies.study_file import as_toml, read_design

    print(as_toml(read_design(None, task=task)), end="")


@study.command()
def create(
    context: typer.Context,
    name: Name,
    task: Task = None,
    file: Annotated[
        Path | None, typer.Option("--file", metavar="FILE", help="A study file.")
    ] = None,
    models: Annotated[
        str | None,
        typer.Option(metavar="A,B", autocompletion=model_names, help="Else the task's own."),
    ] = None,
    seed: Annotated[int | None, typer.Option(metavar="N", help="Decides every draw (0).")] = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Check the design, but store nothing.")
    ] = False,
    as_json: AsJson = False,
    as_csv: AsCsv = False,
) -> None:
    """Draw and freeze the trials, and show how each model does on them.

    Example: segue study create pilot --task completion
    """
    from jobs.studies.making.create import create_study
    from jobs.studies.making.scoring import Health
    from jobs.studies.study_file import read_design

    show, called = printer(as_json, as_csv), invocation(context)
    design = read_design(file, task=task, models=models, seed=seed)
    with progress_bar() as bar:
        health = create_study(called.database, called.config, name, design, bar, dry_run=dry_run)
    show(Health._fields, health)
    onward = f"Next: segue study simulate {name}, or segue study serve {name}"
    log.info("%s", "This was a dry run: nothing was stored." if dry_run else onward)


@study.command()
def show(context: typer.Context, name: Name) -> None:
    """Print the frozen study file, to preregister.

    Example: segue study show pilot > preregistration.toml
    """
    from jobs.studies.study_file import preregistration
    from warehouse.studies.store import find_study

    print_text(preregistration(find_study(invocation(context).database, name)))


@study.command("list")
def list_(context: typer.Context, as_json: AsJson = False, as_csv: AsCsv = False) -> None:
    """The studies, and how many have taken part."""
    from jobs.studies.attendance import list_studies

    printer(as_json, as_csv)(*list_studies(invocation(context).database))


@study.command()
def serve(
    context: typer.Context,
    name: Name,
    host: Annotated[str, typer.Option(metavar="ADDRESS", help="Where to listen.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(metavar="N", min=0, max=65535, help="0 for any.")] = 8000,
    https: Annotated[bool, typer.Option("--https", help="A proxy with HTTPS is in front.")] = False,
) -> None:
    """Serve the participants' pages, until stopped.

    Example: segue study serve pilot --port 8000
    """
    from jobs.studies.site.serve import serve as serve_pages

    serve_pages(invocation(context).database, name, host, port, https=https)


@study.command()
def simulate(
    context: typer.Context,
    name: Name,
    participants: Annotated[
        int, typer.Option(metavar="N", min=1, max=10_000, help="How many to add.")
    ] = 50,
    prefer: Annotated[
        str | None,
        typer.Option(metavar="MODEL", help="Plant a preference for this model or variant."),
    ] = None,
    effect: Annotated[
        float, typer.Option(metavar="POINTS", min=-10, max=10, help="How strong it is.")
    ] = 0.5,
    seed: Annotated[int, typer.Option(metavar="N", min=0, help="Decides their answers.")] = 0,
) -> None:
    """Pilot a study with simulated participants. They are never pooled with real ones.

    Example: segue study simulate pilot --participants 50
    """
    from jobs.studies.simulate import simulate as add

    add(invocation(context).database, name, participants, seed=seed, prefer=prefer, effect=effect)
    log.info("Added %d simulated participants. Next: segue study analyse %s", participants, name)


@study.command()
def analyse(
    context: typer.Context,
    name: Name,
    figures: Annotated[
        Path | None, typer.Option(metavar="FOLDER", help="For the figures. Else NAME-figures.")
    ] = None,
    as_json: AsJson = False,
    as_csv: AsCsv = False,
) -> None:
    """Write study_results, and draw the paper's figures.

    Example: segue study analyse pilot
    """
    from jobs.report.study_figures import save_figures
    from jobs.studies.analysis.analyse import analyse as analyse_study
    from jobs.studies.analysis.analyse import digest
    from warehouse.studies.store import find_study

    show_rows, database = printer(as_json, as_csv), invocation(context).database
    results = analyse_study(database, name)
    show_rows(*results if as_json or as_csv else digest(results))
    for path in save_figures(database, find_study(database, name), results.values, figures):
        log.info("Wrote %s.", path)
    log.info("The view study_results has all statistics, also by rank and number of cues.")


@study.command()
def export(
    context: typer.Context,
    name: Name,
    part: Annotated[
        Literal["responses", "pages", "trials", "preferences"],
        typer.Argument(help="Pages have times, clicks, and the answers to questions."),
    ] = "responses",
    as_json: AsJson = False,
    as_csv: AsCsv = False,
) -> None:
    """Print tidy CSV, under pseudonyms.

    Example: segue study export pilot > responses.csv
    """
    from jobs.studies.exports import export as rows_of
    from warehouse.studies.store import find_study

    show_rows, database = printer(as_json, as_csv or not as_json), invocation(context).database
    show_rows(*rows_of(database, find_study(database, name), part))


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
) -> None:
    """Print the payment CSV, under the platform's ids.

    Example: segue study bonuses pilot > payments.csv
    """
    from jobs.studies.exports import bonuses as rows_of
    from jobs.studies.exports import prolific_lines
    from warehouse.studies.store import find_study

    show_rows, database = printer(as_json, as_csv or not as_json), invocation(context).database
    if prolific and (as_json or as_csv):
        raise BadInputError("Choose one of --prolific, --json and --csv.")
    payments = rows_of(database, find_study(database, name), across_trials=across_trials)
    if prolific:
        print_text("".join(f"{line}\n" for line in prolific_lines(payments)))
    else:
        show_rows(*payments)


@study.command()
def forget(
    context: typer.Context,
    name: Name,
    participant: Annotated[str | None, typer.Argument(help="Their id or pseudonym.")] = None,
    simulated: Annotated[
        bool, typer.Option("--simulated", help="All the simulated ones instead.")
    ] = False,
) -> None:
    """Delete a participant's data, and the analysis that they are in.

    Example: segue study forget pilot 5f3c9a
    """
    from jobs.report.study_figures import existing_figures
    from warehouse.studies.participants import forget as delete_participants
    from warehouse.studies.store import find_study

    if simulated == (participant is not None):
        raise BadInputError("Name one participant, or give --simulated.")
    database = invocation(context).database
    count = delete_participants(database, found := find_study(database, name), participant)
    log.info("Erased %s, and the analysis of %s.", counted(count, "participant"), name)
    _name_stale_files(existing_figures(database, found))


@study.command()
def unlock(
    context: typer.Context,
    name: Name,
    participant: Annotated[str, typer.Argument(help="Their id or pseudonym.")],
) -> None:
    """Let a participant who lost their cookie go on in another browser."""
    from warehouse.studies.participants import unlock as free
    from warehouse.studies.store import find_study

    database = invocation(context).database
    free(database, find_study(database, name), participant)
    log.info("The next browser to open their link goes on where they stopped.")


@study.command()
def delete(
    context: typer.Context,
    name: Name,
    force: Annotated[bool, typer.Option("--force", help="Even with real participants.")] = False,
) -> None:
    """Delete a study with all of its data."""
    from jobs.report.study_figures import existing_figures
    from warehouse.studies.store import delete_study, find_study

    database = invocation(context).database
    figures = existing_figures(database, found := find_study(database, name))
    delete_study(database, found, force=force)
    log.info("Deleted %s.", name)
    _name_stale_files(figures)


def _name_stale_files(figures: list[Path]) -> None:
    for path in figures:
        log.warning("%s was drawn before this and is stale. Delete or redraw it.", path)
    log.info("Exports, payment files, report pages and backups that you made still hold the data.")
