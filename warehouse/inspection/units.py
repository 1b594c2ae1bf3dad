"""Read a playlist or a listener: what it holds, its lists, and the rules that apply to it."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from sqlalchemy import Connection, text

from warehouse.data.unit_songs import UnitSongs
from warehouse.inspection.blocks import blocks_for, is_covered
from warehouse.inspection.earlier import earlier_list
from warehouse.inspection.paging import SONGS_PER_PAGE, Page, Pager
from warehouse.inspection.songs import Song, named, ranked, select, songs_by_id
from warehouse.schema.experiments import IS_FEEDBACK
from warehouse.text import counted
from warehouse.units import Unit

SAMPLES = 3
_PLACE = "song_id, rank, score, origin"


class Shelf(NamedTuple):
    """A served shelf. Each song's `note` is the reason that the shelf gives for it."""

    shelf: str
    title: str
    songs: list[Song]


class Feedback(NamedTuple):
    """A click, a save, a purchase or a dismissal, with where the song was shown."""

    kind: str
    song: Song | None
    shelf: str | None
    rank: int | None
    time: Any


class UnitProfile(NamedTuple):
    """A playlist or a listener, either of which holds songs and gets lists.

    size, songs     How many songs it has, and a page of them. A listener's favourites come first.
    model, run_id   The model that it is served and that model's night, if anything is published.
    served, lists   The served list, and every model's list by name.
    is_newcomer     Whether the model has no list for it yet, so that it is served popular songs.
    is_outdated     Whether it has changed since its served list was made.
    earlier_run_id  The night of the list that it was served before, if that is still stored.
    earlier_model   The model that made that list.
    entered, left   The songs that the served list has gained and lost against that list.
    left_blocked    Those of `left` that a block keeps out now.
    pages           Which page is given of each list that may be long, by the list's name.
    added, removed  The songs that it has itself gained and lost since `run_id`.
    caveat          Why reasons are missing, or may differ from the night's.
    """

    unit: Unit
    id: int
    source: str
    key: str
    name: str | None
    owner: str | None
    is_library: bool
    avoid: str | None
    size: int
    songs: list[Song]
    model: str | None
    run_id: int | None
    served: list[Song]
    lists: dict[str, list[Song]]
    is_newcomer: bool
    is_outdated: bool
    earlier_run_id: int | None
    earlier_model: str | None
    entered: list[Song]
    left: list[Song]
    left_blocked: list[Song]
    blocks: Sequence[Any]
    arms: Sequence[Any]
    shelves: list[Shelf]
    feedback: list[Feedback]
    pages: dict[str, Page]
    added: Sequence[Song] = ()
    removed: Sequence[Song] = ()
    caveat: str = ""


def read_unit(connection: Connection, songs: UnitSongs, pager: Pager | None = None) -> UnitProfile:
    """Read all about the one playlist or listener who has these songs."""
    unit, unit_id, pager = songs.unit, int(songs.ids[0]), pager or Pager()

    def rows(query: str) -> Sequence[Any]:
        return select(connection, query, id=unit_id)

    [own] = (row._asdict() for row in rows(f"SELECT * FROM {unit}s WHERE id = :id"))
    theirs = f"WHERE {unit}_id = :id ORDER BY rank"
    served = ranked(connection, rows(f"SELECT {_PLACE} FROM {unit.view(served=True)} {theirs}"))
    of_all = rows(f"SELECT model, {_PLACE} FROM {unit.view(served=False)} {theirs}")
    lists = defaultdict(list)
    for row, song in zip(of_all, ranked(connection, of_all), strict=True):
        lists[row.model].append(song)
    fitted = rows(f"""
        SELECT f.id, f.model, f.run_id FROM {unit}_models m
        JOIN published p ON p.model = m.model JOIN fits f ON f.id = p.fit_id WHERE {unit}_id = :id
    """)
    fit_id, model, run_id = fitted[0] if fitted else (0, None, None)
    arms = rows(f"""
        SELECT experiment, arm, model, e.stopped_at IS NULL AS is_running
        FROM experiment_assignments a JOIN experiments e ON e.name = a.experiment
        WHERE a.unit = '{unit}' AND unit_id = :id ORDER BY e.id
    """)
    has_list = rows(f"SELECT 1 FROM {unit.lists} WHERE fit_id = {fit_id} AND {unit}_id = :id")
    earlier = earlier_list(connection, unit, unit_id, fit_id) if fitted else None
    earlier_run_id, earlier_model, before = earlier or (None, None, [])
    now = {song.song_id for song in served}
    left = named(connection, [song_id for song_id in before if song_id not in now])
    blocks = blocks_for(connection, unit, unit_id)
    return UnitProfile(
        unit=unit,
        **{name: own.get(name) for name in ("id", "source", "key", "name", "owner", "avoid")},
        is_library=bool(own.get("is_library")),
        size=len(songs.song_ids),
        songs=_held(connection, songs, pager),
        model=model,
        run_id=run_id,
        served=served,
        lists=dict(lists),
        is_newcomer=bool(fitted and not has_list),
        is_outdated=_is_outdated(connection, unit, unit_id, fit_id),
        earlier_run_id=earlier_run_id,
        earlier_model=earlier_model,
        entered=[song for song in served if earlier_run_id and song.song_id not in before],
        left=left,
        left_blocked=[song for song in left if is_covered(connection, song.song_id, blocks)],
        blocks=pager.cut("blocks", blocks),
        arms=arms,
        shelves=_shelves(connection, unit, unit_id),
        feedback=_feedback(connection, unit, unit_id, pager),
        pages=pager.pages,
    )


