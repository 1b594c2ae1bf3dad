"""What the holder of a token may do. The HTTP API reaches the database only through this."""

from collections.abc import Mapping, Sequence
from copy import copy
from dataclasses import dataclass
from threading import Lock
from typing import TYPE_CHECKING, Any

from segue.api.recommender import Recommender
from segue.api.table import Row, Table
from warehouse.db.database import SqlDatabase
from warehouse.errors import BadInputError, ForbiddenError, NotFoundError
from warehouse.lookup import SongName, find_own_playlist, find_songs, name_songs
from warehouse.results.publishing import published_models
from warehouse.schema.inputs import DEFAULT_SOURCE, SHARED_SOURCE
from warehouse.tokens import Holder, find_holder
from warehouse.wording import option

if TYPE_CHECKING:
    from segue.api.database import Database

_SECONDS_OF_PATIENCE = 2
_SERVICE_IDS = {"spotify": "spotify_id", "isrc": "isrc", "mbid": "mbid"}
_SONG_COLUMNS = {
    "song_id",
    "artist",
    "title",
    "album",
    "duration",
    "duration_ms",
    *_SERVICE_IDS.values(),
}


class Service:
    """A database as a server uses it: with open connections, warm models and short waits."""

    def __init__(self, db: "Database") -> None:
        url = db._storage.url.render_as_string(hide_password=False)
        impatient = SqlDatabase(url, patience=_SECONDS_OF_PATIENCE)
        self.reader, self.writer = _on(db, impatient.pooled()), _on(db, impatient)
        self._recommenders: dict[str | None, Recommender] = {}
        self._lock = Lock()

    def check_health(self) -> None:
        """Raise unless the database answers."""
        published_models(self.reader._storage)

    def access(self, token: str) -> "Access | None":
        """Return what this token may do, or None if it is not in force."""
        holder = find_holder(self.reader._storage, token)
        return holder and Access(self, holder)

    def recommender(self, model: str | None) -> Recommender:
        """A caller may name only a published model, and so never chooses what code is loaded."""
        if model is not None and not (
            self.reader._settings.knows(model) and model in published_models(self.reader._storage)
        ):
            raise NotFoundError(f"No published model is named {model!r}.")
        with self._lock:
            if model not in self._recommenders:
                self._recommenders[model] = Recommender(self.reader, model)
            return self._recommenders[model]


