"""What every kind of shelf has in common. A kind offers songs, and the ranker applies the rules."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import reduce
from operator import add
from pkgutil import resolve_name
from typing import ClassVar, NamedTuple

import numpy as np

from jobs.compute.threads import in_turn
from jobs.models.base import Lists, Queries, Scorer
from jobs.models.blend.signals.base import QueryBatch
from jobs.models.files import Files
from jobs.models.parts.products import only_cells, top_cells, values_at
from jobs.models.ranker import rank
from jobs.models.rules import Rules
from jobs.models.shelves import KINDS
from jobs.models.shelves.stock import Stock
from warehouse.data.arrays import NONE, Floats, Integers, Matrix, count_by_row, empty_matrix


@dataclass(frozen=True)
class ShelfBatch(QueryBatch):
    """Some playlists or listeners, with all that a kind of shelf can go by.

    model    The model that they are served.
    earlier  For each kind that `remembers` and has a shelf, a matrix of queries × songs with what
             that shelf held before.
    files    If only songs with a file are allowed, it says which of the given songs have one. The
             ranker applies that rule, so only a kind that offers few songs needs this.
    """

    stock: Stock
    model: Scorer | None = None
    earlier: Mapping[str, Matrix] = field(default_factory=dict)
    files: Callable[[Integers], Files] | None = None


class Offer(NamedTuple):
    """The songs that a kind has for each query.

    parts   At most ten matrices of queries × songs, each under the reason that it stands for. A
            song's score is their sum, and its reason that of its greatest part. In a reason,
            {artist} stands for the song's artist.
    cues    The songs that the automatic cap per artist goes by, if not all of the query's.
    """

    parts: Mapping[str, Matrix]
    cues: Matrix | None = None


class Filled(NamedTuple):
    """A shelf for each query. One that has too little to offer has no songs.

    `picks` has the place of each song's reason in `reasons`.
    """

    lists: Lists
    titles: Sequence[str]
    reasons: list[str]
    picks: Integers


@dataclass(frozen=True)
class Kind(ABC):
    """A kind of shelf, under its name in `KINDS`, for a shelf of `size` songs."""

    name: str
    size: int

    title: ClassVar[str]
    least: ClassVar[int] = 5  # A shelf with fewer songs is absent, unless its size is smaller.
    repeats: ClassVar[bool] = False  # Whether it offers songs that the listener knows.
    fills: ClassVar[bool] = False  # Whether popular songs fill it up.
    for_playlists: ClassVar[bool] = False  # Whether playlists have it, as well as listeners.
    remembers: ClassVar[bool] = False  # Whether it reads `ShelfBatch.earlier`.

    @abstractmethod
    def offer(self, batch: ShelfBatch) -> Offer: ...

    def titles(self, batch: ShelfBatch, songs: Integers) -> list[str]:
        """Return a title for each query's shelf, which holds these songs."""
        return [self.title] * len(songs)

    def fill(self, batch: ShelfBatch, rules: Rules, spare: int = 0) -> Filled:
        """Return the best offered songs that the rules allow, followed by so many spare ones."""
        offer, queries = self.offer(batch), batch.queries
        scores: Matrix = reduce(add, offer.parts.values())
        if self.repeats:  # A stand-in was never played, and a skipped song is not wanted again.
            rules = rules.barring(queries.stand_ins).barring(queries.skipping)
            rules = rules.barring(queries.disliked)
        cues = queries.cues if offer.cues is None else offer.cues
        rows = replace(queries, cues=cues, own=np.arange(len(queries)), stand_ins=None)
        rows = replace(rows, order=None, timeline=None, idle=None, skipping=None)
        rules = replace(rules, repeats=self.repeats, fills=self.fills, new_artists=0)
        lists = rank(_Offered(scores), rows, self.size, rules, spare, in_turn)
        lists.songs[count_by_row(lists.songs != NONE) < min(self.least, self.size)] = NONE
        picks = np.argmax([values_at(part, lists.songs) for part in offer.parts.values()], axis=0)
        return Filled(lists, self.titles(batch, lists.songs[:, : self.size]), [*offer.parts], picks)


def kind_named(name: str, size: int) -> Kind:
    kind: type[Kind] = resolve_name(KINDS[name])
    return kind(name, size)


class _Offered(Scorer):
    """Scores that are worked out already. A query's `own` is its row."""

    def __init__(self, scores: Matrix) -> None:
        self.scores = only_cells(scores, scores.data > 0)

    def top(self, queries: Queries, n: int) -> Lists:
        songs, scores = top_cells(self.scores[queries.own], n, empty_matrix(queries.cues.shape))
        return Lists(songs, scores, songs != NONE)

    def score(self, queries: Queries, candidates: Integers) -> Floats:
        return values_at(self.scores[queries.own], candidates)
