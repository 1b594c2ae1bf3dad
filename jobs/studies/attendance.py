"""Count a study's participants who have finished, are in progress or have dropped out."""

from collections import Counter
from datetime import UTC, datetime, timedelta

from sqlalchemy import Connection

from jobs.studies.study_file import frozen_design
from warehouse.db.database import SqlDatabase
from warehouse.db.query import Rows
from warehouse.studies.participants import DROPPED_OUT, IN_PROGRESS, Attendance, count_attendance
from warehouse.studies.store import Study, all_studies


def attendance(connection: Connection, study: Study, idle_minutes: float) -> list[Attendance]:
    """Count participants by state. Anyone unfinished and idle too long has dropped out."""
    return count_attendance(connection, study.id, idle_since(idle_minutes))


def idle_since(idle_minutes: float) -> datetime:
    """Return the time after which an unfinished participant must have acted to keep their place."""
    return datetime.now(UTC) - timedelta(minutes=idle_minutes)


def idle_minutes_of(study: Study) -> float:
    """Return the study's idle limit. It is 0 for an imported study, where nobody is in progress."""
    return frozen_design(study).idle_minutes if study.design else 0


def list_studies(database: SqlDatabase) -> Rows:
    """Return a row of participant counts for each study.

    `excluded` counts those who finished or were screened out, and are left out of the analysis.
    """
    counts = ["participants", "finished", "excluded", "simulated", IN_PROGRESS, DROPPED_OUT]
    rows = []
    with database.read() as connection:
        for study in all_studies(connection):
            found: Counter[str] = Counter()
            for group in attendance(connection, study, idle_minutes_of(study)):
                if group.simulated:
                    found["simulated"] += group.people
                    continue
                found["participants"] += group.people
                found[group.state] += group.people
                found["excluded"] += group.people * group.is_excluded
            rows.append((study.name, study.task, study.created_at, *(found[n] for n in counts)))
    return Rows(["study", "task", "created_at", *counts], rows)
