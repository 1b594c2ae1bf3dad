"""Store A/B tests, assign units (playlists or listeners) to arms, and total their events."""

from bisect import bisect
from collections.abc import Collection, Iterable, Mapping, Sequence
from datetime import UTC, datetime
from hashlib import blake2b
from itertools import accumulate
from math import ceil, floor
from typing import Any, NamedTuple

from sqlalchemy import Connection, Select, delete, exists, func, select, update

from warehouse.analyses import AnalysisRecord, read_record, record_analysis
from warehouse.data.plays import as_seconds
from warehouse.db.database import SqlDatabase, add_row, add_rows
from warehouse.db.locks import publish_lock
from warehouse.db.query import Rows
from warehouse.errors import BadInputError, NotFoundError
from warehouse.schema.experiments import (
    arms,
    assignments,
    buckets,
    experiment_analyses,
    experiments,
    interruptions,
    lifts,
)
from warehouse.schema.results import fits, published
from warehouse.units import Unit
from warehouse.wording import call, option

BUCKETS = 1000


class Arm(NamedTuple):
    arm: str
    model: str
    weight: float


class Experiment(NamedTuple):
    id: int
    name: str
    unit: Unit
    salt: str
    share: float
    metric: str
    started_at: datetime
    stopped_at: datetime | None
    arms: list[Arm]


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


def add_experiment(
    database: SqlDatabase, name: str, unit: Unit, split: Sequence[Arm], share: float, **columns: str
) -> Experiment:
    """Start an experiment and assign its units. The served views follow it once it commits."""
    with publish_lock(database) as connection:
        if connection.scalar(select(experiments.c.id).filter_by(name=name)):
            raise BadInputError(f"There is an experiment {name!r} already. Choose another name.")
        _require_lists(connection, unit, [arm.model for arm in split])
        taken = set(connection.scalars(select(buckets.c.bucket).filter_by(unit=unit)))
        free, wanted = sorted(set(range(BUCKETS)) - taken), round(share * BUCKETS)
        if wanted > len(free):
            raise BadInputError(
                f"Running experiments leave {len(free) / BUCKETS:.1%} of the {unit}s free. Give a "
                f"{option('share')} within that, or stop one of those in "
                f"{call('experiments.list')}."
            )
        # Round down, because applications often log their events in whole seconds.
        now = datetime.now(UTC).replace(microsecond=0)
        id_ = add_row(
            connection, experiments, name=name, unit=unit, share=share, started_at=now, **columns
        )
        add_rows(connection, arms, map(Arm._asdict, split), experiment_id=id_)
        held = ({"bucket": bucket} for bucket in free[:wanted])
        add_rows(connection, buckets, held, unit=unit, experiment_id=id_)
        experiment = _read(connection, name)
        _assign(connection, experiment)
        return experiment


def assign_new_units(database: SqlDatabase) -> list[Experiment]:
    """Assign new units to the arms of the running experiments, and return those experiments."""
    with publish_lock(database) as connection:
        names = connection.scalars(select(experiments.c.name).filter_by(stopped_at=None)).all()
        running = [_read(connection, name) for name in names]
        for experiment in running:
            _assign(connection, experiment)
        return running


def assign_units(connection: Connection, unit: Unit, ids: Collection[int]) -> None:
    """Do `assign_new_units` for some playlists or listeners. The caller holds the publish lock."""
    running = select(experiments.c.name).filter_by(unit=unit, stopped_at=None)
    for name in connection.scalars(running).all():
        _assign(connection, _read(connection, name), ids)


def stop_experiment(database: SqlDatabase, name: str) -> None:
    """Stop an experiment. Its units return to the default model and can join other experiments."""
    with publish_lock(database) as connection:
        id_ = _read(connection, name).id
        running = update(experiments).filter_by(id=id_, stopped_at=None)
        connection.execute(running.values(stopped_at=datetime.now(UTC)))
        connection.execute(delete(buckets).filter_by(experiment_id=id_))


def track_interruptions(connection: Connection) -> None:
    """Record which running arms have just lost their lists, and which have got them back."""
    now, is_open = datetime.now(UTC), interruptions.c.ended_at.is_(None)
    running = select(arms.c.id).join(experiments).where(experiments.c.stopped_at.is_(None))
    for unit in Unit:
        ours, has_lists = running.where(experiments.c.unit == unit), _models_with_lists(unit)
        is_back = interruptions.c.arm_id.in_(ours.where(arms.c.model.in_(has_lists)))
        connection.execute(update(interruptions).where(is_open, is_back).values(ended_at=now))
        is_known = arms.c.id.in_(select(interruptions.c.arm_id).where(is_open))
        lost = connection.scalars(ours.where(arms.c.model.not_in(has_lists), ~is_known)).all()
        add_rows(connection, interruptions, ({"arm_id": id_} for id_ in lost), began_at=now)


