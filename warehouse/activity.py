"""Total the events of an A/B test's units, and store the analysis that is made of them."""

from collections.abc import Iterable, Mapping
from datetime import datetime
from math import ceil, floor
from typing import Any, NamedTuple

from sqlalchemy import Connection, delete, select

from warehouse.analyses import AnalysisRecord, read_record, record_analysis
from warehouse.data.plays import as_seconds
from warehouse.db.database import SqlDatabase, add_rows
from warehouse.experiments import Experiment, find_experiment
from warehouse.schema.experiments import (
    arms,
    experiment_analyses,
    interruptions,
    lifts,
)


class Interruption(NamedTuple):
    """A time when an arm did not get its model. No arm's events of that time count."""

    arm: str
    model: str
    began_at: datetime
    ended_at: datetime | None


class Activity(NamedTuple):
    # One array for `arm` and one per metric, with an element per assigned unit.
    units: dict[str, Any]
    # The arrays `shelf`, `arm`, `exposures` and `clicks`, for each shelf that a unit was shown.
    shelves: dict[str, Any]
    # The number of these units' events from before the start or after the stop.
    events_left_out: int
    interruptions: list[Interruption]
    events_interrupted: int
    fingerprint: str  # It changes whenever an event that counts is added or removed.


def read_activity(database: SqlDatabase, experiment: Experiment) -> Activity:
    """Total each assigned unit's events during the experiment, ignoring duplicates."""
    from warehouse.db.workspace import open_workspace  # Only an analysis waits for DuckDB.

    ours, unit = f"experiment_id = {experiment.id}", f"{experiment.unit}_id"
    columns = {
        **dict.fromkeys(["id", unit, "song_id"], "BIGINT"),
        **dict.fromkeys(["event_id", "kind", "shelf", "occurred_at", "recorded_at"], "VARCHAR"),
        "value": "DOUBLE",
    }
    with open_workspace() as workspace:
        with database.read() as connection:
            fingerprint = _fingerprint(connection, experiment)
            gaps = _read_interruptions(connection, experiment)
            workspace.pull(
                connection,
                "assignments",
                {"unit_id": "BIGINT", "arm": "VARCHAR"},
                f"SELECT unit_id, arm FROM assignments JOIN {experiment.unit.table} "
                f"ON id = unit_id WHERE {ours}",
            )
            workspace.pull(
                connection,
                "events",
                {"unit_id" if name == unit else name: type_ for name, type_ in columns.items()},
                f"SELECT {', '.join(columns)} FROM events "
                f"WHERE {unit} IN (SELECT unit_id FROM assignments WHERE {ours})",
            )
        workspace.duck.execute(
            "CREATE TABLE period AS SELECT ?::TIMESTAMPTZ AS start, ?::TIMESTAMPTZ AS stop",
            [str(experiment.started_at), str(experiment.stopped_at or "infinity")],
        )
        workspace.duck.execute(
            "CREATE TABLE interruptions AS "
            "SELECT unnest(?::TIMESTAMPTZ[]) AS began, unnest(?::TIMESTAMPTZ[]) AS ended",
            [
                [str(gap.began_at) for gap in gaps],
                [str(gap.ended_at or "infinity") for gap in gaps],
            ],
        )
        workspace.run("extract/activity")
        left_out = workspace.count("FROM distinct_events WHERE NOT in_period")
        interrupted = workspace.count("FROM distinct_events WHERE in_period AND NOT counts")
        units, shelves = map(workspace.arrays, ["FROM activity", "FROM shelf_activity"])
        return Activity(units, shelves, left_out, gaps, interrupted, fingerprint)


def save_lifts(
    database: SqlDatabase, experiment_id: int, rows: Iterable[Mapping[str, Any]], **record: str
) -> None:
    """Replace the experiment's stored analysis with these rows, each of which names its `arm`.

    `record` has the columns `fingerprint` and `notes` of `experiment_analyses`.
    """
    with database.write() as connection:
        record_analysis(connection, experiment_analyses, experiment_id, **record)
        query = select(arms.c.arm, arms.c.id).filter_by(experiment_id=experiment_id)
        ids = dict(connection.execute(query).all())
        connection.execute(delete(lifts).where(lifts.c.arm_id.in_(ids.values())))
        stored = [dict(row) for row in rows]
        for row in stored:
            row["arm_id"] = ids[row.pop("arm")]
        add_rows(connection, lifts, stored)


def last_analysis(database: SqlDatabase, name: str) -> AnalysisRecord:
    experiment = find_experiment(database, name)
    with database.read() as connection:
        fingerprint = _fingerprint(connection, experiment)
        return read_record(connection, experiment_analyses, experiment.id, fingerprint)


def _fingerprint(connection: Connection, experiment: Experiment) -> str:
    """Return the number of the units' events within the test's period, and the last one's id."""
    seconds = as_seconds(connection, "coalesce(occurred_at, recorded_at)")
    stop = experiment.stopped_at
    counts = connection.exec_driver_sql(f"""
        SELECT count(*), max(id) FROM events
        WHERE {experiment.unit}_id IN (
            SELECT unit_id FROM assignments WHERE experiment_id = {experiment.id}
        ) AND {seconds} >= {floor(experiment.started_at.timestamp())}
          {f"AND {seconds} <= {ceil(stop.timestamp())}" if stop else ""}
    """)
    return str(tuple(counts.one()))


def _read_interruptions(connection: Connection, experiment: Experiment) -> list[Interruption]:
    query = (
        select(arms.c.arm, arms.c.model, interruptions.c.began_at, interruptions.c.ended_at)
        .join_from(arms, interruptions)
        .where(arms.c.experiment_id == experiment.id)
        .order_by(interruptions.c.began_at, arms.c.id)
    )
    return [*map(Interruption._make, connection.execute(query))]
