"""What a model is: validated parameters that `fit` turns into a scorer."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal, NamedTuple, Self

import numpy as np
from pydantic import BaseModel, ConfigDict

from warehouse.catalog import NONE, Booleans, Catalog, Floats, Integers, Matrix, Texts, one_per_row


@dataclass(frozen=True)
class Queries:
    """A batch of cue sets."""

    cues: Matrix  # Queries × songs, binary.
    own: Integers  # The stored playlist whose songs the cues are, or NONE. It is no evidence.
    names: Texts  # The playlist's name, or "".

    @classmethod
    def of_cues(cls, cues: Matrix, names: Texts | None = None) -> Self:
        rows = cues.shape[0]
        return cls(cues, np.full(rows, NONE), np.full(rows, "", object) if names is None else names)

    @classmethod
    def of_playlists(cls, catalog: Catalog) -> Self:
        return cls(catalog.holdings, np.arange(len(catalog.playlists)), catalog.playlists.names)

    def __len__(self) -> int:
        return len(self.own)

    def __getitem__(self, rows: slice | Integers) -> Self:
        return type(self)(self.cues[rows], self.own[rows], self.names[rows])

    @property
    def counts(self) -> Integers:
        """n: how many cues each query has."""
        return np.diff(self.cues.indptr)

    def own_matrix(self, playlists: int) -> Matrix:
        """Queries × playlists, with a one where the playlist is the query's own."""
        return one_per_row(self.own, playlists)


class Lists(NamedTuple):
    """A list per query, best first. A short list ends in NONE."""

    songs: Integers
    scores: Floats  # NaN for a song that only fills the list.
    from_model: Booleans  # False where the cues gave no evidence for the song: origin `fallback`.

    @classmethod
    def joined(cls, blocks: Iterable["Lists"]) -> "Lists":
        return cls(*map(np.concatenate, zip(*blocks, strict=True)))


Kind = Literal["cue", "word", "playlist", "artist", "genre", "popularity"]


class Parts(NamedTuple):
    """What some things of one kind add to a score.

    A score has two accounts, each complete: by what was asked (cues and words), and by what links
    that to the song (the other kinds).
    """

    kind: Kind
    which: Integers | Texts  # Numbers in the catalogue, or words.
    amounts: Floats


class Scorer(ABC):
    """A fitted model. Threads share it, so its methods change nothing."""

    @abstractmethod
    def top(self, queries: Queries, n: int) -> Lists:
        """Up to n songs per query, by score and then number, without the cues.

        Songs for which the model has nothing to say are left out; the ranker fills the list.
        """

    @abstractmethod
    def score(self, queries: Queries, candidates: Integers) -> Floats:
        """The scores of a row of songs per query. The score of a cue means nothing."""

    def explain(self, query: Queries, song: int) -> list[Parts]:
        """Where one query's score for a song comes from. Nothing, for a score that is no sum."""
        return []


class Grid:
    """In a parameter's annotation: the values that tuning tries, besides the default."""

    def __init__(self, *values: object) -> None:
        self.values = values


class Parameters(BaseModel):
    """Each field is a parameter: configuration, `--set`, validation and tuning derive from it."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    @classmethod
    def grid(cls) -> dict[str, list[object]]:
        return {
            name: list(dict.fromkeys([field.default, *note.values]))
            for name, field in cls.model_fields.items()
            for note in field.metadata
            if isinstance(note, Grid)
        }

    def has_material(self, catalog: Catalog) -> bool:
        """Whether the catalogue holds what this model learns from. If not, a night skips it."""
        return True


class Model(Parameters, ABC):
    """A model for playlists."""

    @abstractmethod
    def fit(self, catalog: Catalog) -> Scorer: ...


class FactorModel(Model):
    """Its fit is slow, and all that comes of it is the songs' factors. So a night stores them."""

    @abstractmethod
    def song_factors(self, catalog: Catalog) -> Floats:
        """Songs × factors, in float32."""

    @abstractmethod
    def scorer(self, song_factors: Floats) -> Scorer: ...

    def fit(self, catalog: Catalog) -> Scorer:
        return self.scorer(self.song_factors(catalog))
