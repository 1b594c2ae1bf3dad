"""The rules that every model keeps, as checks that can be run on any model.

Each check's docstring states its rule, and becomes the message when the rule is broken.
"""

from collections import Counter
from collections.abc import Callable, Iterator
from copy import deepcopy
from functools import partial
from typing import NamedTuple

import numpy as np

from jobs.models.base import ListenerModel, Lists, Model, Parameters, Queries, Scorer
from jobs.models.checks import check_array, check_scorer, check_top
from jobs.models.ranker import rank
from jobs.models.ratings.base import Predictor, RatingModel
from warehouse.data.arrays import NONE, Integers, Texts, binary_matrix, empty_matrix
from warehouse.data.catalog import Catalog, Songs, Units
from warehouse.data.listening import Listening
from warehouse.data.ratings import Rated, Ratings
from warehouse.errors import explain

_LENGTH = 8
_PLAYLISTS, _SONGS, _QUERIES = 200, 150, 25
_ROUNDING = 1e-5  # Scores may differ by this fraction of the highest, since sums depend on order.


class _Case(NamedTuple):
    """A synthetic catalogue, the queries to ask, and a way to fit the model on it."""

    about: str
    catalog: Catalog
    queries: Queries
    fit: Callable[[], Scorer]


def broken_rules(model: Parameters) -> list[str]:
    """Return a sentence for each rule that the model breaks, with the first case that shows it."""
    broken: dict[str, str] = {}
    for case in _cases(model):
        for check in _CHECKS:
            try:
                if not check(case):
                    broken.setdefault(
                        str(check.__doc__), f"{check.__doc__} It failed {case.about}."
                    )
            except Exception as error:  # Another package's code may raise anything.
                broken.setdefault(
                    explain(error), f"It raised an error {case.about}. {explain(error)}"
                )
    return list(broken.values())


def _lists_are_well_formed(case: _Case) -> bool:
    """A list holds no cue and no song twice, and its scores are finite and never rise."""
    songs, scores, _ = _top(case.fit(), case.queries)
    for row, listed in enumerate(songs != NONE):
        held = [*songs[row, listed], *case.queries[row : row + 1].cues.indices]
        values = scores[row, listed]
        if len(set(held)) < len(held) or not np.isfinite(values).all():
            return False
        if (np.diff(values) > 0).any():
            return False
    return True


def _top_agrees_with_score(case: _Case) -> bool:
    """top() lists the songs that score() rates highest, with the same scores."""
    scorer, queries = case.fit(), case.queries
    songs, scores, _ = _top(scorer, queries)
    everything = np.tile(np.arange(len(case.catalog.songs)), (len(queries), 1))
    expected = scorer.score(queries, everything)
    check_array("The result of score()", expected, everything.shape)
    is_open = queries.cues.toarray() == 0
    if isinstance(scorer, Predictor):  # Its lists are cut to the scale, and may leave songs out.
        expected, is_open = scorer.on_scale(expected, queries.own[:, np.newaxis]), is_open & False
    for row, listed in enumerate(songs != NONE):
        values, margin = (
            scores[row, listed],
            _ROUNDING * np.abs(scores[songs != NONE]).max(initial=0),
        )
        if not np.allclose(values, expected[row, songs[row, listed]], 0, margin):
            return False
        others = np.delete(np.where(is_open[row], expected[row], -np.inf), songs[row, listed])
        if len(values) and others.max(initial=-np.inf) > values[-1] + margin:
            return False
    return True


def _queries_are_independent(case: _Case) -> bool:
    """A query gets the same list alone as in a batch."""
    scorer, queries = case.fit(), case.queries
    alone = (rank(scorer, queries[row : row + 1], _LENGTH) for row in range(len(queries)))
    return _same(Lists.joined(alone), rank(scorer, queries, _LENGTH))


def _fits_are_repeatable(case: _Case) -> bool:
    """Two fits on the same data give the same lists. Random draws need a fixed seed."""
    return _same(*(rank(case.fit(), case.queries, _LENGTH) for _ in range(2)))


def _inputs_stay_unchanged(case: _Case) -> bool:
    """A model changes neither the catalogue nor the queries, because other models share them."""
    matrices = case.catalog.entries, case.catalog.genres, case.queries.cues
    before = deepcopy(matrices)
    rank(case.fit(), case.queries, _LENGTH)
    return not any((old - new).nnz for old, new in zip(before, matrices, strict=True))


