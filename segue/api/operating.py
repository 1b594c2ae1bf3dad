"""Look after a database: its schema, its schedule, what is published, and erasure."""

import logging
from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from functools import partial
from typing import Literal

from segue.api.base import ApiBase, Key, as_key, as_max_age
from segue.api.results import Status
from segue.api.table import Table
from warehouse.errors import BadInputError
from warehouse.text import listed
from warehouse.wording import option

log = logging.getLogger(__name__)


def _nothing() -> None:
    """The default initializer. It has a name because a new process must be able to import it."""


class Operating(ApiBase):
    def upgrade(self) -> None:
        """Create the schema, or bring it up to this version of Segue. Make a backup first."""
        from warehouse.db import migrations

        before = migrations.current_revision(self._unchecked) or "none"
        migrations.upgrade(self._unchecked)
        change = "it was up to date" if before == migrations.HEAD else f"before: {before}"
        log.info("The database %s has schema %s (%s).", self._unchecked, migrations.HEAD, change)

    def status(self, *, max_age: str | timedelta | None = None) -> Status:
        """Say what is published, what is due, and whether anything needs attention.

        Args:
            max_age: Count it as a problem if the served lists are older than this, as in "26h".
        """
        from jobs.report.status import as_rows, check_health, gather_facts
        from warehouse.operations.status import Fact

        limit = as_max_age(max_age)
        facts = gather_facts(self._storage, self._settings, datetime.now(UTC))
        health = check_health(self._storage, facts, now := datetime.now(UTC), limit)
        problems = [Fact("problem", kind, None, now, reason) for kind, reason in health.problems]

        def to_prometheus() -> str:
            from jobs.report.prometheus import as_prometheus

            return as_prometheus(facts, health)

        return Status(Table(*as_rows(facts, now)), Table(*as_rows(problems, now)), to_prometheus)

    def rollback(self) -> int:
        """Go back to the lists from before the last published run, and return their run's id."""
        from warehouse.results.publishing import roll_back

        run_id = roll_back(self._storage)
        self._warn_of_arms()
        return run_id

    def publish(self, run_id: int) -> None:
        """Publish a run that was rejected, rolled back or replaced, if its lists are still kept."""
        from warehouse.results.publishing import publish_stored

        publish_stored(self._storage, int(run_id))
        self._warn_of_arms()

    def schedule(self, *, initializer: Callable[[], object] = _nothing) -> None:
        """Run the settings' schedules until interrupted.

        Each night runs in a new process, so a script must call this under
        `if __name__ == "__main__":`.

        Args:
            initializer: A function that each such process calls first, to set up its logging.
        """
        from jobs.schedule.attempt import (
            attempt_in_process,
            report_in_process,
            scheduled_database,
        )
        from jobs.schedule.scheduler import Scheduler
        from warehouse.db.migrations import create_schema, require_schema

        storage, schedules = scheduled_database(self._url, self._settings), self._settings.schedules
        brings_data = any(each.imports for each in schedules.values())
        (create_schema if brings_data else require_schema)(storage)
        given = self._url, self._settings, initializer
        attempt, report = partial(attempt_in_process, *given), partial(report_in_process, *given)
        Scheduler(storage, schedules, attempt, after_failure=report).serve()

    def forget(
        self,
        *,
        owner: str | None = None,
        listener: Key | None = None,
        playlist: Key | None = None,
        source: str | None = None,
        leftovers: bool = False,
        dry_run: bool = False,
    ) -> Table:
        """Erase a person's data for good, without asking, and return how many rows went.

        Their lists, scores, assignments and events go too, in every run that is kept. If nobody has
        the name, it raises `NotFoundError` and changes nothing.

        Args:
            owner: Erase this person: the playlists with this owner, and the listener with this key,
                with their ratings and plays.
            listener: The same as `owner`.
            playlist: Erase the playlist with this key.
            source: The source to look in, if several have that key or name.
            leftovers: Erase what deletions by SQL or by a sync left behind. It needs no name, and
                accepts one that nobody has any more.
            dry_run: Count what would go, but erase nothing.
        """
        from warehouse.operations.forgetting import Subject, erase, plan_erasure

        named: dict[Literal["owner", "listener", "playlist"], str | None] = {
            "owner": as_key(owner),
            "listener": as_key(listener),
            "playlist": as_key(playlist),
        }
        subjects = [Subject(kind, key, source) for kind, key in named.items() if key is not None]
        if len(subjects) > 1 or not (subjects or leftovers):
            raise BadInputError(
                f"Give one of {option('owner')}, {option('listener')} and {option('playlist')}, "
                f"or {option('leftovers', True)}."
            )
        if source is not None and not subjects:
            raise BadInputError(
                f"Leftovers belong to no source, so {option('source')} needs a name too."
            )
        [subject] = subjects or [Subject()]
        act = plan_erasure if dry_run else erase
        is_found, keys, others, counts = act(self._storage, subject, must_exist=not leftovers)
        if others:
            log.warning(
                "The %s is also in %s, which this leaves alone. If that is the same person, "
                f"erase them there too with {option('source')}.",
                subject,
                listed(others),
            )
        notes = []
        if keys and subject.is_person:
            notes.append(f"The playlists of the {subject} are {listed(keys)}.")
        if not counts:
            notes.append("No rows are left over from earlier deletions.")
        elif not dry_run:
            erased = f"the {subject}" if is_found else "what earlier deletions left behind"
            notes.append(
                f"Erased {erased}, and the stored models that learned from it. The next refresh "
                "or night fits them again. Backups, exports and the sources of imports are not "
                "changed."
            )
        return Table(["what", "rows"], counts.items(), notes)

    def _warn_of_arms(self) -> None:
        from warehouse.operations.health import problems_of_arms

        with self._storage.read() as connection:
            for problem in problems_of_arms(connection):
                log.warning("%s", problem.reason)
