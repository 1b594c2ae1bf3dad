"""Erase a person's playlists, ratings and plays, and all derived rows that refer to them."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Literal, NamedTuple

from sqlalchemy import (
    ColumnElement,
    Connection,
    Select,
    Table,
    and_,
    delete,
    exists,
    false,
    func,
    or_,
    select,
    tuple_,
    update,
)

from warehouse.db.database import SqlDatabase, add_row
from warehouse.db.ids import lock_tables
from warehouse.db.locks import wait_for_lock
from warehouse.errors import AmbiguousError, NotFoundError
from warehouse.results.model_cache import drop_copies
from warehouse.results.runs import only_night
from warehouse.results.stored_models import drop_models
from warehouse.schema.experiments import assignments, events, experiments
from warehouse.schema.inputs import (
    SHARED_SOURCE,
    listeners,
    playlist_songs,
    playlists,
    plays,
    ratings,
    song_locations,
    songs,
)
from warehouse.schema.operations import slots
from warehouse.schema.results import (
    listed_songs,
    published,
    rests,
    runs,
    shelf_lists,
)
from warehouse.schema.serving import blocks, erasures, tokens
from warehouse.schema.studies import trials
from warehouse.text import listed
from warehouse.units import Unit
from warehouse.wording import option

FORGOTTEN = "(forgotten)"
_HOME_FOLDERS = ("/home/{}/", "/Users/{}/", "\\Users\\{}\\", ":Users:{}:")


@dataclass(frozen=True)
class Subject:
    """Whose data to erase: one playlist by its key, a person by name, or nobody.

    "owner" and "listener" mean the same person: the playlists that have the name as their owner,
    and the listener who has it as a key.
    """

    kind: Literal["owner", "listener", "playlist", "nobody"] = "nobody"
    name: str = ""
    source: str | None = None

    def __str__(self) -> str:
        return f"{'person' if self.is_person else self.kind} {self.name!r}"

    @property
    def is_person(self) -> bool:
        return self.kind in ("owner", "listener")

    def select(self, table: Table, *columns: str) -> Select[*tuple[object, ...]]:
        """Select these columns of the subject's rows in `playlists` or in `listeners`."""
        is_theirs: ColumnElement[bool] = false()
        if self.is_person:
            is_theirs = table.c["owner" if table is playlists else "key"] == self.name
        elif self.kind == "playlist" and table is playlists:
            is_theirs = table.c.key == self.name
        return select(*table.c[columns]).where(is_theirs, *self.in_source(table)).correlate(None)

    def in_source(self, table: Table) -> list[ColumnElement[bool]]:
        """Return the condition that a row is in the subject's source, if one was named."""
        return [] if self.source is None else [table.c.source == self.source]


class Erasure(NamedTuple):
    is_found: bool  # Whether the subject has a playlist or is a listener.
    playlist_keys: list[str]
    other_sources: list[str]  # These sources have the same name, and are left alone.
    counts: dict[str, int]  # This counts the affected rows, by a description of what they are.


class _Step(NamedTuple):
    what: str
    table: Table
    condition: ColumnElement[bool]
    new_values: dict[str, object] | None = None  # If this is None, the rows are deleted.


def plan_erasure(database: SqlDatabase, subject: Subject, *, must_exist: bool = True) -> Erasure:
    """Return what `erase` would remove, without changing anything."""
    with database.read() as connection:
        return _survey(connection, subject, must_exist)[0]


