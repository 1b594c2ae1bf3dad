"""`segue schedule`, `status`, `rollback`, `publish` and `block`."""

import logging
from datetime import UTC, datetime, timedelta
from functools import partial
from typing import Annotated

import typer

from jobs.config.times import parse_duration
from segue.cli.invocation import invocation
from segue.cli.output import AsCsv, AsJson, printer
from segue.cli.process import prepare_process
from warehouse.errors import BadInputError, SegueError

app = typer.Typer()
log = logging.getLogger(__name__)


def _duration(text: str) -> timedelta:
    try:
        return parse_duration(text)
    except ValueError as error:
        raise typer.BadParameter(str(error)) from None


def _expiry(text: str) -> datetime:
    try:
        return datetime.now(UTC) + parse_duration(text)
    except ValueError:
        pass
    try:
        time = datetime.fromisoformat(text)
    except ValueError:
        raise typer.BadParameter(
            "give a duration such as 7d, or a time such as 2030-01-31"
        ) from None
    if (time := time if time.tzinfo else time.replace(tzinfo=UTC)) <= datetime.now(UTC):
        raise typer.BadParameter("that time has passed")
    return time


@app.command()
def schedule(context: typer.Context) -> None:
    """Run nights on a schedule, until stopped.

    The default is 03:00 UTC. For example, in segue.toml:

    \b
    [schedules.nightly]
    cron = "30 2 * * *"
    timezone = "Europe/Berlin"
    report = "report.html"
    """
    from jobs.schedule import Scheduler
    from jobs.scheduling.attempt import attempt_in_process, scheduled_database
    from warehouse.db.migrations import create_schema, require_schema

    called = invocation(context)
    prepare = partial(prepare_process, called.log_format, timestamps=True)
    prepare()
    database = scheduled_database(called.url, called.config)
    brings_data = any(each.imports for each in called.config.schedules.values())
    (create_schema if brings_data else require_schema)(database)
    attempt = partial(attempt_in_process, called.url, called.config, prepare)
    try:
        Scheduler(database, called.config.schedules, attempt).serve()
    except KeyboardInterrupt:
        log.info("Stopped.")


@app.command()
def status(
    context: typer.Context,
    max_age: Annotated[
        timedelta | None,
        typer.Option(
            parser=_duration, metavar="DURATION", help="Exit 1 if the served lists are older."
        ),
    ] = None,
    check: Annotated[
        bool,
        typer.Option(
            "--check",
            help="Exit 1, with the reason, if no night has finished, if the last one failed, was "
            "rejected or lost a model, or if a scheduled one was missed or failed.",
        ),
    ] = False,
    prometheus: Annotated[
        bool, typer.Option("--prometheus", help="Print metrics in Prometheus' text format.")
    ] = False,
    as_json: AsJson = False,
    as_csv: AsCsv = False,
) -> None:
    """What is published, what is due, and the last error.

    Example: segue status --check --max-age 26h
    """
    from jobs.status import as_rows, check_health, gather_facts
    from warehouse.operations.status import Fact

    show, called = printer(as_json, as_csv), invocation(context)
    if prometheus and (as_json or as_csv):
        raise BadInputError("Choose one of --prometheus, --json and --csv.")
    facts = gather_facts(called.database, called.config, datetime.now(UTC))
    now = datetime.now(UTC)
    health = check_health(called.database, facts, now, max_age)
    problems = [each for each in health.problems if check or each.kind == "stale"]
    if check:
        facts += [Fact("problem", kind, None, now, reason) for kind, reason in problems]
    rows = as_rows(facts, now)
    if prometheus:
        from jobs.report.prometheus import as_prometheus

        print(as_prometheus(facts, health), end="")
    else:
        show(*rows if as_json or as_csv else rows.only(rows.columns[:-1]))
    if problems:
        raise SegueError("\n".join(problem.reason for problem in problems))


@app.command()
def rollback(context: typer.Context) -> None:
    """Go back to the lists from before the last published run. Blocks stay in force."""
    from warehouse.results.publishing import roll_back

    log.info("Readers now see the lists as of run %d.", roll_back(invocation(context).database))


@app.command()
def publish(
    context: typer.Context, run: Annotated[int, typer.Argument(help="The run's id.")]
) -> None:
    """Publish a rejected, rolled-back or earlier run.

    Example: segue publish 12
    """
    from warehouse.results.publishing import publish_stored

    publish_stored(invocation(context).database, run)
    log.info("Readers now see the lists as of run %d.", run)


@app.command()
def block(
    context: typer.Context,
    song: Annotated[
        list[str] | None,
        typer.Option(metavar="KEY", help='A song\'s key, or "Artist - Title". May be repeated.'),
    ] = None,
    artist: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="All songs by it. May be repeated.")
    ] = None,
    playlist: Annotated[
        str | None, typer.Option(metavar="KEY", help="In this playlist only.")
    ] = None,
    source: Annotated[
        str | None, typer.Option(metavar="NAME", help="Where a key is in several sources.")
    ] = None,
    until: Annotated[
        datetime | None,
        typer.Option(parser=_expiry, metavar="WHEN", help="A duration, or an ISO time (UTC)."),
    ] = None,
    reason: Annotated[str | None, typer.Option(metavar="TEXT", help="For the record.")] = None,
    remove: Annotated[
        int | None, typer.Option(metavar="ID", min=1, max=2**31 - 1, help="Lift this block.")
    ] = None,
    as_json: AsJson = False,
    as_csv: AsCsv = False,
) -> None:
    """Keep a song or an artist out of the lists, at once. Then list the blocks in force.

    Example: segue block --artist "Amber Kite" --until 30d --reason licence
    """
    from warehouse.results.blocks import add_blocks, list_blocks, remove_block

    show, database = printer(as_json, as_csv), invocation(context).database
    if remove is None and (song or artist):
        add_blocks(
            database,
            songs=song or (),
            artists=artist or (),
            playlist=playlist,
            source=source,
            expires_at=until,
            reason=reason,
        )
    elif song or artist or playlist or until or reason:
        raise BadInputError("Give --song or --artist to add a block, or only --remove to lift one.")
    elif remove is not None:
        remove_block(database, remove)
    show(*list_blocks(database))
