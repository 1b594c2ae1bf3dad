"""Answer single requests from a model in memory."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

from segue.api.base import ApiBase, Key, OneModel, as_key, as_keys
from segue.api.table import Row, Table
from warehouse.errors import BadInputError
from warehouse.wording import option

if TYPE_CHECKING:
    from jobs.serving.recommend import Recommendation


class Recommender:
    """A fitted model that is kept in memory. Get one from `Database.recommender`.

    Several threads may call it at once. Each call reads the playlist or listener, the blocks and
    the flags as they are now. It follows what is published, through nights, rollbacks and erasures.
    """

    def __init__(self, db: ApiBase, model: "OneModel | None" = None) -> None:
        from jobs.serving import recommend

        settings, names = db._with_models(None if model is None else [model])
        if names:
            settings.registry.check_name(names[0])
            settings = settings.with_run(default_model=names[0], listener_model=names[0])
        self._db = db  # A temporary database lasts for as long as this does.
        self._engine = recommend.RequestHandler(db._storage.pooled(), settings)

    def recommend(
        self,
        songs: Key | Iterable[Key] | None = None,
        *,
        playlist: Key | None = None,
        listener: Key | None = None,
        shelf: str | None = None,
        name: str | None = None,
        source: str | None = None,
        top: int | None = None,
        explain: bool = False,
        skip_unknown: bool = False,
    ) -> Table:
        """Return one list: for some songs, for a stored playlist, or for a listener.

        Args:
            songs: The songs of a new playlist, each as its key or as "Artist - Title". With
                `listener`, they start a radio that suits that listener.
            playlist: The key or the name of a stored playlist.
            listener: The key of a listener. One who is not stored yet gets popular songs.
            shelf: The listener's or playlist's shelf to make, such as "on_repeat".
            name: The name of the new playlist, with or without `songs`.
            source: The source to look in, if a key is in several.
            top: The number of songs. The default is that of a run, 20.
            explain: Add a column `reasons`, with what each song's score is made of.
            skip_unknown: Leave unknown `songs` out with a warning, instead of raising an error.

        Raises:
            NotFoundError: A song, the playlist or the shelf is unknown.
            AmbiguousError: A key or a name fits several.
        """
        from jobs.serving.recommend import Request
        from warehouse.units import unit_and_key

        is_new = (songs is not None and listener is None) or bool(name)
        if is_new + (playlist is not None) + (listener is not None) != 1:
            raise BadInputError(
                f"Ask for one of: a {option('playlist')}; a {option('listener')}; or a new "
                f"playlist, by its {option('songs')} or its {option('name')} or both."
            )
        if shelf is not None and (is_new or songs is not None):
            raise BadInputError(
                f"A {option('shelf')} belongs to a {option('listener')} or a {option('playlist')}, "
                f"and takes no {option('songs')} or {option('name')}."
            )
        who = *unit_and_key(as_key(playlist), as_key(listener)), as_keys(songs), name or "", source
        found = self._engine.recommend(Request(*who, top, explain, skip_unknown, shelf))
        if explain and any(song.score is not None and not song.reasons for song in found):
            raise BadInputError(
                f"The model {found[0].model} has no reasons to give: it does not break its "
                f"scores into parts. Leave out {option('explain', True)}, or choose another model."
            )
        return as_table(found, explain)

    def refit(self) -> None:
        """Fit the model again, on the data as it is now. Meanwhile calls get the old model.

        This recommender alone uses the new fit, until something else is published.
        """
        self._engine.refit()

    def __repr__(self) -> str:
        models = " and ".join(dict.fromkeys(self._engine.model_names()))
        return f"<segue.Recommender of {models} on {self._engine.database}>"


def as_table(songs: "list[Recommendation]", explain: bool) -> Table:
    from jobs.serving.recommend import Recommendation

    if not explain:
        return Table(Recommendation._fields[:-1], (song[:-1] for song in songs))
    rows = ((*song[:-1], [Row(each._asdict()) for each in song.reasons]) for song in songs)
    return Table(Recommendation._fields, rows)