def erase(database: SqlDatabase, subject: Subject, *, must_exist: bool = True) -> Erasure:
    """Remove the subject's data in one transaction, and return what was removed.

    What earlier deletions left behind goes too, as do the stored models that learned from any of
    it. A night or a refresh would store new lists and models from its snapshot of the data, so this
    raises if a night is running, and waits for a refresh.
    """
    tables = {step.table for step in (*_of_playlists(subject), *_of_listeners(subject))}
    tables |= {songs, song_locations, slots, runs, published, listed_songs}
    with wait_for_lock(database, "refresh"), only_night(database), database.erase() as connection:
        # The survey cannot see the rows of a transaction that is still open, so wait for those.
        lock_tables(connection, sorted(tables, key=str))
        erasure, steps = _survey(connection, subject, must_exist)
        # Playlists are part of the listeners' models too.
        unit = None if _count(connection, _of_playlists(subject)) else Unit.LISTENER
        for _, table, condition, new_values in steps:
            change = delete(table) if new_values is None else update(table).values(new_values)
            connection.execute(change.where(condition))
        if erasure.counts:
            add_row(connection, erasures, erased_at=datetime.now(UTC))
            drop_models(connection, unit)
            connection.execute(delete(listed_songs))  # Reports count the remaining lists instead.
        drop_copies(database)
    return erasure


def _survey(
    connection: Connection, subject: Subject, must_exist: bool
) -> tuple[Erasure, list[_Step]]:
    """Return what is to be erased, and the steps that do it.

    The steps are ordered so that none removes rows that a later step's condition needs.
    """
    anywhere = Subject(subject.kind, subject.name)
    query = anywhere.select(playlists, "source").union(anywhere.select(listeners, "source"))
    sources = sorted(map(str, connection.scalars(query)))
    others = [source for source in sources if subject.source not in (None, source)]
    if subject.source is None and len(sources) > 1:
        raise AmbiguousError(
            f"The sources {listed(sources)} each have the {subject}, and these may be different "
            f"people. Nothing was changed. Erase one at a time with {option('source')}."
        )
    is_found = sources != others
    if must_exist and not is_found:
        raise NotFoundError(_not_found(subject, others))
    keys = sorted(map(str, connection.scalars(subject.select(playlists, "key"))))
    steps = [
        *_locations(subject),
        *_of_playlists(subject),
        *_of_listeners(subject),
        *_in_errors(connection, [*filter(None, [subject.name]), *keys]),
    ]
    return Erasure(is_found, keys, others, _count(connection, steps)), steps


def _not_found(subject: Subject, other_sources: list[str]) -> str:
    problem = f"There is no {subject}; check the spelling."
    if other_sources:
        problem = (
            f"The {subject} is not in the source {subject.source!r}, "
            f"but in {listed(other_sources)}."
        )
    elif subject.kind == "playlist":
        problem = f"A playlist is erased by its key, not its name. {problem}"
    return (
        f"{problem} Nothing was changed. To erase what an earlier deletion left behind, "
        f"use {option('leftovers', True)}."
    )


def _count(connection: Connection, steps: Iterable[_Step]) -> dict[str, int]:
    counts = Counter[str]()
    for what, table, condition, _ in steps:
        if rows := connection.scalar(select(func.count()).select_from(table).where(condition)):
            counts[what] += rows
    return dict(counts)


def _of_playlists(subject: Subject) -> Iterator[_Step]:
    for what, table in [
        ("playlist entries", playlist_songs),
        ("blocks", blocks),
        ("events", events),
    ]:
        yield _Step(what, table, _is_erased(subject, playlists, table.c.playlist_id))
    yield from _results(subject, Unit.PLAYLIST)
    # A trial keeps its songs, because they do not reveal whose playlist they came from.
    for column in (trials.c.playlist_key, trials.c.other_playlist_key):
        is_gone = column.not_in(select(playlists.c.key)) & (column != FORGOTTEN)
        condition = column.in_(subject.select(playlists, "key")) | is_gone
        yield _Step("keys in study trials", trials, condition, {column.name: FORGOTTEN})
    yield _Step("playlists", playlists, playlists.c.id.in_(subject.select(playlists, "id")))


def _of_listeners(subject: Subject) -> Iterator[_Step]:
    for table in (ratings, plays, events, blocks, tokens):
        yield _Step(table.name, table, _is_erased(subject, listeners, table.c.listener_id))
    yield from _results(subject, Unit.LISTENER)
    yield _Step("listeners", listeners, listeners.c.id.in_(subject.select(listeners, "id")))


