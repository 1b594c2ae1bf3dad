"""Read ListenBrainz's listens and feedback, from JSON Lines, a JSON array or a page of its API."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Literal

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
from warehouse.importers.reading.labels import identify
from warehouse.importers.reading.records import Cells, Record, as_rows, cells_of, history_stream
from warehouse.importers.stream import RowKind, Stream

SUFFIXES = (".json", *json_lines.SUFFIXES)
SIGNATURE = r'(?s)\A\s*[\[{](?=.*"listened_at"\s*:).*"track_metadata"\s*:'
FEEDBACK_SIGNATURE = r'(?s)\A\s*[\[{](?=.*"score"\s*:)(?=.*"created"\s*:).*"recording_m[bs]id"\s*:'
_COLUMNS = [
    *(*ARTIST_COLUMNS, "other_credits", "title", "album", "duration", "duration_ms"),
    *("mbid", "msid", "spotify_id", "isrc", "ms_played", *SCROBBLE_COLUMNS),
]
_OF_A_VOTE = ["artist", "title", "mbid", "msid", "played_at"]
# Where the entries are in a JSON document that starts like this.
_PREFIXES = {
    r"\s*\[": "item",
    r'\s*\{\s*"payload"': "payload.listens.item",
    r'\s*\{[^{\[]*"feedback"\s*:': "feedback.item",
}


class _Credit(BaseModel):
    artist_credit_name: str
    join_phrase: str | None = None


class _Match(BaseModel):
    """The recording that ListenBrainz has matched the listen with."""

    recording_mbid: str | None = None
    artists: list[_Credit] | None = None


class _Listen(Record):
    listened_at: str | None = None
    recording_msid: object = None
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
            "msid": as_detail("msid", self.recording_msid) or texts.get("recording_msid"),
            "spotify_id": texts.get("spotify_id")
            or identify(texts.get("origin_url", "")).get("spotify_id"),
            "isrc": texts.get("isrc"),
            **self._time(extras.get("ms_played"), texts.get("music_service", "spotify.com")),
        }

    def _time(self, ms_played: object, service: str) -> Cells:
        """A listen that was imported from Spotify's history keeps its time, which is the end."""
        cells = scrobble_cells(self.listened_at)
        if "stamp" in cells and type(ms_played) in (int, float) and "spotify" in service.lower():
            return cells | {"stamp": "end", "ms_played": as_detail("ms_played", ms_played)}
        return cells

    def _artists(self, credited: list[_Credit], submitted: object) -> Cells:
        """Use a list of artists, the player's or the match's, only if it spells the credit."""
        match submitted:
            case [_, _, *_] if all(
                type(name) is str and name in (self.artist or "") for name in submitted
            ):
                return artist_cells(map(str, submitted)) | {"other_credits": self.artist or ""}
        whole = "".join(each.artist_credit_name + (each.join_phrase or "") for each in credited)
        if len(credited) < 2 or whole != self.artist:
            return {"artist": self.artist}
        return artist_cells(each.artist_credit_name for each in credited) | {"credit": whole}


class _Vote(Record):
    """A love or a hate. Only the older exports name its song."""

    score: Literal[-1, 0, 1]
    created: str | None = None
    recording_mbid: str | None = None
    recording_msid: str | None = None
    artist: str | None = Field(None, validation_alias=AliasPath("track_metadata", "artist_name"))
    title: str | None = Field(None, validation_alias=AliasPath("track_metadata", "track_name"))

    def cells(self) -> Cells:
        song = [self.artist, self.title, self.recording_mbid, self.recording_msid, self.created]
        vote = {1: {"plays": "0", "liked": "true"}, -1: {"reaction": "dismiss"}}.get(self.score)
        return dict(zip(_OF_A_VOTE, song, strict=True)) | (vote or {"skip": "withdrawn vote"})


def read(path: Path, kind: RowKind, options: ImportOptions) -> Iterator[Stream]:
    yield stream_of(path, *_entries(path, options))


def read_feedback(path: Path, kind: RowKind, options: ImportOptions) -> Iterator[Stream]:
    """Yield the loves as likes without a play, and then the hates."""
    entries, unit = _entries(path, options)
    votes = [(number, cells_of(_Vote, entry)) for number, entry in entries]
    loves = (vote for vote in votes if "reaction" not in vote[1])
    yield history_stream(path, [*_OF_A_VOTE, "plays", "liked", "skip"], loves, unit=unit)
    columns = [*_OF_A_VOTE, "reaction"]
    hates = as_rows(columns, (vote for vote in votes if "reaction" in vote[1]))
    yield Stream("dislikes", path, "", columns, hates, unit=unit, is_personal=True)


def _entries(path: Path, options: ImportOptions) -> tuple[Iterable[tuple[int, object]], str]:
    """Return the file's numbered entries, and the word for what their numbers count."""
    text = opening(path)
    for start, prefix in _PREFIXES.items():
        if re.match(start, text):
            return enumerate(records(path, options.encoding, prefix, "plays"), 1), "entry"
    return json_lines.read_objects(path, options.encoding), "line"


def stream_of(path: Path, listens: Iterable[tuple[int, object]], unit: str) -> Stream:
    """Return the stream of numbered listens, which are from a file or are in memory."""
    return history_stream(path, _COLUMNS, _of_one_user(path, listens), unit=unit)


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
