"""One split of the data, on which every model is fitted and measured alike."""

from abc import ABC, abstractmethod
from typing import ClassVar, Self

from jobs.evaluation.metrics.estimates import Findings
from jobs.models.base import Parameters, Queries, Scorer
from warehouse.catalog import Catalog, Floats, Integers, Matrix


class Testbed(ABC):
    unit: ClassVar[str]  # What intervals and paired tests take to be independent.

    @property
    @abstractmethod
    def catalog(self) -> Catalog:
        """What models may learn from."""

    @abstractmethod
    def fit(self, model: Parameters) -> Scorer: ...

    @abstractmethod
    def measure(self, scorer: Scorer, k: int) -> Findings: ...

    @abstractmethod
    def predict(self, scorer: Scorer, k: int) -> int:
        """Do the work whose cost is measured, and return how many predictions it made."""

    @abstractmethod
    def tested_queries(self) -> tuple[Integers, Queries]:
        """The ids of the units that are tested, and a query for each."""

    @abstractmethod
    def thinned(self, share: float, seed: int) -> Self:
        """The same test, with a share of the training data. A smaller share is within a larger."""

    @abstractmethod
    def with_fakes(self, profiles: Matrix, target: int, noise: Floats, kind: str) -> Self:
        """The same test, after an attack of this kind has added these playlists or listeners.

        `noise` is a standard normal draw for each of their cells.
        """
