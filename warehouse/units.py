"""The two units that get lists, a playlist and a listener, and where each one's data is kept."""

from enum import StrEnum
from typing import Literal

from sqlalchemy import Column, Table

from warehouse.errors import BadInputError
from warehouse.schema import inputs, results
from warehouse.wording import option


class Unit(StrEnum):
    """A playlist or a listener. Its value is the word that tables, views and messages use."""

    PLAYLIST = "playlist"
    LISTENER = "listener"

    __repr__ = str.__repr__

    @property
    def plural(self) -> Literal["playlists", "listeners"]:
        return "playlists" if self is Unit.PLAYLIST else "listeners"

    @property
    def table(self) -> Table:
        """The table with a row for each playlist or listener."""
        return inputs.playlists if self is Unit.PLAYLIST else inputs.listeners

    @property
    def song_tables(self) -> list[Table]:
        """The tables that say which songs it has."""
        return [inputs.playlist_songs] if self is Unit.PLAYLIST else [inputs.ratings, inputs.plays]

    @property
    def lists(self) -> Table:
        """The table of its stored lists."""
        return results.lists if self is Unit.PLAYLIST else results.listener_lists

    @property
    def scores(self) -> Table:
        """The table of its scores in tests."""
        return results.playlist_scores if self is Unit.PLAYLIST else results.listener_scores

    @property
    def is_fitted(self) -> Column[bool]:
        """The column of `fits` that says whether a fit has lists for this unit."""
        return results.fits.c[f"for_{self}s"]

    @property
    def is_served(self) -> Column[bool]:
        """The column of `published` that marks the model which this unit is served."""
        return results.published.c["served" if self is Unit.PLAYLIST else "serves_listeners"]

    @property
    def model_setting(self) -> str:
        """The key of `[run]`, and the column of `runs`, that names the model to serve."""
        return "default_model" if self is Unit.PLAYLIST else "listener_model"

    def view(self, *, served: bool) -> str:
        """Return the name of the view of its served lists, or else of every model's lists."""
        infix = "" if self is Unit.PLAYLIST else f"{self}_"
        return f"{'served' if served else 'current'}_{infix}recommendations"


def unit_and_key(playlist: str | None, listener: str | None) -> tuple[Unit, str | None]:
    """Return whom these two options name. With neither, that is a playlist without a key."""
    if playlist is not None and listener is not None:
        raise BadInputError(f"Give {option('playlist')} or {option('listener')}, not both.")
    return (Unit.PLAYLIST, playlist) if listener is None else (Unit.LISTENER, listener)
