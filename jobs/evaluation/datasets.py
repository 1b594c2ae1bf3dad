"""The three kinds of data that models are fitted on: playlists, listeners and ratings."""

import logging
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cached_property, partial
from typing import ClassVar

import numpy as np

from jobs.evaluation.metrics.estimates import RMSE, Findings, Key, Tally
from jobs.evaluation.splits.base import Split
from jobs.evaluation.splits.listening import MIN_NIGHTLY_PAIRS, ListeningSplit, split_listening
from jobs.evaluation.splits.playlists import TOO_SMALL, split_playlists
from jobs.evaluation.splits.protocols import Name, Protocol
from jobs.evaluation.splits.ratings import RatingSplit, split_ratings
from jobs.models import DataKind
from jobs.models.base import ListenerModel, Model, Parameters, Queries, Scorer, Weight
from jobs.models.parts.cuts import WINDOW, latest_cut
from jobs.models.ratings.base import RatingModel
from jobs.models.shelves.stock import Stock
from jobs.settings import Settings
from warehouse.data import DAY
from warehouse.data.arrays import NONE
from warehouse.data.catalog import Catalog
from warehouse.data.listening import Listening
from warehouse.data.ratings import Ratings
from warehouse.data.snapshot import describe_lack
from warehouse.errors import BadInputError
from warehouse.units import Unit

log = logging.getLogger(__name__)


