"""Which lists an export holds, and the form in which writers get them."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby
from typing import Any, NamedTuple

from warehouse.db.workspace import Workspace
from warehouse.errors import BadInputError
from warehouse.exporters.songs import Song, SongList, shelf_title_for, title_for
from warehouse.files.marks import digest
from warehouse.schema.inputs import DEFAULT_SOURCE
from warehouse.units import Unit, unit_and_key
from warehouse.wording import option

_MAX_NAME = 50  # Even at four bytes per character, such a name fits every file system.
_PLAIN_NAME = re.compile(r"[a-z0-9_][a-z0-9_-]{0,29}")


@dataclass(frozen=True)
class Selection:
    """The arguments of an export that choose its lists. By default, those served to playlists."""

    playlist: str | None = None
    listener: str | None = None
    shelf: str | None = None
    shelves: bool = False
    source: str | None = None
    model: str | None = None

    def __post_init__(self) -> None:
        _, key = unit_and_key(self.playlist, self.listener)
        if self.shelf is not None and self.shelves:
            raise BadInputError(f"Give {option('shelf')} or {option('shelves', True)}, not both.")
        if self.shelf is not None and key is None:
            raise BadInputError(
                f"A {option('shelf')} belongs to a {option('listener')} or a {option('playlist')}."
            )
        if self.model is not None and self.of_shelves:
            raise BadInputError(
                f"Shelves come from the served model, and take no {option('model')}."
            )

    @property
    def key(self) -> str | None:
        return self.listener if self.playlist is None else self.playlist

    @property
    def of_shelves(self) -> bool:
        return self.shelves or self.shelf is not None

    @property
    def is_one_list(self) -> bool:
        return self.key is not None and not self.shelves


class Owner(NamedTuple):
    """A playlist or a listener. `name` is what people call it."""

    unit: Unit
    id: int
    source: str
    key: str
    name: str


class OwnedList(NamedTuple):
    owner: Owner
    shelf: str | None
    content: SongList

    @property
    def file_name(self) -> str:
        """A name that no other list has, even if the file system ignores case."""
        unit, unit_id, source, key, name = self.owner
        if self.shelf is None and unit is Unit.PLAYLIST:
            return f"{_words(name, _MAX_NAME)} ({unit_id})".strip()
        parts = [*filter(None, [key, self.shelf])]
        is_usual = unit is Unit.LISTENER and source == DEFAULT_SOURCE
        if is_usual and all(map(_PLAIN_NAME.fullmatch, parts)):
            return " - ".join(parts)
        readable = " - ".join(filter(None, (_words(part, _MAX_NAME // 2) for part in parts)))
        return f"{readable} ({digest(unit, source, *parts)})".strip()


@dataclass(frozen=True)
class Entries:
    """The songs of some lists, one list after another. DuckDB has them in the view `entries`."""

    workspace: Workspace
    unit: Unit
    of_shelves: bool = False

    @property
    def query(self) -> str:
        """The rows of a table. The id is left out, because readers would mistake it for the key."""
        return f"SELECT * EXCLUDE {self.unit}_id FROM entries"

    @property
    def columns(self) -> list[str]:
        return self.workspace.duck.sql(self.query).columns

    def rows(self) -> Iterator[tuple[Any, ...]]:
        return self.workspace.stream(self.query)

    def lists(self) -> Iterator[OwnedList]:
        unit, width = self.unit, len(Song._fields)
        name = "coalesce(playlist_name, playlist_key)" if unit is Unit.PLAYLIST else "listener_key"
        rows = self.workspace.stream(f"""
            SELECT {", ".join(Song._fields)}, {unit}_id, {unit}_source, {unit}_key, {name},
                   {"shelf, shelf_title" if self.of_shelves else "NULL, NULL"}
            FROM entries
        """)
        for (*whose, shelf, shelf_title), its_rows in groupby(rows, lambda row: row[width:]):
            owner = Owner(unit, *whose)
            title = shelf_title_for(shelf_title, owner.name) if shelf else title_for(owner.name)
            songs = [Song._make(row[:width]) for row in its_rows]
            yield OwnedList(owner, shelf, SongList(title, songs))


def _words(text: str, length: int) -> str:
    return " ".join(re.findall(r"\w+", text))[:length].strip()
