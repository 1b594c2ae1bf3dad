"""Read Art of the Mix 2011 (McFee and Lanckriet), which is one JSON array of all mixes."""

from collections.abc import Iterator
from pathlib import Path

from pydantic import AliasPath, Field, model_validator

from warehouse.importers.options import ImportOptions
from warehouse.importers.reading.documents import records
from warehouse.importers.reading.records import Cells, Playlist, Record, flatten, playlist_stream
from warehouse.importers.stream import RowKind, Stream

SIGNATURE = r'(?s)^\s*\[.*"mix_id"\s*:'
_COLUMNS = ["playlist_id", "owner", "playlist_genre", "modified_at", "artist", "title"]
# The other categories are moods, occasions and rules, such as Break Up, Sleep and Mixed Genre.
_GENRES = {
    *("Ambient", "Avant Garde", "Blues", "Classical", "Country", "Dance/House", "Drum & Bass"),
    *("Drums and Bass", "Electronic Music", "Experimental", "Folk", "Goth", "Hardcore", "Hip Hop"),
    *("Indie", "Indie Rock", "Industrial", "Jazz", "Microsound", "Punk", "Reggae"),
    *("Religious/Spiritual", "Rhythm and Blues", "Rock", "Rock/Pop", "Skate/Thrash", "Techno"),
    "World Music",
}


class _Song(Record):
    artist: str | None
    title: str | None

    @model_validator(mode="before")
    @classmethod
    def _name_the_fields(cls, song: object) -> object:
        match song:
            case [[artist, title], _]:  # Many songs lack the id, so only names can identify them.
                return {"artist": artist, "title": title}
        raise ValueError("should be [[artist, title], id]")

    def cells(self) -> Cells:
        return {"artist": self.artist, "title": self.title}


class _Mix(Playlist):
    mix_id: int
    category: str | None = None
    timestamp: str | None = None
    owner: str | None = Field(None, validation_alias=AliasPath("user", "name"))
    songs: list[object] = Field(alias="playlist")

    def cells(self) -> Cells:
        category = (self.category or "").strip()
        return {
            "playlist_id": str(self.mix_id),
            "owner": self.owner,
            "playlist_genre": category if category in _GENRES else None,
            "modified_at": self.timestamp,
        }


def read(path: Path, kind: RowKind, options: ImportOptions) -> Iterator[Stream]:
    mixes = records(path, options.encoding, "item")
    yield playlist_stream(path, _COLUMNS, flatten(mixes, _Mix, _Song))
