"""The JSON that the routes under /v1 take and give."""

from typing import Annotated, Literal, Self

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    StringConstraints,
    model_validator,
)

MAX_ROWS, MAX_SONGS = 10_000, 1000


def _as_text(value: object) -> object:
    return str(value) if type(value) is int else value


def _as_seconds(value: object) -> object:
    return _as_text(int(value) if type(value) is float else value)


Text = Annotated[str, StringConstraints(min_length=1, max_length=4000, pattern=r"^[^\x00]*$")]
Key = Annotated[Text, BeforeValidator(_as_text, json_schema_input_type=Text | int)]
_TimeText = Annotated[
    Text, StringConstraints(pattern=r"^([0-9]{4}-[0-9]{2}-[0-9]{2}[^\x00]*|[0-9]{9,13})$")
]
Time = Annotated[
    _TimeText,
    BeforeValidator(_as_seconds, json_schema_input_type=_TimeText | float),
    Field(description="ISO 8601, in UTC unless it says, or seconds since 1970."),
]


class Given(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)


class InSource(BaseModel):
    model_config = ConfigDict(extra="forbid")

    source: Text | None = Field(default=None, description="The source, if a key is in several.")


class Like(InSource):
    song: Text | None = Field(default=None, description='A song_key, or "Artist - Title".')
    artist: Text | None = Field(default=None, description="An artist, in place of a song.")


class Whose(InSource):
    """A listener's token needs neither a playlist nor a listener."""

    playlist: Text | None = Field(default=None, description="A playlist's key or name.")
    listener: Text | None = Field(default=None, description="A listener's key.")
    shelf: Text | None = Field(default=None, description="One shelf, such as on_repeat.")


class Wish(Given):
    """The arguments of `db.recommend`."""

    songs: list[Key] | None = Field(
        default=None, max_length=MAX_SONGS, description='Each is a key, or "Artist - Title".'
    )
    playlist: Key | None = None
    listener: Key | None = None
    shelf: Text | None = None
    name: Text | None = Field(default=None, description="The name of a new playlist.")
    source: Text | None = None
    model: Text | None = Field(default=None, description="A published model, such as next_song.")
    top: int | None = Field(default=None, ge=1, le=MAX_SONGS)
    explain: bool = False
    skip_unknown: bool = False


class _OfASong(Given):
    listener_id: Key | None = Field(default=None, description="A list's listener_key.")
    song_id: Key | None = Field(default=None, description="A list's song_key, or else give names.")
    artist: Text | None = None
    title: Text | None = None

    @model_validator(mode="after")
    def _has_both_names(self) -> Self:
        if self.song_id is None and (self.artist is None) != (self.title is None):
            raise ValueError("give both an artist and a title")
        return self


class Event(_OfASong):
    kind: Literal["exposure", "click", "save", "purchase", "time", "dismiss"]
    playlist_id: Key | None = Field(default=None, description="A playlist's key.")
    event_id: Key | None = Field(default=None, description="Events with one id count once.")
    value: float | None = None
    occurred_at: Time | None = None
    shelf: Text | None = None
    rank: int | None = Field(default=None, ge=0, lt=10**9)


class Play(_OfASong):
    played_at: Time | None = None
    plays: int | None = Field(default=None, ge=0, le=10**9)
    ms_played: int | None = Field(default=None, ge=0, le=10**9)
    skipped: bool | None = None
    liked: bool | None = None
    album: Text | None = None
    duration: float | None = Field(default=None, description="The song's length in seconds.")
    duration_ms: int | None = None
    spotify_id: Text | None = None
    isrc: Text | None = None
    mbid: Text | None = None

    @model_validator(mode="after")
    def _has_a_song(self) -> Self:
        if not (self.song_id or self.title or self.spotify_id or self.isrc or self.mbid):
            raise ValueError("give a song_id, or an artist and a title")
        return self


class Song(BaseModel):
    """One song of a list. It also has the other columns of its view, or of `db.recommend`."""

    model_config = ConfigDict(extra="allow")

    rank: int
    song_source: str
    song_key: str
    artist: str | None
    title: str | None
    score: float | None
    origin: Literal["model", "fallback"]


class Songs(BaseModel):
    songs: list[Song]


class Shelf(Songs):
    shelf: str
    title: str


class Shelves(BaseModel):
    shelves: list[Shelf]


class Neighbour(BaseModel):
    """A row of the view similar_songs or similar_artists."""

    model_config = ConfigDict(extra="allow")

    rank: int
    similar_artist: str | None
    score: float | None


class SimilarSongs(BaseModel):
    songs: list[Neighbour]


class SimilarArtists(BaseModel):
    artists: list[Neighbour]


class Stored(BaseModel):
    """How many rows were new, changed a stored one, or were stored already."""

    added: int
    replaced: int
    unchanged: int


class Status(BaseModel):
    status: Literal["ok"] = "ok"
