"""Run one attempt at a scheduled slot (imports, job, exports, report) in a child process."""

import logging
import multiprocessing
import os
from collections.abc import Callable
from contextlib import suppress
from datetime import timedelta
from multiprocessing.connection import Connection
from threading import Timer

from jobs.settings import Settings
from jobs.settings.schedules import ImportStep
from jobs.settings.times import describe_duration
from warehouse.db.database import SqlDatabase
from warehouse.db.location import source_url
from warehouse.db.locks import try_lock
from warehouse.db.migrations import require_schema
from warehouse.errors import (
    LockHeldError,
    ModelsFailedError,
    RunRejectedError,
    SegueError,
    explain,
    is_expected,
)
from warehouse.operations import slots
from warehouse.operations.slots import Slot
from warehouse.results.publishing import published_models
from warehouse.results.runs import is_night_running
from warehouse.text import counted

log = logging.getLogger(__name__)

_SECONDS_TO_STOP = 20
_MAX_REPLY = 2000  # This fits a pipe's buffer, so the child can exit before its reply is read.
_Job = Callable[[SqlDatabase, Settings, Slot], None]


def scheduled_database(url: str, settings: Settings) -> SqlDatabase:
    """Open the schedules' database, and raise if a report would overwrite one of their inputs."""
    database = SqlDatabase(url, config=settings.files)
    for step in (step for schedule in settings.schedules.values() for step in schedule.imports):
        files = filter(None, [*step.paths, step.query])
        database.protected = database.protected.including("the input of an import", files)
        if step.query and (source := source_url(step.url)):
            database.protected |= SqlDatabase(source).protected
    for report in filter(None, (schedule.report for schedule in settings.schedules.values())):
        database.protected.check(report)
    return database


def attempt_in_process(
    url: str, settings: Settings, prepare: Callable[[], object], slot: Slot
) -> str | None:
    """Run the slot in a child process, and return the reason if it needs another attempt.

    The child calls `prepare` first, to set up its logging.
    """
    return _in_process(_attempt, url, settings, prepare, slot)


def report_in_process(
    url: str, settings: Settings, prepare: Callable[[], object], slot: Slot
) -> None:
    """Write the schedule's report, if it has one, after an attempt that did not get that far."""
    if settings.schedules[slot.schedule].report and (
        error := _in_process(_write_report, url, settings, prepare, slot)
    ):
        log.error("The report was not written. %s", error)


def _in_process(
    job: _Job, url: str, settings: Settings, prepare: Callable[[], object], slot: Slot
) -> str | None:
    limit = settings.schedules[slot.schedule].time_limit
    context = multiprocessing.get_context("spawn")
    replies, reply_to = context.Pipe(duplex=False)
    process = context.Process(target=_work, args=(job, url, settings, prepare, slot, reply_to))
    with replies, reply_to:
        process.start()
        try:
            process.join(limit.total_seconds())
            if process.is_alive():
                return f"It was stopped at its time limit of {describe_duration(limit)}."
        finally:
            process.terminate()
            process.join(_SECONDS_TO_STOP)
            process.kill()
            process.join()
        if not replies.poll():
            return f"Its process died with exit code {process.exitcode}."
        return str(replies.recv()) or None


def _work(
    job: _Job,
    url: str,
    settings: Settings,
    prepare: Callable[[], object],
    slot: Slot,
    reply_to: Connection,
) -> None:
    prepare()
    _limit_own_time(settings.schedules[slot.schedule].time_limit)
    try:
        require_schema(database := scheduled_database(url, settings))
        job(database, settings, slot)
    except (Exception, KeyboardInterrupt) as error:
        if not is_expected(error):
            log.exception("The attempt crashed.")
        reply = explain(error)
    else:
        reply = ""
    with suppress(BrokenPipeError):  # The scheduler may be gone.
        reply_to.send(reply[:_MAX_REPLY])


def _limit_own_time(limit: timedelta) -> None:
    """Exit soon after the time limit, in case the scheduler was killed and cannot enforce it."""
    timer = Timer(limit.total_seconds() + 2 * _SECONDS_TO_STOP, os._exit, [1])
    timer.daemon = True
    timer.start()


def _attempt(database: SqlDatabase, settings: Settings, slot: Slot) -> None:
    """Run the imports and the night or the refresh, then write the shelves and the report.

    The outcome is stored here, so that it is recorded even if the scheduler has died.
    """
    schedule = settings.schedules[slot.schedule]
    with try_lock(database, slots.ATTEMPT_LOCK) as taken:
        if not (taken and slots.is_current(database, slot)):
            raise LockHeldError("Another attempt at this slot is under way.")
        for step in schedule.imports:
            _import(database, step)
        (_run_refresh if schedule.job == "refresh" else _run_night)(database, settings, slot)
        _write_shelves(database, settings, slot)
        _write_report(database, settings, slot)


def _run_refresh(database: SqlDatabase, settings: Settings, slot: Slot) -> None:
    """Refresh, or skip the slot quietly before the first night or while another job is at work."""
    from jobs.serving.refresh import refresh

    refreshed = None
    if published_models(database) and not is_night_running(database):
        with suppress(LockHeldError):
            refreshed = refresh(database, settings)
    if refreshed is None:
        slots.skip_refresh(database, slot)
        return
    for done in refreshed:
        log.info("%s: %s refreshed for %ss", done.model, counted(done.lists, "list"), done.unit)
    slots.finish_refresh(database, slot)


def _run_night(database: SqlDatabase, settings: Settings, slot: Slot) -> None:
    from jobs.night.run import run_night  # Importing it here keeps the scheduler process small.

    try:
        run_night(
            database,
            settings.with_usual_models(settings.schedules[slot.schedule].models),
            started=lambda run_id: slots.record(database, slot, run_id=run_id),
        )
    except (RunRejectedError, ModelsFailedError) as error:
        log.error("%s", error)
    slots.settle(database)


def _write_shelves(database: SqlDatabase, settings: Settings, slot: Slot) -> None:
    """Export the shelves that are served now. As with the report, a failure is only recorded."""
    if not ((steps := settings.schedules[slot.schedule].exports) and published_models(database)):
        return
    from warehouse.exporters import export_lists
    from warehouse.exporters.selection import Selection

    for step in steps:
        which = Selection(listener=step.listener, source=step.source, shelves=True)
        try:
            export_lists(database, step.folder, step.format, which)
        except (SegueError, OSError) as error:
            log.error("The export of shelves failed. %s", error)
            slots.add_error(database, slot, f"The export of shelves failed. {error}")
        else:
            log.info("The shelves in %s are current.", step.folder)


def _write_report(database: SqlDatabase, settings: Settings, slot: Slot) -> None:
    """Write any report. A failure is recorded but not retried, as the night is unaffected."""
    if not (path := settings.schedules[slot.schedule].report):
        return
    from jobs.report.page import write_page

    try:
        write_page(database, path, settings)
    except (SegueError, OSError) as error:
        log.error("The report was not written. %s", error)
        slots.add_error(database, slot, f"The report was not written. {error}")
    else:
        log.info("Wrote %s.", path)


def _import(database: SqlDatabase, step: ImportStep) -> None:
    from warehouse.importers import Count, ImportOptions, import_data

    options = ImportOptions(**step.options)
    summary = import_data(database, step.kind, step.paths, options, step.url, step.query)
    for what, *counts in summary.counts:
        named = zip(counts, Count._fields[1:], strict=True)
        log.info("Imported %s: %s", what, ", ".join(f"{n:,} {name}" for n, name in named))
    for note in summary.notes:
        log.info("%s", note)
