"""`segue schedule`, `status`, `rollback`, `publish` and `block`."""

import logging
from functools import partial
from typing import Annotated

import typer

from segue.api.table import Table
from segue.cli.invocation import Source, database, invocation
from segue.cli.output import AsCsv, AsJson, AsLatex, AsMarkdown, Printer
from segue.cli.process import prepare_process
from warehouse.errors import BadInputError, SegueError

app = typer.Typer()
log = logging.getLogger(__name__)


@app.command()
def schedule(context: typer.Context) -> None:
    """Run nights on a schedule, until stopped.

    Example: segue schedule

    The default is every day at 03:00 UTC. For another time, write this in segue.toml:

    \b
    [schedules.nightly]
    cron = "30 2 * * *"
    timezone = "Europe/Berlin"
    report = "report.html"
    """
    prepare = partial(prepare_process, invocation(context).log_format, timestamps=True)
    prepare()
    try:
        database(context).schedule(initializer=prepare)
    except KeyboardInterrupt:
        log.info("Stopped.")


@app.command()
def status(
    context: typer.Context,
    max_age: Annotated[
        str | None,
        typer.Option(metavar="DURATION", help="Exit 1 if the served lists are older than this."),
    ] = None,
    check: Annotated[
        bool,
        typer.Option(
            "--check",
            help="Exit 1, with the reason, if no night has finished, if the last one failed, was "
            "rejected, lost a model or hangs, if a scheduled one was missed or failed, or if an "
            "arm of an A/B test has no lists or old ones.",
        ),
    ] = False,
    prometheus: Annotated[
        bool, typer.Option("--prometheus", help="Print metrics in Prometheus' text format.")
    ] = False,
    as_json: AsJson = False,
    as_csv: AsCsv = False,
    as_markdown: AsMarkdown = False,
    as_latex: AsLatex = False,
) -> None:
    """Show what is published, what is due, and the last error.

    Example: segue status --check --max-age 26h
    """
    show = Printer(as_json, as_csv, as_markdown, as_latex)
    if prometheus and show.flag:
        raise BadInputError(f"Choose one of --prometheus and {show.flag}.")
    found = database(context).status(max_age=max_age)
    if prometheus:
        print(found.to_prometheus(), end="")
    else:
        rows = [*found.facts, *(found.problems if check else ())]
        table = Table(found.facts.columns, ([*row.values()] for row in rows))
        show(table if show.for_programs else table.select(*table.columns[:-1]))
    if problems := found.problems if check else found.problems.where(name="stale"):
        raise SegueError("\n".join(problems["detail"]))


@app.command()
def rollback(context: typer.Context) -> None:
    """Go back to the lists from before the last published run.

    Blocks stay in force.

    Example: segue rollback
    """
    log.info("Readers now see the lists as of run %d.", database(context).rollback())


@app.command()
def publish(
    context: typer.Context, run: Annotated[int, typer.Argument(help="The run's id.")]
) -> None:
    """Publish a rejected, rolled-back or earlier run.

    Example: segue publish 12
    """
    database(context).publish(run)
    log.info("Readers now see the lists as of run %d.", run)


@app.command()
def block(
    context: typer.Context,
    song: Annotated[
        list[str] | None,
        typer.Option(
            metavar="KEY", help='Block this song: its key, or "Artist - Title". May be repeated.'
        ),
    ] = None,
    artist: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME", help="Block all songs that credit this artist. May be repeated."
        ),
    ] = None,
    playlist: Annotated[
        str | None, typer.Option(metavar="KEY", help="Block them in this playlist only.")
    ] = None,
    listener: Annotated[
        str | None, typer.Option(metavar="KEY", help="Block them for this listener only.")
    ] = None,
    source: Source = None,
    until: Annotated[
        str | None,
        typer.Option(
            metavar="WHEN", help="End the block after a duration, or at an ISO time (UTC)."
        ),
    ] = None,
    reason: Annotated[
        str | None, typer.Option(metavar="TEXT", help="A note for the record.")
    ] = None,
    versions: Annotated[
        bool,
        typer.Option("--versions", help="Also block the songs' remasters, remixes and live takes."),
    ] = False,
    remove: Annotated[
        int | None,
        typer.Option(metavar="ID", min=1, max=2**31 - 1, help="Lift the block with this id."),
    ] = None,
    as_json: AsJson = False,
    as_csv: AsCsv = False,
    as_markdown: AsMarkdown = False,
    as_latex: AsLatex = False,
) -> None:
    """Keep a song or an artist out of the lists, at once.

    Afterwards, or without options, it lists the blocks that are in force.

    Example: segue block --artist "Amber Kite" --until 30d --reason licence
    """
    show, db = Printer(as_json, as_csv, as_markdown, as_latex), database(context)
    if remove is None and (song or artist):
        where = {"playlist": playlist, "listener": listener, "source": source}
        db.block(song, artists=artist, **where, until=until, reason=reason, versions=versions)
    elif song or artist or playlist or listener or until or reason or versions:
        raise BadInputError("Give --song or --artist to add a block, or only --remove to lift one.")
    elif remove is not None:
        db.unblock(remove)
    show(db.blocks())
