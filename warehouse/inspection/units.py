"""Read a playlist or a listener: what it holds, its lists, and the rules that apply to it."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from sqlalchemy import Connection, text

from warehouse.data.unit_songs import UnitSongs
from warehouse.inspection.songs import Song, named, select
from warehouse.results.lists import stored_ids
from warehouse.schema.serving import applies_to, in_force
from warehouse.text import counted
from warehouse.units import Unit

SAMPLES, _MOST_BLOCKS = 3, 50
_SONG = "song_id, song_source, song_key, artist, title, rank, score, origin"


class UnitProfile(NamedTuple):
    """A playlist or a listener, either of which holds songs and gets lists.

    size, songs     How many songs it has, and the first of them, or a listener's favourites.
    model, run_id   The model that it is served and that model's night, if anything is published.
    served, lists   The served list, and every model's list by name.
    is_outdated     Whether it has changed since its served list was made.
    earlier_run_id  The night before, if that has a list for it.
    entered, left   The songs that the served list has gained and lost since that night.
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
    is_outdated: bool
    earlier_run_id: int | None
    entered: list[Song]
    left: list[Song]
    blocks: Sequence[Any]
    arms: Sequence[Any]
    added: Sequence[Song] = ()
    removed: Sequence[Song] = ()
    caveat: str = ""


def read_unit(connection: Connection, songs: UnitSongs) -> UnitProfile:
    """Read all about the one playlist or listener who has these songs."""
    unit, unit_id = songs.unit, int(songs.ids[0])

    def rows(query: str) -> Sequence[Any]:
        return select(connection, query, id=unit_id)

    [own] = (row._asdict() for row in rows(f"SELECT * FROM {unit}s WHERE id = :id"))
    theirs = f"WHERE {unit}_id = :id ORDER BY rank"
    served = [Song(*row) for row in rows(f"SELECT {_SONG} FROM {unit.view(served=True)} {theirs}")]
    lists = defaultdict(list)
    for model, *song in rows(f"SELECT model, {_SONG} FROM {unit.view(served=False)} {theirs}"):
        lists[model].append(Song(*song))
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
    is_armed = any(arm.is_running for arm in arms)
    earlier_run_id, before = _earlier_list(connection, unit, unit_id, fit_id, is_armed)
    now = {song.song_id for song in served}
    return UnitProfile(
        unit=unit,
        **{name: own.get(name) for name in ("id", "source", "key", "name", "owner", "avoid")},
        is_library=bool(own.get("is_library")),
        size=len(songs.song_ids),
        songs=_held(connection, songs),
        model=model,
        run_id=run_id,
        served=served,
        lists=dict(lists),
        is_outdated=_is_outdated(connection, unit, unit_id, fit_id),
        earlier_run_id=earlier_run_id,
        entered=[song for song in served if earlier_run_id and song.song_id not in before],
        left=named(connection, [song_id for song_id in before if song_id not in now]),
        blocks=_blocks(connection, unit, unit_id),
        arms=arms,
    )


def _held(connection: Connection, own: UnitSongs) -> list[Song]:
    if own.heard is None or own.scales is None:
        return named(connection, own.song_ids.tolist())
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
    return named(connection, [*notes], notes)


def _earlier_list(
    connection: Connection, unit: Unit, unit_id: int, fit_id: int, is_armed: bool
) -> tuple[int | None, list[int]]:
    """Return the last standing night before this fit's that had a list to serve, and that list."""
    wanted = "now.model" if is_armed else f"r.{unit.model_setting}"
    query = f"""
        SELECT f.run_id, l.song_ids FROM fits now
        JOIN fits f ON f.run_id < now.run_id AND f.has_lists
        JOIN runs r ON r.id = f.run_id AND r.status = 'published' AND r.rolled_back_at IS NULL
        JOIN {unit.lists} l ON l.fit_id = f.id AND l.{unit}_id = :id
        WHERE now.id = :fit_id AND f.model IN (now.model, {wanted})
        ORDER BY f.run_id DESC, f.model = now.model LIMIT 1
    """
    for run_id, song_ids in select(connection, query, id=unit_id, fit_id=fit_id):
        return run_id, stored_ids(song_ids)
    return None, []


def _is_outdated(connection: Connection, unit: Unit, unit_id: int, fit_id: int) -> bool:
    query = """
        SELECT 1 FROM changes WHERE stamp IS NULL AND unit = :unit AND unit_id = :id
        UNION ALL
        SELECT 1 FROM stored_models m JOIN changes c ON c.stamp > m.stamp AND c.unit = m.unit
        WHERE m.fit_id = :fit_id AND m.unit = :unit AND c.unit_id = :id
    """
    return bool(fit_id and select(connection, query, unit=unit, id=unit_id, fit_id=fit_id))


def _blocks(connection: Connection, unit: Unit, unit_id: int) -> Sequence[Any]:
    """Return the unit's own blocks, and then the newest of those that apply to everyone."""
    query = f"""
        SELECT b.id, b.{unit}_id IS NOT NULL AS is_own, s.source AS song_source,
               s.key AS song_key, a.name AS artist, s.title, b.with_versions, b.expires_at, b.reason
        FROM blocks b
        LEFT JOIN songs s ON s.id = b.song_id
        LEFT JOIN artists a ON a.id = coalesce(b.artist_id, s.artist_id)
        WHERE {applies_to(unit, unit_id)} AND {in_force(connection)}
        ORDER BY 2 DESC, 1 DESC LIMIT {_MOST_BLOCKS}
    """
    return select(connection, query)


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
