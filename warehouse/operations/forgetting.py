"""Erase a person's playlists, ratings or plays, and all derived rows that refer to them."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Literal, NamedTuple

from sqlalchemy import (
    ColumnElement,
    Connection,
    Select,
    Table,
    delete,
    exists,
    func,
    select,
    tuple_,
    update,
)

from warehouse.db.database import Database, add_row
from warehouse.errors import AmbiguousError
from warehouse.results.model_cache import drop_copies
from warehouse.results.publishing import hold_pointers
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
    songs,
)
from warehouse.schema.results import listed_songs, listener_lists, lists, runs, unit_scores
from warehouse.schema.scheduling import slots
from warehouse.schema.serving import blocks, erasures
from warehouse.schema.studies import trials
from warehouse.text import listed

FORGOTTEN = "(forgotten)"
_NEWCOMERS = 0  # This id holds the list for listeners who were added after the night.
_COLUMNS = {"owner": playlists.c.owner, "playlist": playlists.c.key, "listener": listeners.c.key}


@dataclass(frozen=True)
class Subject:
    """Whose data to erase: an owner by name, or a playlist or a listener by key."""

    kind: Literal["owner", "playlist", "listener"]
    name: str
    source: str | None = None

    def __str__(self) -> str:
        return f"{self.kind} {self.name!r}"

    @property
    def table(self) -> Table:
        return listeners if self.kind == "listener" else playlists

    def select(self, *columns: str) -> Select[*tuple[object, ...]]:
        """Select these columns of the subject's playlists, or of the listener."""
        query = select(*self.table.c[columns]).where(_COLUMNS[self.kind] == self.name)
        return query if self.source is None else query.filter_by(source=self.source)


class Erasure(NamedTuple):
    keys: list[str]  # These are the keys of the subject's stored playlists, or the listener's key.
    counts: dict[str, int]  # This counts the affected rows, by a description of what they are.


class _Step(NamedTuple):
    what: str
    table: Table
    condition: ColumnElement[bool]
    new_values: dict[str, object] | None = None  # If this is None, the rows are deleted.


def plan_erasure(database: Database, subject: Subject) -> Erasure:
    """Return what `erase` would remove, without changing anything."""
    with database.read() as connection:
        return _survey(connection, subject)[0]


def erase(database: Database, subject: Subject) -> Erasure:
    """Remove the subject's data in one transaction, and return what was removed.

    The stored models that learned from it go too. Raise if a night is running, because it would
    write new lists from its snapshot of the data.
    """
    with only_night(database), database.erase() as connection:
        hold_pointers(connection)  # A refresh must not publish in between.
        erasure, steps = _survey(connection, subject)
        for _, table, condition, new_values in steps:
            change = delete(table) if new_values is None else update(table).values(new_values)
            connection.execute(change.where(condition))
        if erasure.counts:
            add_row(connection, erasures, erased_at=datetime.now(UTC))
            # Playlists are part of the listeners' models too.
            drop_models(connection, "listener" if subject.kind == "listener" else None)
            connection.execute(delete(listed_songs))  # Reports count the remaining lists instead.
        drop_copies(database)
    return erasure


def owns_playlists(database: Database, subject: Subject) -> bool:
    """Return whether any playlist's owner has the subject's name."""
    with database.read() as connection:
        owned = Subject("owner", subject.name, subject.source).select("id")
        return connection.execute(owned.limit(1)).first() is not None


def _survey(connection: Connection, subject: Subject) -> tuple[Erasure, list[_Step]]:
    found = connection.execute(subject.select("source", "key")).all()
    if len(sources := sorted({str(source) for source, _ in found})) > 1:
        raise AmbiguousError(
            f"The sources {listed(sources)} each have the {subject}, and these may be different "
            "people. Name one with `source=`."
        )
    keys = sorted(str(key) for _, key in found)
    derived = _of_listener(subject) if subject.kind == "listener" else _of_playlists(subject)
    steps = [*derived, *_in_errors(connection, [subject.name, *keys])]
    counts: dict[str, int] = {}
    for what, table, condition, _ in steps:
        if rows := connection.scalar(select(func.count()).select_from(table).where(condition)):
            counts[what] = counts.get(what, 0) + rows
    return Erasure(keys, counts), steps