def _explanations_add_up(case: _Case) -> bool:
    """The parts that explain() gives add up to the score, by cue and by what links the song."""
    scorer, query = case.fit(), case.queries[:1]
    songs, scores, _ = _top(scorer, query)
    for song, score in zip(songs[songs != NONE], scores[songs != NONE], strict=True):
        accounts: Counter[bool] = Counter()
        for kind, _, amounts in scorer.explain(query, song):
            accounts[kind in ("cue", "word")] += amounts.sum()
        if not np.allclose(list(accounts.values()), score, rtol=1e-4):
            return False
    return True


_CHECKS = (
    _inputs_stay_unchanged,  # It is first, so that it sees the inputs before any other fit.
    _lists_are_well_formed,
    _top_agrees_with_score,
    _queries_are_independent,
    _fits_are_repeatable,
    _explanations_add_up,
)


def _top(scorer: Scorer, queries: Queries) -> Lists:
    check_scorer(scorer)
    lists = scorer.top(queries, _LENGTH)
    check_top(f"{type(scorer).__name__}.top()", lists, *queries.cues.shape)
    return lists


def _same(one: Lists, other: Lists) -> bool:
    """Allow for rounding, which may also swap songs whose scores are nearly equal."""
    ours, theirs = np.nan_to_num(one.scores), np.nan_to_num(other.scores)
    margin = _ROUNDING * np.abs(ours).max()
    is_tied = np.abs(np.diff(ours, prepend=np.inf, append=ours[:, -1:])) <= 2 * margin
    may_differ = is_tied[:, :-1] | is_tied[:, 1:]
    same_songs = (may_differ | (one.songs == other.songs)).all()
    return bool(same_songs) and np.allclose(ours, theirs, rtol=0, atol=margin)


def _cases(model: Parameters) -> Iterator[_Case]:
    """The queries are those of the last playlists or listeners, which include the empty one."""
    catalog = _synthetic_catalog(_PLAYLISTS, _SONGS)
    if isinstance(model, Model):
        stored, fit = Queries.of_playlists(catalog)[-_QUERIES:], partial(model.fit, catalog)
        yield _Case("for stored playlists", catalog, stored, fit)
        yield _Case("for new playlists", catalog, Queries.of_cues(stored.cues), fit)
    if isinstance(model, RatingModel):
        ratings = _synthetic_ratings(catalog)
        queries = Queries.of_playlists(ratings.catalog)[-_QUERIES:]
        yield _Case("for listeners", ratings.catalog, queries, partial(model.fit_ratings, ratings))
    elif isinstance(model, ListenerModel):
        listening = Listening.of_ratings(_synthetic_ratings(catalog), catalog)
        queries, fit = Queries.of_listeners(listening), partial(model.fit_listening, listening)
        yield _Case("for listeners", listening.catalog, queries[-_QUERIES:], fit)


def _synthetic_catalog(playlists: int, songs: int) -> Catalog:
    """Its last playlist is empty, its last song is unused, and some songs have no artist."""
    random = np.random.default_rng(0)
    held = random.random((playlists, songs)) < 3 / np.arange(4, songs + 4)
    held[-1], held[:, -1] = False, False
    numbers = np.arange(songs)
    artists = np.where(numbers % 5 == 4, NONE, 1 + numbers % 7)
    return Catalog(
        Units.bare(*_identities(playlists)),
        Songs(*_identities(songs), numbers, artists, numbers),
        binary_matrix(np.nonzero(held)[0], np.nonzero(held)[1], (playlists, songs)),
        empty_matrix((playlists, songs)),
        np.array(["even", "odd"], object),
        binary_matrix(numbers[1:] % 2, numbers[1:], (2, songs)),
    ).renumbered()


def _synthetic_ratings(catalog: Catalog) -> Ratings:
    cells = catalog.entries.tocoo()
    stars = np.random.default_rng(0).integers(1, 6, cells.nnz).astype(float)
    rated = Rated(cells.row, cells.col, stars, np.arange(cells.nnz, dtype=float))
    return Ratings.of(catalog, rated, np.tile([1.0, 5.0], (len(catalog.playlists), 1)))


def _identities(count: int) -> tuple[Integers, Texts, Texts]:
    keys = np.array([f"{number:03}" for number in range(count)], object)
    return np.arange(1, count + 1), np.full(count, "synthetic", object), keys
