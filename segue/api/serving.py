"""Get lists, and keep songs out of them."""

from collections.abc import Iterable
from datetime import datetime, timedelta
from typing import Any

from segue.api.base import ApiBase, Key, OneModel, as_key, as_keys
from segue.api.recommender import Recommender
from segue.api.table import Table
from warehouse.errors import BadInputError
from warehouse.wording import option


class Serving(ApiBase):
    def lists(
        self,
        playlist: Key | None = None,
        *,
        listener: Key | None = None,
        model: str | None = None,
        source: str | None = None,
    ) -> Table:
        """Return published lists, with a row for each song: those that an application is served.

        Args:
            playlist: The key or the name of a playlist. The default is every playlist.
            listener: The key of a listener, in place of a playlist.
            model: Return this model's lists, whether or not it is the one that is served.
            source: The source to look in.
        """
        from warehouse.results.served import read_lists

        if not isinstance(model, str | None):
            raise BadInputError(
                f"Give {option('model')} as the name under which a run published the model."
            )
        keys = {"playlist": as_key(playlist), "listener": as_key(listener)}
        return Table(*read_lists(self._storage, **keys, model=model, source=source))

    def shelves(
        self,
        *,
        listener: Key | None = None,
        playlist: Key | None = None,
        shelf: str | None = None,
        source: str | None = None,
    ) -> Table:
        """Return one listener's or playlist's published shelves, with a row for each song.

        Args:
            listener: The key of a listener.
            playlist: The key or the name of a playlist, in place of a listener.
            shelf: Return only this shelf.
            source: The source to look in.
        """
        from jobs.settings.shelves import check_shelf
        from warehouse.results.served import read_shelves

        keys = {"playlist": as_key(playlist), "listener": as_key(listener)}
        songs = Table(*read_shelves(self._storage, **keys, shelf=shelf, source=source))
        if shelf is not None and not songs:
            check_shelf(self._settings.shelves, shelf)
        return songs

    def recommender(self, model: "OneModel | None" = None) -> Recommender:
        """Return an object that answers requests from memory.

        It uses the published night's fitted model. If there is none, or the settings give the model
        other parameters, it fits one now.

        Args:
            model: A name or a model object. The default is `run.default_model` for playlists and
                `run.listener_model` for listeners or, where these are not set, the served model.
        """
        recommender = Recommender(self, model)
        recommender._engine.prepare()
        return recommender

    def recommend(
        self,
        songs: Key | Iterable[Key] | None = None,
        *,
        model: "OneModel | None" = None,
        **request: Any,
    ) -> Table:
        """Return one list. It takes the arguments of `Recommender.recommend`.

        It needs no run. For more than one list, keep a `recommender`, which loads its model once.
        """
        return Recommender(self, model).recommend(songs, **request)

    def similar(
        self, *, song: Key | None = None, artist: str | None = None, source: str | None = None
    ) -> Table:
        """Return the songs most like a song, or the artists most like an artist, as published.

        Args:
            song: A song's key, or "Artist - Title".
            artist: An artist's name, in place of a song.
            source: The source to look for the song in.
        """
        from warehouse.results.similar import read_similar_artists, read_similar_songs

        if (song is None) == (artist is None):
            raise BadInputError(f"Give either a {option('song')} or an {option('artist')}.")
        if artist is not None:
            return Table(*read_similar_artists(self._storage, artist))
        return Table(*read_similar_songs(self._storage, str(as_key(song)), source))

    def similar_artists(self, artist: str, *, top: int | None = None) -> Table:
        """Return the artists who most share playlists with this one. It needs no run."""
        from jobs.serving.similar_artists import SimilarArtist, artists_like

        run = self._settings.with_run(top=top).run
        return Table(
            SimilarArtist._fields, artists_like(self._storage, artist, run.top, run.sample)
        )

    def block(
        self,
        songs: Key | Iterable[Key] | None = None,
        *,
        artists: str | Iterable[str] | None = None,
        playlist: Key | None = None,
        listener: Key | None = None,
        source: str | None = None,
        until: str | datetime | timedelta | None = None,
        reason: str | None = None,
        versions: bool = False,
    ) -> Table:
        """Keep songs or artists out of all lists from now on, and return the new blocks.

        Args:
            songs: One song or several, each as its key or as "Artist - Title".
            artists: One artist's name or several. Every song that credits them is blocked.
            playlist: Block them in this playlist only.
            listener: Block them for this listener only. They also leave that listener's taste.
            source: The source to look in, if a key is in several.
            until: When the block ends: a duration such as "30d", or a time (UTC unless it says).
            reason: A note for the record.
            versions: Also block the songs' other versions, such as remasters and live takes.
        """
        from jobs.settings.times import parse_expiry
        from warehouse.blocks import add_blocks

        keys, names = as_keys(songs), as_keys(artists)
        if not (keys or names):
            raise BadInputError(f"Give {option('songs')} or {option('artists')} to add a block.")
        if versions and not keys:
            raise BadInputError(f"{option('versions', True)} applies only to {option('songs')}.")
        try:
            expiry = None if until is None else parse_expiry(until)
        except ValueError as error:
            raise BadInputError(f"{option('until')} is wrong: {error}.") from None
        added = add_blocks(
            self._storage,
            songs=keys,
            artists=names,
            playlist=as_key(playlist),
            listener=as_key(listener),
            source=source,
            expires_at=expiry,
            reason=reason,
            versions=versions,
        )
        blocks, ids = self.blocks(), set(added)
        return Table(blocks.columns, ([*row.values()] for row in blocks if row.id in ids))

    def credits(self) -> Table:
        """Return the credits that are taken for several artists, with a row for each artist."""
        from warehouse.songs.store import list_split_credits

        return Table(*list_split_credits(self._storage))

    def correct_credit(self, credit: str, artists: str | Iterable[str] | None) -> None:
        """Say which artists a credit names, where Segue has split it wrongly or not at all.

        Args:
            credit: The credit as the songs have it, such as "Salt & Rope".
            artists: Its artists in order, or the credit itself to keep it whole. None takes an
                earlier correction back.
        """
        from warehouse.songs.store import correct_credit

        correct_credit(self._storage, credit, None if artists is None else as_keys(artists))

    def unblock(self, block_id: int) -> None:
        """Lift the block with this id."""
        from warehouse.blocks import remove_block

        remove_block(self._storage, int(block_id))

    def blocks(self) -> Table:
        """Return the blocks that are in force."""
        from warehouse.blocks import list_blocks

        return Table(*list_blocks(self._storage))
