"""Segue's own recommenders in the accuracy benchmarks, and how two recommenders are compared."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from functools import partial
from itertools import product
from typing import Any, NamedTuple

from jobs.evaluation.metrics.estimates import margin_of_mean
from jobs.models.base import Queries
from jobs.models.ranker import rank
from jobs.models.registry import Registry
from jobs.models.rules import Rules
from warehouse.data.arrays import Floats, Integers
from warehouse.data.catalog import Catalog

K = 20
TRIALS = 8
DEFAULT, BASELINE = "blend", "noisy_bayes, first artists"

Recommender = Callable[[Queries], Integers]


class Contestant(NamedTuple):
    name: str
    fit: Callable[..., Recommender]  # From a catalogue and a setting.
    settings: Sequence[dict[str, Any]] = ({},)
    tasks: Collection[str] = ()  # The tasks that it enters, if not all.
    max_playlists: float = float("inf")  # Past this, it would not fit in memory.


def paired_ratio(ours: Floats, theirs: Floats, digits: int) -> str:
    """Format the ratio of the means with its paired 95% interval, by the delta method."""
    ratio = ours.mean() / theirs.mean()
    margin = margin_of_mean(ours - ratio * theirs) / theirs.mean()
    return f"{ratio:.{digits}f} ± {margin:.{digits}f}"


def tuned(name: str, fit: Callable[..., Recommender], **grid: Sequence[Any]) -> Contestant:
    """Return a contestant that sees the cues as a set, and so enters no task of order."""
    settings = [dict(zip(grid, values, strict=True)) for values in product(*grid.values())]
    assert len(settings) == TRIALS
    return Contestant(name, fit, settings, ("3 songs", "70% given"))


def _ours(name: str, catalog: Catalog, *, served: bool = False, **setting: Any) -> Recommender:
    scorer = type(Registry().get(name))(**setting).fit(catalog)
    rules = Rules.only(catalog.is_used)
    if served:
        usual = Rules.of(catalog, per_artist="auto", nameless=False)
        rules = replace(usual, blocked=usual.blocked | rules.blocked)
    return lambda queries: rank(scorer, queries, K, rules).songs


def _baseline(catalog: Catalog) -> Recommender:
    return _ours("noisy_bayes", replace(catalog, credits=None))


OURS = [
    Contestant(DEFAULT, partial(_ours, "blend")),
    Contestant("blend, with the serving rules", partial(_ours, "blend", served=True)),
    Contestant("blend, shipped weights", partial(_ours, "blend", learn=False)),
    Contestant("next_song", partial(_ours, "next_song"), tasks=["the next song"]),
    Contestant(BASELINE, _baseline),
    Contestant("noisy_bayes", partial(_ours, "noisy_bayes")),
    tuned(
        "playlist_knn",
        partial(_ours, "playlist_knn"),
        neighbours=[5, 10, 20, 50, 100, 200, 400, 800],
    ),
    tuned("rp3beta", partial(_ours, "rp3beta"), alpha=[0.3, 0.7], beta=[0, 0.3], keep=[100, 500]),
]