@dataclass(frozen=True)
class Access:
    """The methods of `Database` that a token reaches. A listener's are confined to their own data.

    A refusal never depends on what exists, so that a listener cannot learn who else does.
    """

    service: Service
    holder: Holder

    def lists(self, **whose: Any) -> Table:
        whose = self._confined(whose, is_for_someone=True)
        if whose["playlist"] is None and whose["listener"] is None:
            raise BadInputError(f"Give a {option('playlist')} or a {option('listener')}.")
        return self.service.reader.lists(**whose)

    def shelves(self, **whose: Any) -> Table:
        return self.service.reader.shelves(**self._confined(whose, is_for_someone=True))

    def recommend(self, model: str | None = None, **request: Any) -> Table:
        is_new = bool(request.get("songs") or request.get("name"))
        request = self._confined(request, is_for_someone=not is_new)
        return self.service.recommender(model).recommend(**request)

    def similar(self, song: str | None, artist: str | None, source: str | None) -> Table:
        return self.service.reader.similar(song=song, artist=artist, source=self._source(source))

    def import_events(self, rows: Sequence[Mapping[str, Any]], source: str | None) -> Row:
        source = self._source(source)
        if self.holder.listener is not None:
            keys = {row.get("playlist_id") for row in rows} - {None}
            own = {key: self._own_playlist(str(key)) for key in keys}
            rows = [
                {
                    **row,
                    "listener_id": self._listener(row.get("listener_id")),
                    "playlist_id": own.get(row.get("playlist_id")),
                }
                for row in rows
            ]
        return _counts(self.service.writer.import_events(rows, source=source), "events")

    def import_plays(self, rows: Sequence[Mapping[str, Any]], source: str | None) -> Row:
        source = self._source(source)
        typed = [*{row["song_id"] for row in rows if "song_id" in row}]
        with self.service.reader._storage.read() as connection:
            ids = find_songs(connection, typed, source or DEFAULT_SOURCE)
            names = name_songs(connection, [*filter(None, ids.values())])
        known = {key: names[song_id] for key, song_id in ids.items() if song_id}
        rows = [self._play(number, row, known) for number, row in enumerate(rows)]
        return _counts(self.service.writer.import_plays(rows, source=source), "plays")

    def import_listens(self, listens: Sequence[Mapping[str, Any]]) -> None:
        """Store ListenBrainz's listens as the plays of the token's listener."""
        _, source, listener = self.holder
        self.service.writer.import_plays(
            listens, format="listenbrainz", listener=listener, source=source
        )

    def _confined(self, request: dict[str, Any], *, is_for_someone: bool) -> dict[str, Any]:
        """With a listener's token, a request that must be for someone is by default for them."""
        if self.holder.listener is None:
            return request
        own = {"source": self._source(request.get("source"))}
        playlist, listener = request.get("playlist"), request.get("listener")
        if listener is not None or (is_for_someone and playlist is None):
            own["listener"] = self._listener(listener)
        if playlist is not None:
            own["playlist"] = self._own_playlist(str(playlist))
        return request | own

    def _play(
        self, number: int, row: Mapping[str, Any], known: Mapping[str, SongName]
    ) -> dict[str, Any]:
        """Return the row for the import, to which any `song_id` is a key of the source's own."""
        play = {"listener_id": None, **row}  # A missing listener never means "me".
        if self.holder.listener is not None:
            play["listener_id"] = self._listener(play["listener_id"])
        if (song := known.get(key := row.get("song_id", ""))) is None:
            if key and "title" not in play:
                raise BadInputError(
                    f"Row {number}: no song has the key {key!r}. Send the song_key of a list, or "
                    "else an artist and a title."
                )
            return play
        if song.song_source != SHARED_SOURCE and self.holder.listener is None:
            return play | {"song_id": song.song_key}
        kept = {column: value for column, value in play.items() if column not in _SONG_COLUMNS}
        return kept | _columns_for(song)

    def _source(self, asked: str | None) -> str | None:
        if self.holder.source is not None and asked not in (None, self.holder.source):
            raise ForbiddenError("This token reaches only its own listener's source.")
        return self.holder.source or asked

    def _listener(self, asked: object) -> str | None:
        if asked is not None and str(asked) != self.holder.listener:
            raise ForbiddenError("This token reaches only its own listener's data.")
        return self.holder.listener

    def _own_playlist(self, typed: str) -> str:
        _, source, owner = self.holder
        assert source is not None
        assert owner is not None
        with self.service.reader._storage.read() as connection:
            return find_own_playlist(connection, typed, source, owner)


def _on(db: "Database", storage: SqlDatabase) -> "Database":
    same = copy(db)
    same._unchecked = same._storage = storage
    return same


def _columns_for(song: SongName) -> dict[str, str | None]:
    """Return the least that makes an import find this song, so that it changes nothing of it."""
    if song.song_source != SHARED_SOURCE:
        return {"song_id": song.song_key}
    _, is_namesake, identifier = song.song_key.rpartition(" #")
    service, _, its_id = identifier.partition(":")
    if service in _SERVICE_IDS and (is_namesake or not (song.artist and song.title)):
        return {_SERVICE_IDS[service]: its_id}
    return {"artist": song.artist, "title": song.title}


def _counts(summary: Table, what: str) -> Row:
    """The other counts and the notes are left out, as they tell of other people's data."""
    return summary.where(what=what).select("added", "replaced", "unchanged")[0]
