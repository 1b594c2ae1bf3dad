"""Store A/B tests, and assign units (playlists or listeners) to their arms."""

from bisect import bisect
from collections.abc import Collection, Sequence
from datetime import UTC, datetime
from hashlib import blake2b
from itertools import accumulate
from typing import NamedTuple

from sqlalchemy import Connection, Select, delete, exists, func, select, update

from warehouse.db.database import SqlDatabase, add_row, add_rows
from warehouse.db.locks import publish_lock
from warehouse.db.query import Rows
from warehouse.errors import BadInputError, NotFoundError
from warehouse.schema.experiments import (
    arms,
    assignments,
    buckets,
    experiments,
    interruptions,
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


def _read(connection: Connection, name: str) -> Experiment:
    if not (row := connection.execute(select(experiments).filter_by(name=name)).first()):
        raise NotFoundError(f"There is no experiment {name!r}. See {call('experiments.list')}.")
    query = select(arms.c.arm, arms.c.model, arms.c.weight).filter_by(experiment_id=row.id)
    split = [*map(Arm._make, connection.execute(query.order_by(arms.c.id)))]
    return Experiment._make([*row, split])._replace(unit=Unit(row.unit))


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