def _is_erased(subject: Subject, table: Table, unit_id: ColumnElement[int]) -> ColumnElement[bool]:
    """Build the condition that a row's playlist or listener is the subject's or was deleted.

    Orphaned rows no longer show whose they were. They may be the subject's, and nobody can read
    them, so they are erased too.
    """
    other = table.alias()
    is_deleted = unit_id.is_not(None) & ~exists().where(other.c.id == unit_id).correlate_except(
        other
    )
    return unit_id.in_(subject.select(table, "id")) | is_deleted


def _results(subject: Subject, unit: Unit) -> Iterator[_Step]:
    """Yield the steps that erase what Segue has stored about the subject as this unit."""
    table, scores = unit.table, unit.scores
    yield _Step("stored lists", unit.lists, _is_erased(subject, table, unit.lists.c[f"{unit}_id"]))
    for what, stored in [("stored shelves", shelf_lists), ("resting songs", rests)]:
        is_erased = _is_erased(subject, table, stored.c.unit_id)
        yield _Step(what, stored, (stored.c.unit == unit) & is_erased)
    of_unit = assignments.c.experiment_id.in_(select(experiments.c.id).filter_by(unit=unit))
    is_erased = _is_erased(subject, table, assignments.c.unit_id)
    yield _Step("experiment assignments", assignments, of_unit & is_erased)
    source, key = scores.c[f"{unit}_source"], scores.c[f"{unit}_key"]
    is_there = exists().where(table.c.source == source, table.c.key == key)
    is_theirs = tuple_(source, key).in_(subject.select(table, "source", "key"))
    yield _Step("test scores", scores, is_theirs | ~is_there)


def _locations(subject: Subject) -> Iterator[_Step]:
    """Yield the steps that erase the file paths and links that came from the subject.

    A location goes if nothing of its owner remains or, if it has no owner, nothing of its source.
    It also goes if the subject is the only one in its source to have the song, or if it lies in
    their home folder.
    """
    located = song_locations.c
    sources, owners, theirs, of_others = [], [], [], []
    for unit, name in [(Unit.PLAYLIST, playlists.c.owner), (Unit.LISTENER, listeners.c.key)]:
        table = unit.table
        stays = table.c.id.not_in(subject.select(table, "id"))
        sources.append(located.source.in_(select(table.c.source).where(stays)))
        owners.append(
            exists().where(table.c.source == located.source, name == located.owner, stays)
        )
        for rows in unit.song_tables:
            has_song = exists().where(
                rows.c.song_id == located.song_id,
                rows.c[f"{unit}_id"] == table.c.id,
                table.c.source == located.source,
            )
            theirs.append(has_song.where(~stays))
            of_others.append(has_song.where(stays))
    is_erased = ~or_(*sources) | (located.owner.is_not(None) & ~or_(*owners))
    is_erased |= or_(*theirs) & ~or_(*of_others)
    if subject.is_person:
        is_erased |= and_(_is_in_home(subject, song_locations), *subject.in_source(song_locations))
        is_theirs = (songs.c.source == SHARED_SOURCE) & _is_in_home(subject, songs)
        yield _Step("locations of songs", songs, is_theirs, {"location": None})
    yield _Step("locations of songs", song_locations, is_erased)


def _is_in_home(subject: Subject, table: Table) -> ColumnElement[bool]:
    """Build the condition that a row's location lies in a home folder with the person's name."""
    folders = (folder.format(subject.name) for folder in _HOME_FOLDERS)
    return or_(*(table.c.location.icontains(folder, autoescape=True) for folder in folders))


def _in_errors(connection: Connection, names: list[str]) -> Iterator[_Step]:
    """Yield the steps that remove these names from stored error messages.

    A failed import quotes the offending keys, and a schedule stores that message.
    """
    for table in (slots, runs):
        stored = select(table.c.id, table.c.error).where(table.c.error.is_not(None))
        for row_id, error in connection.execute(stored).all():
            cleaned = error
            for name in names:
                cleaned = cleaned.replace(repr(name), FORGOTTEN)
            if cleaned != error:
                yield _Step(
                    "keys in stored errors", table, table.c.id == row_id, {"error": cleaned}
                )
