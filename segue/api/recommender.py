"""Answer single requests from a model in memory."""

from collections.abc import Iterable
from dataclasses import replace
from typing import TYPE_CHECKING

from segue.api.session import Key, OneModel, Session, as_key, as_keys
from segue.api.table import Row, Table
from warehouse.errors import BadInputError

if TYPE_CHECKING:
    from jobs.serving.request import Request


class Recommender:
    """A fitted model that is kept in memory. Get one from `Database.recommender`.

    Several threads may call it at once. It answers for a playlist or a listener as they are now,
    and a block applies from the next call. After `forget`, or for a song that the model lacks, it
    fits the model again. Otherwise the model learns from new data only on `refit`.
    """

    def __init__(self, session: Session, model: "OneModel | None" = None) -> None:
        from jobs import recommend

        config, names = session._with_models(None if model is None else [model])
        if names:
            config.check_name(names[0])
            config = config.with_run(default_model=names[0], listener_model=names[0])
        self._session = session  # A temporary database lasts for as long as this does.
        self._engine = recommend.Recommender(session._storage.pooled(), config)

    def recommend(
        self,
        songs: Key | Iterable[Key] | None = None,
        *,
        playlist: Key | None = None,
        listener: Key | None = None,
        name: str | None = None,
        source: str | None = None,
        top: int | None = None,
        explain: bool = False,
        skip_unknown: bool = False,
    ) -> Table:
        """Return one list: for some songs, for a stored playlist, or for a listener.

        Args:
            songs: The songs of a new playlist, each as its key or as "Artist - Title".
            playlist: The key or the name of a stored playlist.
            listener: The key of a listener.
            name: The name of the new playlist, with or without `songs`.
            source: The source to look in, if a key is in several.
            top: The number of songs. The default is that of a run, 20.
            explain: Add a column `reasons`, with what each song's score is made of.
            skip_unknown: Leave unknown `songs` out with a warning, instead of raising an error.

        Raises:
            NotFoundError: A song, the playlist or the listener is unknown.
            AmbiguousError: A key or a name fits several.
        """
        is_new = songs is not None or bool(name)
        if is_new + (playlist is not None) + (listener is not None) != 1:
            raise BadInputError(
                "Ask for one of: a `playlist=`; a `listener=`; or a new playlist, by its "
                "`songs=` or its `name=` or both."
            )
        engine = self._engine
        config = engine.config if top is None else engine.config.with_run(top=top)
        if (key := as_key(playlist)) is not None:
            request = engine.for_playlist(key, source)
        elif (key := as_key(listener)) is not None:
            request = engine.for_listener(key, source)
        else:
            request = engine.for_songs(
                as_keys(songs), source, name or "", skip_unknown=skip_unknown
            )
        return _answer(replace(request, config=config), explain)

    def refit(self) -> None:
        """Fit the model again, on the data as it is now. Meanwhile calls get the old model."""
        self._engine.refit()

    def __repr__(self) -> str:
        run = self._engine.config.run
        models = " and ".join(dict.fromkeys([run.default_model, run.listener_model]))
        return f"<segue.Recommender of {models} on {self._engine.database}>"


def _answer(request: "Request", explain: bool) -> Table:
    from jobs.serving.request import Recommendation

    if not explain:
        return Table(Recommendation._fields, request.songs())
    rows = [(*row, [Row(each._asdict()) for each in why]) for row, why in request.explained()]
    return Table([*Recommendation._fields, "reasons"], rows)
