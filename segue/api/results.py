"""What the jobs that have more than one table to show return."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from html import escape
from pathlib import Path

from segue.api.table import Table


class _Shown(ABC):
    """A result that shows as a heading and a few tables."""

    @abstractmethod
    def _parts(self) -> tuple[str, list[Table]]: ...

    def __repr__(self) -> str:
        heading, tables = self._parts()
        return "\n\n".join([heading, *map(repr, tables)])

    def _repr_html_(self) -> str:
        heading, tables = self._parts()
        return f"<p>{escape(heading)}</p>" + "".join(table._repr_html_() for table in tables)


@dataclass(frozen=True, repr=False)
class Run(_Shown):
    """A finished run.

    Attributes:
        id: Its id in the table `runs`.
        status: "published". A run that is rejected, or fails, raises an error instead.
        leaderboard: The published models for playlists, best first.
        listener_leaderboard: The same for listeners.
        rating_leaderboard: The models of ratings, by how well they predict them.
        evaluated: Whether this run measured its models. If not, the boards are of earlier runs.
        served: The model that playlists are served now. That is `run.default_model` once it has
            lists. Until then it is the one served before, or else one of this run's.
        served_to_listeners: The same for listeners, by `run.listener_model`.
        serving: A sentence on each model that anybody gets, as an arm of an A/B test or otherwise.
    """

    id: int
    status: str
    leaderboard: Table
    rating_leaderboard: Table
    evaluated: bool
    served: str | None
    listener_leaderboard: Table
    served_to_listeners: str | None
    serving: str

    def _parts(self) -> tuple[str, list[Table]]:
        boards = [self.leaderboard, self.listener_leaderboard, self.rating_leaderboard]
        shown = [board for board in boards if board and self.evaluated]
        return f"Run {self.id} is {self.status}. {self.serving}", shown


@dataclass(frozen=True, repr=False)
class Evaluation(_Shown):
    """A finished evaluation.

    Attributes:
        id: Its id in the table `runs`.
        metrics: A row for each model, metric and segment, as in the view `all_metrics`.
        comparisons: The paired tests between models, as in the view `model_comparisons`.
        summary: The main figures in a few small tables. The first has a row for each model.
    """

    id: int
    metrics: Table
    comparisons: Table
    summary: list[Table]

    def _parts(self) -> tuple[str, list[Table]]:
        return f"Evaluation {self.id}", self.summary


@dataclass(frozen=True, repr=False)
class Tuning(_Shown):
    """A finished search for the best parameters.

    Attributes:
        id: Its id in the table `runs`.
        winners: Each model's best parameters by each metric, as in the view `tuning_winners`.
        metrics: How every candidate did on the validation split.
        summary: The winners by the main metrics.
    """

    id: int
    winners: Table
    metrics: Table
    summary: Table

    def _parts(self) -> tuple[str, list[Table]]:
        return f"Tuning {self.id}", [self.summary]


@dataclass(frozen=True, repr=False)
class Status(_Shown):
    """The state of a database.

    Attributes:
        facts: What is published, what is due, and the last error.
        problems: What needs attention, in the same columns. It is empty when all is well.
        to_prometheus: Call it for the same in Prometheus' text format.
    """

    facts: Table
    problems: Table
    to_prometheus: Callable[[], str]

    def _parts(self) -> tuple[str, list[Table]]:
        heading = "There are problems." if self.problems else "All is well."
        return heading, [Table(self.facts.columns, self.facts.tuples + self.problems.tuples)]


@dataclass(frozen=True, repr=False)
class GenreSearch(_Shown):
    """What a search for genres found.

    Attributes:
        outcomes: A row for each route that was taken: the dump, the API, and inference.
        failed: The number of songs for which the API gave no answer. The next search asks again.
    """

    outcomes: Table
    failed: int

    def _parts(self) -> tuple[str, list[Table]]:
        return f"Songs without an answer: {self.failed:,}", [self.outcomes]


@dataclass(frozen=True, repr=False)
class StudyAnalysis(_Shown):
    """The analysis of a user study.

    Attributes:
        results: Every statistic, as in the view `study_results`.
        summary: The main ones.
        figures: The image files that were written.
    """

    results: Table
    summary: Table
    figures: list[Path]

    def _parts(self) -> tuple[str, list[Table]]:
        return "Study analysis", [self.summary]
