"""A common interface to the two audiences that get lists: playlists and listeners."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from functools import cached_property, partial
from typing import ClassVar

from sqlalchemy import Table

from jobs.evaluation.listening import ListeningSplit
from jobs.evaluation.metrics.estimates import RMSE, Key
from jobs.evaluation.prediction import RatingSplit
from jobs.evaluation.splits.base import Testbed
from jobs.evaluation.splits.listening import MIN_NIGHTLY_PAIRS, split_listening
from jobs.evaluation.splits.playlists import TOO_SMALL, split_playlists
from jobs.evaluation.splits.protocols import Name, Protocol
from jobs.evaluation.splits.ratings import split_ratings
from jobs.models import LISTENER_MODELS, MODELS, RATING_MODELS
from jobs.models.base import ListenerModel, Model, Parameters, Queries, Scorer
from jobs.models.ratings.base import RatingModel
from jobs.settings import Config
from warehouse.data.catalog import Catalog
from warehouse.data.listening import Listening
from warehouse.data.ratings import Ratings
from warehouse.data.snapshot import NO_LISTENING, NO_PLAYLISTS, NO_RATINGS
from warehouse.errors import BadInputError
from warehouse.schema.results import listener_lists, lists


@dataclass
class Audience(ABC):
    """The data, models and test protocols of one audience. It is false if it has no data."""

    config: Config
    catalog: Catalog

    name: ClassVar[str]
    unit: ClassVar[str]  # One of its members.
    models: ClassVar[Collection[str]]
    table: ClassVar[Table]
    protocols: ClassVar[tuple[Name, ...]]  # The first is the default, and is used nightly.
    lacking: ClassVar[str]  # The message to show when there is no data.
    too_small: ClassVar[str]  # The message to show when there is too little data to evaluate.

    def __bool__(self) -> bool:
        return bool(self.catalog.holdings.nnz)

    @cached_property
    def queries(self) -> Queries:
        """A query for each playlist or listener."""
        return Queries.of_playlists(self.catalog)

    @cached_property
    def usual_models(self) -> list[str]:
        """The models in `run.models` that suit this audience.

        A model that lacks the data it needs is left out, unless the user set `run.models`.
        """
        named = "models" in self.config.run.model_fields_set
        return [
            name
            for name in self.config.run.models
            if self.suits(name)
            and (named or self.config.parameters(name).has_material(self.catalog))
        ]

    @property
    def nightly_protocol(self) -> Protocol:
        return Protocol(name=self.protocols[0], seed=self.config.evaluation.seed)

    def nightly_test(self) -> Testbed | None:
        """Return the split for the nightly evaluation, or None if there is too little data."""
        return next(self.splits(self.nightly_protocol), None)

    @property
    @abstractmethod
    def main_key(self) -> Key:
        """The metric by which models are compared unless the user names another."""

    @abstractmethod
    def suits(self, model: str) -> bool: ...

    @abstractmethod
    def model(self, name: str, **changes: object) -> Parameters: ...

    @abstractmethod
    def fitting(self, model: Parameters) -> Callable[[], Scorer]:
        """Return the work of fitting. It holds no settings, so it may be sent to a cluster."""

    @abstractmethod
    def splits(self, protocol: Protocol, within: Testbed | None = None) -> Iterator[Testbed]:
        """Yield train/test splits of all the data, or of the training data of `within`."""


class PlaylistAudience(Audience):
    name, unit, models, table = "playlists", "playlist", MODELS, lists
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
    lacking, too_small = NO_PLAYLISTS, TOO_SMALL

    @property
    def main_key(self) -> Key:
        return Key("ndcg", self.config.evaluation.k, "playlist")

    def suits(self, model: str) -> bool:
        return self.config.suits_playlists(model)

    def model(self, name: str, **changes: object) -> Parameters:
        return self.config.model(name, **changes)

    def fitting(self, model: Parameters) -> Callable[[], Scorer]:
        assert isinstance(model, Model)
        return partial(model.fit, self.catalog)

    def splits(self, protocol: Protocol, within: Testbed | None = None) -> Iterator[Testbed]:
        catalog = within.catalog if within else self.catalog
        return split_playlists(catalog, protocol, self.config.evaluation.playlists)


class ListenerAudience(Audience):
    name, unit, models, table = "listeners", "listener", LISTENER_MODELS, listener_lists
    protocols = ("holdout", "repeated_holdout", "kfold", "time")
    lacking, too_small = NO_LISTENING, "There are too few plays and ratings to evaluate."

    def __init__(self, config: Config, listening: Listening) -> None:
        super().__init__(config, listening.catalog)
        self.listening = listening

    @cached_property
    def usual_models(self) -> list[str]:
        """Models of ratings are left out if there are no ratings."""
        has_ratings = len(self.listening.heard.rated.songs) > 0
        return [
            name
            for name in super().usual_models
            if has_ratings or not self.config.predicts_ratings(name)
        ]

    @cached_property
    def queries(self) -> Queries:
        return Queries.of_listeners(self.listening)

    def nightly_test(self) -> Testbed | None:
        return super().nightly_test() if len(self.listening) >= MIN_NIGHTLY_PAIRS else None

    @property
    def main_key(self) -> Key:
        return Key("ndcg", self.config.evaluation.k, "listener")

    def suits(self, model: str) -> bool:
        return self.config.suits_listeners(model)

    def model(self, name: str, **changes: object) -> Parameters:
        if self.config.predicts_ratings(name) and not len(self.listening.heard.rated.songs):
            raise BadInputError(f"{name} predicts ratings. {NO_RATINGS}")
        return self.config.listener_model(name, **changes)

    def fitting(self, model: Parameters) -> Callable[[], Scorer]:
        assert isinstance(model, ListenerModel)
        return partial(model.fit_listening, self.listening)

    def splits(self, protocol: Protocol, within: Testbed | None = None) -> Iterator[Testbed]:
        listening = within.training if isinstance(within, ListeningSplit) else self.listening
        testing = self.config.evaluation
        return split_listening(listening, protocol, testing.like, testing.playlists)


class RatingAudience(Audience):
    """The listeners as the models of ratings see them, for the protocols that test estimates."""

    name, unit, models, table = "listeners", "listener", RATING_MODELS, listener_lists
    protocols = ("holdout", "repeated_holdout", "kfold", "time", "one_plus_random")
    lacking, too_small = NO_RATINGS, "There are too few ratings to evaluate."

    def __init__(self, config: Config, ratings: Ratings) -> None:
        super().__init__(config, ratings.catalog)
        self.ratings = ratings

    @property
    def main_key(self) -> Key:
        return RMSE

    def suits(self, model: str) -> bool:
        return self.config.predicts_ratings(model)

    def model(self, name: str, **changes: object) -> Parameters:
        return self.config.rating_model(name, **changes)

    def fitting(self, model: Parameters) -> Callable[[], Scorer]:
        assert isinstance(model, RatingModel)
        return partial(model.fit_ratings, self.ratings)

    def splits(self, protocol: Protocol, within: Testbed | None = None) -> Iterator[Testbed]:
        ratings = within.training if isinstance(within, RatingSplit) else self.ratings
        testing = self.config.evaluation
        return split_ratings(ratings, protocol, testing.like, testing.playlists)