def _held(connection: Connection, own: UnitSongs, pager: Pager) -> list[Song]:
    if own.heard is None or own.scales is None:
        return named(connection, pager.cut("songs", own.song_ids.tolist(), SONGS_PER_PAGE))
    heard = own.heard.take(np.argsort(-own.heard.liking(own.scales), kind="stable"))
    notes = {}
    for _, song_id, listens, skips, liked, saved, rating, _ in zip(*heard, strict=True):
        done = {
            counted(int(listens), "play"): listens,
            counted(int(skips), "skip"): skips,
            "liked": liked,
            "in a playlist of theirs": saved,
            f"rated {rating:g}": not np.isnan(rating),
        }
        notes[int(song_id)] = ", ".join(words for words, applies in done.items() if applies)
    return named(connection, pager.cut("songs", [*notes], SONGS_PER_PAGE), notes)


def _shelves(connection: Connection, unit: Unit, unit_id: int) -> list[Shelf]:
    query = f"""
        SELECT shelf, shelf_title, reason AS note, {_PLACE} FROM served_shelves
        WHERE unit = '{unit}' AND unit_id = :id ORDER BY shelf_rank, rank
    """
    rows = select(connection, query, id=unit_id)
    shelves: dict[str, Shelf] = {}
    for row, song in zip(rows, ranked(connection, rows), strict=True):
        shelves.setdefault(row.shelf, Shelf(row.shelf, row.shelf_title, [])).songs.append(song)
    return [*shelves.values()]


def _feedback(connection: Connection, unit: Unit, unit_id: int, pager: Pager) -> list[Feedback]:
    """Return a page of the feedback, newest first. An event that was sent twice counts once."""
    query = f"""
        SELECT kind, song_id, shelf, rank, coalesce(occurred_at, recorded_at) FROM events
        WHERE id IN (
            SELECT min(id) FROM events WHERE {IS_FEEDBACK} AND {unit}_id = :id
            GROUP BY event_id, CASE WHEN event_id IS NULL THEN id END
        )
        ORDER BY 5 DESC, id DESC
    """
    rows = pager.cut("feedback", select(connection, query, id=unit_id))
    songs = songs_by_id(connection, [row.song_id for row in rows if row.song_id is not None])
    return [Feedback(kind, songs.get(song_id), *rest) for kind, song_id, *rest in rows]


def _is_outdated(connection: Connection, unit: Unit, unit_id: int, fit_id: int) -> bool:
    query = """
        SELECT 1 FROM changes WHERE stamp IS NULL AND unit = :unit AND unit_id = :id
        UNION ALL
        SELECT 1 FROM stored_models m JOIN changes c ON c.stamp > m.stamp AND c.unit = m.unit
        WHERE m.fit_id = :fit_id AND m.unit = :unit AND c.unit_id = :id
    """
    return bool(fit_id and select(connection, query, unit=unit, id=unit_id, fit_id=fit_id))


def sample_ids(connection: Connection, unit: Unit) -> list[int]:
    """Return the ids of a few that have both songs and a list.

    They are evenly spaced in id order, so the examples cannot be cherry-picked.
    """
    has_songs = (f"EXISTS (SELECT 1 FROM {h} WHERE {unit}_id = u.id)" for h in unit.song_tables)
    query = f"""
        SELECT u.id FROM {unit.lists} l JOIN {unit}s u ON u.id = l.{unit}_id
        WHERE fit_id = (SELECT max(p.fit_id) FROM published p JOIN fits f ON f.id = p.fit_id
                        WHERE f.for_{unit}s)
          AND ({" OR ".join(has_songs)})
        ORDER BY 1
    """
    ids = connection.scalars(text(query)).all()
    step = max(len(ids) // SAMPLES, 1)
    return list(ids[step // 2 :: step][:SAMPLES])