def find_experiment(database: SqlDatabase, name: str) -> Experiment:
    with database.read() as connection:
        return _read(connection, name)


def list_arms(database: SqlDatabase, name: str | None = None) -> Rows:
    """Return a row per arm, with its number of units, for one experiment or for all."""
    units = select(func.count()).where(
        assignments.c.experiment_id == arms.c.experiment_id, assignments.c.arm == arms.c.arm
    )
    query = select(
        *(experiments.c.name.label("experiment"), experiments.c.unit, experiments.c.share),
        *(arms.c.arm, arms.c.model, arms.c.weight, units.scalar_subquery().label("units")),
        *(experiments.c.started_at, experiments.c.stopped_at),
    ).join_from(experiments, arms)
    if name is not None:
        query = query.where(experiments.c.name == name)
    with database.read() as connection:
        return Rows.of(connection.execute(query.order_by(arms.c.id)))


def read_activity(database: SqlDatabase, experiment: Experiment) -> Activity:
    """Total each assigned unit's events during the experiment, ignoring duplicates."""
    from warehouse.db.workspace import open_workspace  # A refresh should not wait for DuckDB.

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
    with database.read() as connection:
        experiment = _read(connection, name)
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


def _read(connection: Connection, name: str) -> Experiment:
    if not (row := connection.execute(select(experiments).filter_by(name=name)).first()):
        raise NotFoundError(f"There is no experiment {name!r}. See {call('experiments.list')}.")
    query = select(arms.c.arm, arms.c.model, arms.c.weight).filter_by(experiment_id=row.id)
    split = [*map(Arm._make, connection.execute(query.order_by(arms.c.id)))]
    return Experiment._make([*row, split])._replace(unit=Unit(row.unit))


def _read_interruptions(connection: Connection, experiment: Experiment) -> list[Interruption]:
    query = (
        select(arms.c.arm, arms.c.model, interruptions.c.began_at, interruptions.c.ended_at)
        .join_from(arms, interruptions)
        .where(arms.c.experiment_id == experiment.id)
        .order_by(interruptions.c.began_at, arms.c.id)
    )
    return [*map(Interruption._make, connection.execute(query))]


def _models_with_lists(unit: Unit) -> Select[tuple[str]]:
    return select(published.c.model).join(fits).where(unit.is_fitted)


def _require_lists(connection: Connection, unit: Unit, models: Sequence[str]) -> None:
    if lacking := sorted(set(models) - set(connection.scalars(_models_with_lists(unit)))):
        raise BadInputError(
            f"{' and '.join(lacking)} must have published lists for {unit}s first. "
            f"Run {call('run', models=list(lacking))}."
        )


def _assign(
    connection: Connection, experiment: Experiment, only: Collection[int] | None = None
) -> None:
    """Assign an arm to each unassigned unit in the experiment's buckets.

    A hash that all experiments share gives a unit's bucket. A salted hash gives its arm.
    """
    table, ours = experiment.unit.table, {"experiment_id": experiment.id}
    held = set(connection.scalars(select(buckets.c.bucket).filter_by(**ours)))
    assigned = exists().where(
        assignments.c.experiment_id == experiment.id, assignments.c.unit_id == table.c.id
    )
    query = select(table.c.id, table.c.source, table.c.key).where(~assigned)
    units = connection.execute(query if only is None else query.where(table.c.id.in_(only)))
    bounds = list(accumulate(arm.weight for arm in experiment.arms[:-1]))
    rows = (
        {"unit_id": id_, "arm": experiment.arms[bisect(bounds, place)].arm}
        for id_, source, key in units.all()
        if int(_hash_fraction("", source, key) * BUCKETS) in held
        for place in [_hash_fraction(f"arm {experiment.salt}", source, key)]
    )
    add_rows(connection, assignments, rows, **ours)


def _hash_fraction(salt: str, source: str, key: str) -> float:
    """Hash a unit to a number in [0, 1). Never change this: running experiments depend on it."""
    message = "\0".join([salt, source, key]).encode()
    return int.from_bytes(blake2b(message, digest_size=6).digest()) / 2**48