@dataclass
class Dataset(ABC):
    """The data, models and test protocols of one kind. It is false if it has no data."""

    settings: Settings
    catalog: Catalog

    kind: ClassVar[DataKind]
    unit: ClassVar[Unit]  # Whom its lists are for.
    protocols: ClassVar[tuple[Name, ...]]  # The first is the default for data without dates.
    _too_small: ClassVar[str]

    def __bool__(self) -> bool:
        return bool(self.catalog.holdings.nnz)

    def queries(self) -> Queries:
        """Return a query for each playlist or listener."""
        return Queries.of_playlists(self.catalog)

    @cached_property
    def stock(self) -> Stock | None:
        """What the shelves are made from."""
        return Stock.of_playlists(self.catalog)

    @cached_property
    def usual_models(self) -> list[str]:
        """The models in `run.models` that suit this dataset.

        A model that lacks the data it needs is left out, unless the user set `run.models`.
        """
        registry, are_named = self.settings.registry, "models" in self.settings.run.model_fields_set
        return [
            name
            for name in self.settings.night_models
            if registry.suits(self.kind, name)
            and (are_named or registry.get(name).has_material(self.catalog))
        ]

    @cached_property
    def usual_protocol(self) -> Protocol:
        """The protocol of a night: the latest four weeks, where the dates allow such a test."""
        seed, timeline = self.settings.evaluation.seed, self.catalog.timeline
        by_time = Protocol(name="time", seed=seed, cut=latest_cut(timeline) if timeline else None)
        if timeline and self._is_mostly_dated and next(self.splits(by_time), None):
            return by_time
        return Protocol(name=self.protocols[0], seed=seed)

    @property
    def _is_mostly_dated(self) -> bool:
        timeline, sizes = self.catalog.timeline, np.diff(self.catalog.holdings.indptr)
        return bool(
            timeline and 2 * np.minimum(np.diff(timeline.starts), sizes).sum() >= sizes.sum()
        )

    @property
    def why_untestable(self) -> str:
        """The message to show when there is too little data to evaluate."""
        if self.catalog.is_sample:
            return f"The sample of {self.unit.plural} is too small to evaluate. Raise run.sample."
        return self._too_small

    def announce_test(self, protocol: Protocol) -> None:
        """Say so if the models are tested on what came next."""
        if protocol.cut is not None:
            log.info(
                "Models are tested on the new songs that %ss took up in the %d days from %s.",
                *(self.unit, WINDOW // DAY, datetime.fromtimestamp(protocol.cut, UTC).date()),
            )

    def nightly_test(self) -> Split | None:
        """Return the split for the nightly evaluation, or None if there is too little data."""
        return next(self.splits(self.usual_protocol), None)

    @property
    def main_key(self) -> Key:
        """The metric by which models are compared unless the user names another."""
        return Key("ndcg", self.settings.evaluation.k, self.unit)

    def scores_by_key(
        self, findings: Findings, key: Key | None = None
    ) -> dict[tuple[str, str], float]:
        """Return each tested unit's value of a metric, or of the main one, by its source and key.

        A listener whom only a file of test ratings names is left out.
        """
        key = key or self.main_key
        if not isinstance(found := findings.get(key), Tally):
            return {}
        numbers = self.catalog.units.numbers_of(found.units)
        tested = self.catalog.units.take(numbers[is_known := numbers != NONE])
        keys = zip(tested.sources, tested.keys, strict=True)
        return dict(zip(keys, found.values(key.metric)[is_known].tolist(), strict=True))

    def model(self, name: str, **changes: object) -> Parameters:
        """Return the named model, unless it cannot be fitted on this data."""
        return self.settings.registry.get_for(self.kind, name, **changes)

    @abstractmethod
    def fitting(self, model: Parameters, learned: Sequence[Weight]) -> Callable[[], Scorer]:
        """Return the work of fitting. It holds no settings, so it may be sent to a cluster.

        `learned` has the weights that the model learned for the night's test, if any.
        """

    @abstractmethod
    def splits(self, protocol: Protocol, within: Split | None = None) -> Iterator[Split]:
        """Yield train/test splits of all the data, or of the training data of `within`."""


class PlaylistData(Dataset):
    kind, unit = "playlists", Unit.PLAYLIST
    protocols = (
        "completion",
        "holdout",
        "repeated_holdout",
        "kfold",
        "time",
        "paper",
        "tail",
        "next_song",
    )
    _too_small = TOO_SMALL

    def fitting(self, model: Parameters, learned: Sequence[Weight]) -> Callable[[], Scorer]:
        assert isinstance(model, Model)
        if learned and self.usual_protocol.cut is None:  # Those from before a cut are weeks old.
            return partial(model.fit_with_weights, self.catalog, learned)
        return partial(model.fit, self.catalog)

    def splits(self, protocol: Protocol, within: Split | None = None) -> Iterator[Split]:
        catalog = within.catalog if within else self.catalog
        return split_playlists(catalog, protocol, self.settings.evaluation.playlists)


class ListenerData(Dataset):
    kind, unit = "listeners", Unit.LISTENER
    protocols = ("holdout", "repeated_holdout", "kfold", "time")
    _too_small = "There are too few plays and ratings to evaluate."

    def __init__(self, settings: Settings, listening: Listening) -> None:
        super().__init__(settings, listening.catalog)
        self.listening = listening

    @cached_property
    def usual_models(self) -> list[str]:
        """Models of ratings are left out without ratings, and from a sample, with a notice.

        They can make lists only for the listeners that they were fitted on. One that is to be
        served stays in, as do all if there is no other model, and so fails with that cause.
        """
        names, served = super().usual_models, self.settings.run.listener_model
        left_out = [name for name in names if self.settings.registry.suits("ratings", name)]
        if len(self.listening.heard.rated.songs):
            left_out = [name for name in left_out if self.catalog.is_sample and name != served]
            if left_out in ([], names):
                return names
            log.warning(
                "Listeners get no new lists from %s. A model of ratings needs every listener, and "
                "there are more than run.sample.",
                ", ".join(left_out),
            )
        return [name for name in names if name not in left_out]

    def queries(self) -> Queries:
        return Queries.of_listeners(self.listening)

    @cached_property
    def stock(self) -> Stock:
        return Stock.of_listeners(self.listening)

    def nightly_test(self) -> Split | None:
        return super().nightly_test() if len(self.listening) >= MIN_NIGHTLY_PAIRS else None

    def model(self, name: str, **changes: object) -> Parameters:
        if self.settings.registry.suits("ratings", name) and not len(
            self.listening.heard.rated.songs
        ):
            raise BadInputError(f"{name} predicts ratings. {describe_lack('ratings')}")
        return super().model(name, **changes)

    def fitting(self, model: Parameters, learned: Sequence[Weight]) -> Callable[[], Scorer]:
        assert isinstance(model, ListenerModel)
        return partial(model.fit_listening, self.listening)

    def splits(self, protocol: Protocol, within: Split | None = None) -> Iterator[Split]:
        listening = within.training if isinstance(within, ListeningSplit) else self.listening
        testing = self.settings.evaluation
        return split_listening(listening, protocol, testing.like, testing.playlists)


class RatingData(Dataset):
    """The listeners as the models of ratings see them, for the protocols that test estimates."""

    kind, unit = "ratings", Unit.LISTENER
    protocols = ("holdout", "repeated_holdout", "kfold", "time", "one_plus_random")
    _too_small = "There are too few ratings to evaluate."

    def __init__(self, settings: Settings, ratings: Ratings) -> None:
        super().__init__(settings, ratings.catalog)
        self.ratings = ratings

    @property
    def main_key(self) -> Key:
        return RMSE

    def fitting(self, model: Parameters, learned: Sequence[Weight]) -> Callable[[], Scorer]:
        assert isinstance(model, RatingModel)
        return partial(model.fit_ratings, self.ratings)

    def splits(self, protocol: Protocol, within: Split | None = None) -> Iterator[Split]:
        ratings = within.training if isinstance(within, RatingSplit) else self.ratings
        testing = self.settings.evaluation
        return split_ratings(ratings, protocol, testing.like, testing.playlists)
