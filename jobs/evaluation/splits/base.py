"""The interface of a data split on which every model is fitted and measured in the same way."""

from abc import ABC, abstractmethod
from typing import ClassVar, Self

from jobs.evaluation.metrics.estimates import Findings
from jobs.models.base import Parameters, Queries, Scorer
from warehouse.data.catalog import Catalog, Floats, Integers, Matrix


class Testbed(ABC):
    unit: ClassVar[str]  # What intervals and paired tests treat as one independent observation.

    @property
    @abstractmethod
    def catalog(self) -> Catalog:
        """The training data, which is all that models may learn from."""

    @abstractmethod
    def fit(self, model: Parameters) -> Scorer: ...

    @abstractmethod
    def measure(self, scorer: Scorer, k: int) -> Findings: ...

    def judge(self, model: Parameters, k: int) -> Findings:
        """Fit the model on the training data, and measure it."""
        return self.measure(self.fit(model), k)

    @abstractmethod
    def predict(self, scorer: Scorer, k: int) -> int:
        """Do the work whose cost is measured, and return how many predictions it made."""

    @abstractmethod
    def tested_queries(self) -> tuple[Integers, Queries]:
        """Return the ids of the tested playlists or listeners, and a query for each."""

    @abstractmethod
    def thinned(self, share: float, seed: int) -> Self:
        """Return a copy with only this share of the training data.

        For the same seed, a smaller share is a subset of a larger one.
        """

    @abstractmethod
    def with_fakes(self, profiles: Matrix, target: int, noise: Floats, kind: str) -> Self:
        """Return a copy with an attack's fake playlists or listeners added to the training data.

        `noise` has a standard normal draw for each stored cell of `profiles`.
        """
