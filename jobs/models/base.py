"""The base classes of models. A model is a set of parameters that `fit` turns into a scorer.

Songs and playlists are referred to by their numbers in the `Catalog`, not by database ids.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from jobs.validation import Section
from warehouse.data.arrays import NONE, Booleans, Floats, Integers, Matrix, Texts, one_per_row
from warehouse.data.catalog import Catalog
from warehouse.data.listening import Listening
from warehouse.data.sequences import Sequences
from warehouse.data.timeline import Fading, Timeline


@dataclass(frozen=True)
class Queries:
    """A batch of queries. Each gives some songs, its cues, and asks for more like them.

        cues   A binary matrix of queries × songs, with a one for each cue.
        own    For each query, the number of the stored playlist that its cues come from, or NONE.
               A model should not use that playlist as evidence for the query.
        names  For each query, the name of the playlist, or "".
        order  The cues in the order in which they play, or None if that is unknown.
        timeline  When the cues were added or played, or None if that is unknown.

    A listener's cues are all the songs that they know, and `own` is the listener's number. Such
    queries also have `liking`, `skipping`, `disliked` and `idle`, their rows of these matrices of
    `Listening`. Any query may have `dismissed` songs, which the ranker leaves out.

    A song that is newer than the model has no number, so another song by its artist stands in for
    it among the cues. A model treats that like any cue. The ranker may still list it, at the rank
    that the matrix `stand_ins` holds.

    Indexing with a slice or an array of rows gives a smaller batch.
    """

    cues: Matrix
    own: Integers
    names: Texts
    order: Sequences | None = None
    liking: Matrix | None = None
    skipping: Matrix | None = None
    disliked: Matrix | None = None
    stand_ins: Matrix | None = None
    timeline: Timeline | None = None
    idle: Matrix | None = None
    dismissed: Matrix | None = None

    @classmethod
    def of_cues(
        cls, cues: Matrix, names: Texts | None = None, order: Sequences | None = None
    ) -> Self:
        """Return a query for each row of `cues`. None of them belongs to a stored playlist."""
        rows = cues.shape[0]
        names = np.full(rows, "", object) if names is None else names
        return cls(cues, np.full(rows, NONE), names, order)

    @classmethod
    def of_playlists(cls, catalog: Catalog) -> Self:
        """Return a query for each playlist and library, with all its songs as the cues."""
        own, names = np.arange(len(catalog.units)), catalog.units.names
        return cls(catalog.holdings, own, names, catalog.order, timeline=catalog.timeline)

    @classmethod
    def of_listeners(cls, listening: Listening) -> Self:
        """Return a query for each listener."""
        return replace(
            cls.of_playlists(listening.catalog),
            liking=listening.liking,
            skipping=listening.skipping,
            disliked=listening.disliked,
            idle=listening.idle if listening.catalog.timeline else None,
        )

    def __len__(self) -> int:
        return len(self.own)

    def __getitem__(self, rows: slice | Integers) -> Self:
        return replace(self, **{name: a[rows] for name, a in vars(self).items() if a is not None})

    @property
    def counts(self) -> Integers:
        """The number of cues in each query, which the formulas call n."""
        return np.diff(self.cues.indptr)

    @property
    def events(self) -> Timeline:
        """The timeline, or else one without any event."""
        nothing = np.empty(0, np.int32)
        return self.timeline or Timeline.of(len(self), nothing, nothing, np.empty(0))

    @property
    def history(self) -> Fading:
        """The dated plays or entries. A query without dates has none."""
        return Fading(self.events, self.cues.shape[1])

    @property
    def liked(self) -> Matrix:
        """The liking. A query that gives only cues likes each of them as much as a usual song."""
        return self.cues if self.liking is None else self.liking

    @property
    def held(self) -> Matrix:
        """The cues less the stand-ins: the songs that a query's list must not hold."""
        return self.cues if self.stand_ins is None else self.cues - self.stand_ins.sign()

    def own_matrix(self, playlists: int) -> Matrix:
        """Return a matrix of queries × playlists, with a one at each query's own playlist."""
        return one_per_row(self.own, playlists)


class Lists(NamedTuple):
    """A list of recommended songs for each query, best first. Each array has a row per query.

    songs       The songs' numbers. A short list is padded with NONE.
    scores      The songs' scores. It is NaN for a song that the ranker added to fill the list.
    from_model  False where the cues gave no evidence for the song. Its origin is then
                reported as `fallback`.
    """

    songs: Integers
    scores: Floats
    from_model: Booleans

    @classmethod
    def joined(cls, blocks: Iterable["Lists"]) -> "Lists":
        """Concatenate the lists of consecutive batches of queries."""
        return cls(*map(np.concatenate, zip(*blocks, strict=True)))


