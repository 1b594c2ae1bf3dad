"""Read ListenBrainz's listens, from JSON Lines, a JSON array or a page of its API."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from pydantic import AliasPath, BaseModel, Field

from warehouse.errors import BadInputError
from warehouse.files.inputs import opening
from warehouse.importers.formats import json_lines
from warehouse.importers.options import ImportOptions
from warehouse.importers.reading.cells import (
    ARTIST_COLUMNS,
    SCROBBLE_COLUMNS,
    artist_cells,
    as_detail,
    scrobble_cells,
)
from warehouse.importers.reading.documents import records
from warehouse.importers.reading.records import Cells, Record, cells_of, history_stream
from warehouse.importers.stream import RowKind, Stream

SUFFIXES = (".json", *json_lines.SUFFIXES)
SIGNATURE = r'(?s)\A\s*[\[{](?=.*"listened_at"\s*:).*"track_metadata"\s*:'
_COLUMNS = [
    *ARTIST_COLUMNS,
    "title",
    "album",
    "duration",
    "duration_ms",
    "mbid",
    "spotify_id",
    "isrc",
]
# Where the listens are in a JSON document that starts like this.
_PREFIXES = {r"\s*\[": "item", r'\s*\{\s*"payload"': "payload.listens.item"}


class _Credit(BaseModel):
    artist_credit_name: str
    join_phrase: str | None = None


class _Match(BaseModel):
    """The recording that ListenBrainz has matched the listen with."""

    recording_mbid: str | None = None
    artists: list[_Credit] | None = None


class _Listen(Record):
    listened_at: str | None = None
    artist: str | None = Field(validation_alias=AliasPath("track_metadata", "artist_name"))
    title: str | None = Field(validation_alias=AliasPath("track_metadata", "track_name"))
    album: object = Field(None, validation_alias=AliasPath("track_metadata", "release_name"))
    match: _Match | None = Field(None, validation_alias=AliasPath("track_metadata", "mbid_mapping"))
    # Players may submit anything here.
    extras: dict[str, object] | None = Field(
        None, validation_alias=AliasPath("track_metadata", "additional_info")
    )

    def cells(self) -> Cells:
        extras, match = self.extras or {}, self.match or _Match()
        texts = {name: value for name, value in extras.items() if isinstance(value, str)}
        return {
            **self._artists(match.artists or [], extras.get("artist_names")),
            "title": self.title,
            "album": as_detail("album", self.album),
            # This is the length of the song, and not the time for which it was played.
            "duration_ms": as_detail("duration_ms", extras.get("duration_ms")),
            "duration": as_detail("duration", extras.get("duration")),
            "mbid": texts.get("recording_mbid") or match.recording_mbid,
            "spotify_id": texts.get("spotify_id"),
            "isrc": texts.get("isrc"),
            **scrobble_cells(self.listened_at),
        }

    def _artists(self, credited: list[_Credit], submitted: object) -> Cells:
        """Use a list of artists, the player's or the match's, only if it spells the credit."""
        match submitted:
            case [_, _, *_] if all(
                type(name) is str and name in (self.artist or "") for name in submitted
            ):
                return artist_cells(map(str, submitted))
        whole = "".join(each.artist_credit_name + (each.join_phrase or "") for each in credited)
        if len(credited) < 2 or whole != self.artist:
            return {"artist": self.artist}
        return artist_cells(each.artist_credit_name for each in credited) | {"credit": whole}


def read(path: Path, kind: RowKind, options: ImportOptions) -> Iterator[Stream]:
    text = opening(path)
    prefix = next((prefix for start, prefix in _PREFIXES.items() if re.match(start, text)), None)
    listens: Iterable[tuple[int, object]] = (
        enumerate(records(path, options.encoding, prefix, "plays"), 1)
        if prefix
        else json_lines.read_objects(path, options.encoding)
    )
    yield stream_of(path, listens, "entry" if prefix else "line")


def stream_of(path: Path, listens: Iterable[tuple[int, object]], unit: str) -> Stream:
    """Return the stream of numbered listens, which are from a file or are in memory."""
    return history_stream(
        path, [*_COLUMNS, *SCROBBLE_COLUMNS], _of_one_user(path, listens), unit=unit
    )


def _of_one_user(path: Path, listens: Iterable[tuple[int, object]]) -> Iterator[tuple[int, Cells]]:
    """Refuse a dump of many people's listens, which would all be taken for one listener's."""
    users = set()
    for number, listen in listens:
        if isinstance(listen, dict) and (user := listen.get("user_name")):
            users.add(str(user))
        if len(users) > 1:
            raise BadInputError(
                f"{path} holds the listens of several users. "
                "Convert it to a table with a column listener_id."
            )
        yield number, cells_of(_Listen, listen)