def _of_playlists(subject: Subject) -> Iterator[_Step]:
    """Yield the steps that erase the subject's playlists.

    They are ordered so that no step removes rows that a later step's condition needs.
    """
    entries = playlist_songs.c
    held = select(entries.song_id).where(_is_erased(subject, entries.playlist_id))
    held_by_others = exists().where(
        entries.song_id == songs.c.id, ~_is_erased(subject, entries.playlist_id)
    )
    yield _file_paths(subject, songs.c.id.in_(held) & ~held_by_others)
    yield _Step("playlist entries", playlist_songs, _is_erased(subject, entries.playlist_id))
    yield _Step("stored lists", lists, _is_erased(subject, lists.c.playlist_id))
    yield _Step("blocks", blocks, _is_erased(subject, blocks.c.playlist_id))
    yield _Step("events", events, _is_erased(subject, events.c.playlist_id))
    yield _assignments(subject, "playlist")
    yield _test_scores(subject, "playlist")
    # A trial keeps its songs, because they do not reveal whose playlist they came from.
    for column in (trials.c.playlist_key, trials.c.other_playlist_key):
        is_gone = column.not_in(select(playlists.c.key)) & (column != FORGOTTEN)
        condition = column.in_(subject.select("key")) | is_gone
        yield _Step("keys in study trials", trials, condition, {column.name: FORGOTTEN})
    if subject.kind == "owner":
        yield from _plays_of_owner(subject)
    yield _Step("playlists", playlists, playlists.c.id.in_(subject.select("id")))


def _plays_of_owner(subject: Subject) -> Iterator[_Step]:
    """An owner is the listener who has their name as a key, in the source of their playlists."""
    person = select(listeners.c.id).where(
        listeners.c.key == subject.name, listeners.c.source.in_(subject.select("source"))
    )
    with_plays = select(plays.c.listener_id).where(plays.c.listener_id.in_(person))
    yield _Step("stored lists", listener_lists, listener_lists.c.listener_id.in_(with_plays))
    yield _Step("plays", plays, plays.c.listener_id.in_(person))


def _of_listener(subject: Subject) -> Iterator[_Step]:
    theirs = _is_erased(subject, ratings.c.listener_id)
    their_plays = plays.c.listener_id.in_(subject.select("id").correlate(None))
    rated = songs.c.id.in_(select(ratings.c.song_id).where(theirs))
    played = songs.c.id.in_(select(plays.c.song_id).where(their_plays))
    used_by_others = (
        exists().where(ratings.c.song_id == songs.c.id, ~theirs)
        | exists().where(plays.c.song_id == songs.c.id, ~their_plays)
        | exists().where(playlist_songs.c.song_id == songs.c.id)
    )
    yield _file_paths(subject, (rated | played) & ~used_by_others)
    yield _Step("ratings", ratings, theirs)
    yield _Step("plays", plays, _is_erased(subject, plays.c.listener_id))
    holder = listener_lists.c.listener_id
    yield _Step(
        "stored lists", listener_lists, _is_erased(subject, holder) & (holder != _NEWCOMERS)
    )
    yield _Step("events", events, _is_erased(subject, events.c.listener_id))
    yield _assignments(subject, "listener")
    yield _test_scores(subject, "listener")
    yield _Step("listeners", listeners, listeners.c.id.in_(subject.select("id")))


def _is_erased(subject: Subject, holder: ColumnElement[int]) -> ColumnElement[bool]:
    """Build the condition that a row's playlist or listener is the subject's or was deleted.

    Orphaned rows no longer show whose they were. They may be the subject's, and nobody can read
    them, so they are erased too.
    """
    table = subject.table.alias()
    is_deleted = holder.is_not(None) & ~exists().where(table.c.id == holder).correlate_except(table)
    return holder.in_(subject.select("id").correlate(None)) | is_deleted


def _test_scores(subject: Subject, unit: str) -> _Step:
    scores, table = unit_scores[unit], subject.table
    source, key = scores.c[f"{unit}_source"], scores.c[f"{unit}_key"]
    is_there = exists().where(table.c.source == source, table.c.key == key)
    is_theirs = tuple_(source, key).in_(subject.select("source", "key"))
    return _Step("test scores", scores, is_theirs | ~is_there)


def _assignments(subject: Subject, unit: str) -> _Step:
    of_unit = assignments.c.experiment_id.in_(select(experiments.c.id).filter_by(unit=unit))
    return _Step(
        "experiment assignments", assignments, of_unit & _is_erased(subject, assignments.c.unit_id)
    )


def _file_paths(subject: Subject, is_only_theirs: ColumnElement[bool]) -> _Step:
    """Build the step that clears file paths that only the subject uses or that name their home.

    A shared song's location comes from someone's own files, and often contains their name.
    """
    path, is_theirs = songs.c.location, is_only_theirs
    for folder in ("/home/{}/", "/Users/{}/", "\\Users\\{}\\"):
        is_theirs |= path.icontains(folder.format(subject.name), autoescape=True)
    condition = (songs.c.source == SHARED_SOURCE) & path.is_not(None) & is_theirs
    return _Step("file paths of songs", songs, condition, {"location": None})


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