class Words(NamedTuple):
    """How to tell a listener of one kind of reason.

    `particular` is used if the reason names a thing of the kind `subject`, whose name replaces {}.
    """

    general: str
    particular: str = ""
    subject: str | None = None


class Parts(NamedTuple):
    """The contributions that things of one kind, such as cues or playlists, make to a score.

        kind     What the things are: "cue", "word", "playlist", "artist", "genre", "popularity", or
                 a key of the scorer's `words`.
        which    Their numbers in the catalogue, or the words themselves if the kind is "word".
        amounts  How much each one adds to the score.

    An explanation can break a score down in two ways: by what the query gave (cues and words), and
    by what links the query to the song (the other kinds). Each breakdown that it gives must add up
    to the whole score.
    """

    kind: str
    which: Integers | Texts
    amounts: Floats


class Weight(NamedTuple):
    """One weight that a model has learned, or was shipped with.

    `importance` is the share that the term's whole signal has in telling songs apart.
    """

    signal: str
    term: str
    context: str
    weight: float
    importance: float | None = None


class Scorer(ABC):
    """A fitted model, which scores songs for queries.

    A subclass must write `top` and `score`, which must agree, and may write `explain`. Threads
    share one scorer, so these methods must not modify it. `ProductScorer`, `CellScorer` and
    `FactorScorer`, in `segue.models`, supply `top` and `score` for common kinds of model.
    """

    learned: Sequence[Weight] = ()  # The night stores these, for the view `model_weights`.

    @property
    def words(self) -> Mapping[str, Words]:
        """The words for each kind of `Parts` that is this scorer's own."""
        return {}

    @abstractmethod
    def top(self, queries: Queries, n: int) -> Lists:
        """Return the n best songs for each query, excluding its cues.

        Order them by falling score, and break ties by the lower song number. Leave out songs that
        the model has no score for, and pad with NONE (-1): the ranker fills those places.
        """

    @abstractmethod
    def score(self, queries: Queries, candidates: Integers) -> Floats:
        """Return the scores of `candidates`, which has a row of song numbers for each query.

        The result has the same shape. The score of a query's own cue is undefined.
        """

    def explain(self, query: Queries, song: int) -> list[Parts]:
        """Break down the song's score for a batch of one query. See `Parts`.

        The default is an empty list, which suits a model whose score is not a sum.
        """
        return []

    def explain_all(self, query: Queries, songs: Sequence[int]) -> list[list[Parts]]:
        """Return `explain` for each song. A scorer may override this to share work among them."""
        return [self.explain(query, song) for song in songs]


class Grid:
    """The values that tuning tries for a parameter, besides its default.

    neighbours: Annotated[int, Grid(10, 50)] = 20
    """

    def __init__(self, *values: object) -> None:
        self.values = values


class Parameters(Section):
    """The parameters of a model, as an immutable pydantic model with a field for each.

    The config file, overrides, validation and tuning all derive from the fields.
    """

    @classmethod
    def grid(cls) -> dict[str, list[object]]:
        """Return the values to try for each parameter that has a `Grid`, default first."""
        return {
            name: list(dict.fromkeys([field.default, *note.values]))
            for name, field in cls.model_fields.items()
            for note in field.metadata
            if isinstance(note, Grid)
        }

    def has_material(self, catalog: Catalog) -> bool:
        """Return whether the catalogue has the data that this model learns from.

        If it does not, the nightly run skips the model.
        """
        return True


class Model(Parameters, ABC):
    """A model that recommends songs for playlists.

    A subclass declares its parameters as fields, and must write `fit`.
    """

    @abstractmethod
    def fit(self, catalog: Catalog) -> Scorer:
        """Learn from the catalogue, without modifying it, and return a scorer.

        Two fits on the same data must give the same scores, so fix the seed of any random draws.
        """

    def fit_with_weights(self, catalog: Catalog, learned: Sequence[Weight]) -> Scorer:
        """Do `fit`, but feel free to keep the weights that were learned from most of the catalogue.

        A night calls this with the `learned` of the scorer that it has just tested.
        """
        return self.fit(catalog)


class ListenerModel(Parameters, ABC):
    """A model that recommends songs for listeners, from all that is known of them.

    A subclass declares its parameters as fields, and must write `fit_listening`.
    """

    @abstractmethod
    def fit_listening(self, listening: Listening) -> Scorer:
        """Learn without modifying the data. The scorer numbers songs as its catalogue does."""
