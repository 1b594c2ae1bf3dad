"""The options of an evaluation or tuning run, and the splits and candidates they produce."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import chain, product
from math import prod
from pathlib import Path
from typing import Annotated, Any, NamedTuple

import numpy as np
from pydantic import AfterValidator, Field, model_validator

from jobs.evaluation.datasets import Dataset, ListenerData, PlaylistData, RatingData
from jobs.evaluation.paper.choice_sets import ChoiceSetSampler, Foils
from jobs.evaluation.paper.selection import THRESHOLD
from jobs.evaluation.paper.split import PaperSplit
from jobs.evaluation.splits.base import Split
from jobs.evaluation.splits.playlists import CUE_COUNTS
from jobs.evaluation.splits.protocols import Name, Protocol
from jobs.evaluation.splits.ratings import withhold
from jobs.models import MODELS_FOR, DataKind
from jobs.models.base import Parameters
from jobs.settings import Settings
from jobs.settings.base import ModelNames
from jobs.settings.loading import parse_value
from jobs.validation import Section
from warehouse.data.snapshot import Snapshot, describe_lack
from warehouse.errors import BadInputError
from warehouse.importers import ImportOptions, read_rating_keys
from warehouse.wording import option

MAX_CANDIDATES = 1000  # The limit applies to each model separately.
DEFAULT_ATTACK = 0.05  # Fake profiles per real one, used when only `targets` is given.
_UNTESTABLE = {
    "time": "A time split needs times on both sides of its cut: added_at, played_at or rated_at.",
    "one_plus_random": "No rating at the top of the scale could be withheld.",
}


class Candidate(NamedTuple):
    """A model with one setting of its parameters."""

    name: str
    model: Parameters
    label: str  # The name and the parameters that the run varies, as in "item_knn keep=50".


def _checked_claim(text: str) -> str:
    from jobs.evaluation.comparison import Hypothesis

    Hypothesis.parse(text)
    return text


class EvaluationOptions(Section):
    """The options of an evaluation or tuning run, stored before anything is measured."""

    kind: DataKind | None = None  # None infers it from the models and the data.
    models: ModelNames | None = None
    source: str | None = None
    protocol: Name | None = None
    test: Path | None = None
    test_share: float = Field(default=0.2, gt=0, lt=1)
    folds: int = Field(default=5, ge=2, le=100)
    vary: list[str] = Field(default=[], description="Each is MODEL.PARAM=VALUE,VALUE,...")
    hypotheses: list[Annotated[str, AfterValidator(_checked_claim)]] = Field(default=[])
    growth: list[Annotated[float, Field(gt=0, le=1)]] = Field(default=[], max_length=20)
    attack: float | None = Field(default=None, gt=0, le=1, description="Fakes per real one")
    targets: list[str] = Field(default=[], max_length=100)
    foils: Foils = "uniform"
    threshold: float = Field(default=THRESHOLD, ge=0, le=1)

    @model_validator(mode="before")
    @classmethod
    def _targets_imply_an_attack(cls, values: dict[str, Any]) -> dict[str, Any]:
        needs_default = values.get("targets") and values.get("attack") is None
        return values | {"attack": DEFAULT_ATTACK} if needs_default else values

    def dataset(self, settings: Settings, snapshot: Snapshot) -> Dataset:
        """Return the playlists or listeners to evaluate on, limited to `source` if it is set."""
        source, catalog = self.source, snapshot.catalog
        dataset: Dataset
        match self.kind or self._inferred_kind(settings, snapshot):
            case "playlists":
                if source is not None:
                    others = np.flatnonzero(catalog.playlists.sources != source)
                    catalog = catalog.extrapolated(0).without(others)
                dataset = PlaylistData(settings, catalog)
            case "listeners":
                listening = snapshot.listening
                listening = listening if source is None else listening.of_source(source)
                dataset = ListenerData(settings, listening)
            case "ratings":
                ratings = snapshot.ratings if source is None else snapshot.ratings.of_source(source)
                dataset = RatingData(settings, ratings)
        if not dataset:
            absent = f"The source {self.source!r} has no {dataset.kind}."
            raise BadInputError(absent if self.source else describe_lack(dataset.kind))
        return dataset

    @property
    def latest_share(self) -> float | None:
        """The share of the plays that a snapshot must sum apart, for a test by time."""
        return self.test_share if self.protocol == "time" else None

    def _inferred_kind(self, settings: Settings, snapshot: Snapshot) -> DataKind:
        named = self.models or _parse_varied(self.vary)
        for_listeners = [name for name in named if not settings.registry.suits("playlists", name)]
        if self.test:
            return "ratings"
        if for_listeners:
            return (
                "ratings"
                if all(settings.registry.suits("ratings", name) for name in for_listeners)
                else "listeners"
            )
        if snapshot.catalog.entries.nnz or not snapshot.listening:
            return "playlists"
        return "ratings" if snapshot.ratings else "listeners"

    def protocol_for(self, dataset: Dataset) -> str:
        """Return the name of the protocol to use, and reject options that conflict with it."""
        if self.test and (self.protocol or not isinstance(dataset, RatingData)):
            raise BadInputError(
                f"{option('test')} names ratings to withhold, in place of a {option('protocol')}."
            )
        if self.protocol and self.protocol not in dataset.protocols:
            raise BadInputError(
                f"The protocols for {dataset.kind}: {', '.join(dataset.protocols)}."
            )
        if self.protocol != "paper" and self.model_fields_set & {"foils", "threshold"}:
            raise BadInputError(
                f"{option('foils')} and {option('threshold')} apply only to "
                f"{option('protocol', 'paper')}."
            )
        if "test_share" in self.model_fields_set and not self.protocol and not self.test:
            return "holdout"
        return "test_file" if self.test else self.protocol or dataset.usual_protocol.name

    def splits(self, dataset: Dataset) -> Iterator[Split]:
        """Return at least one train/test split. Splits are built lazily to save memory."""
        name, seed = self.protocol_for(dataset), dataset.settings.evaluation.seed
        if self.test and isinstance(dataset, RatingData):
            return iter([_withhold_file(dataset, self.test)])
        if name == "paper":
            return iter([self._paper_split(dataset)])
        cut = None if "test_share" in self.model_fields_set else dataset.usual_protocol.cut
        folds = dataset.splits(
            Protocol(name=name, test_share=self.test_share, folds=self.folds, seed=seed, cut=cut)
        )
        if (first := next(folds, None)) is None:
            raise BadInputError(_UNTESTABLE.get(name, dataset.why_untestable))
        return chain([first], folds)

    def candidates(self, dataset: Dataset, *, whole_grid: bool = False) -> list[Candidate]:
        """Return a candidate for each model and each combination of its varied parameters.

        With `whole_grid`, a model that `vary` does not name uses its own grid, except for the
        parameters that the user has set.
        """
        varied = _parse_varied(self.vary)
        names = self.models or list(varied) or dataset.usual_models
        if strays := set(varied) - set(names):
            raise BadInputError(f"{min(strays)} is varied, but is not among {option('models')}.")
        if not names:
            raise BadInputError(
                f"Name models for {dataset.kind}: {', '.join(MODELS_FOR[dataset.kind])}."
            )
        if self.protocol == "paper":
            # Popularity is the control: even its scores fall from playlist to genre to the rest.
            names = [*names, "popularity"]
        candidates: list[Candidate] = []
        for name in dict.fromkeys(names):
            model, grid = dataset.model(name), varied.get(name, {})
            if whole_grid and not grid:
                grid = {p: v for p, v in model.grid().items() if p not in model.model_fields_set}
            tried = (dataset.model(name, **each) for each in combinations(name, grid))
            candidates += _labelled(name, [*{repr(each): each for each in tried}.values()])
        return candidates

    def _paper_split(self, dataset: Dataset) -> Split:
        catalog, testing = dataset.catalog, dataset.settings.evaluation
        usable = np.ones(len(catalog.songs), bool)
        sampler = ChoiceSetSampler.of(catalog, usable, max(CUE_COUNTS), self.foils, testing.seed)
        if not (choice_sets := sampler.choice_sets(testing.playlists)):
            raise BadInputError(sampler.what_is_missing())
        return PaperSplit.of(sampler.catalog, choice_sets, self.threshold)


def _labelled(name: str, models: Sequence[Parameters]) -> Iterator[Candidate]:
    settings = [model.model_dump() for model in models]
    varied = [p for p, first in settings[0].items() if any(each[p] != first for each in settings)]
    for model, params in zip(models, settings, strict=True):
        yield Candidate(name, model, " ".join([name, *(_assigned(p, params[p]) for p in varied)]))


def _assigned(parameter: str, value: object) -> str:
    return f"{parameter}={str(value).lower() if isinstance(value, bool) else value}"


def _parse_varied(assignments: Sequence[str]) -> dict[str, dict[str, list[object]]]:
    varied: dict[str, dict[str, list[object]]] = {}
    for assignment in assignments:
        name, _, values = assignment.partition("=")
        model, _, parameter = name.strip().rpartition(".")
        if not (model and values):
            raise BadInputError(f"Write {assignment!r} as in user_knn.neighbours=10,20,40.")
        varied.setdefault(model, {})[parameter] = [*map(parse_value, values.split(","))]
    return varied


def combinations(name: str, grid: Mapping[str, Sequence[object]]) -> list[dict[str, object]]:
    """Return every combination of the grid's values, or raise if there are too many."""
    if (size := prod(map(len, grid.values()))) > MAX_CANDIDATES:
        raise BadInputError(
            f"{name} would have {size:,} settings. The limit is {MAX_CANDIDATES:,}."
        )
    return [dict(zip(grid, values, strict=True)) for values in product(*grid.values())]


def _withhold_file(dataset: RatingData, path: Path) -> Split:
    """Return a split whose test set is the ratings listed in the file."""
    ratings, testing = dataset.ratings, dataset.settings.evaluation
    given = read_rating_keys(path, ImportOptions())
    named = {listener for listener, _, _ in given}
    theirs = np.array([key in named for key in ratings.listeners.keys])
    sources = sorted(set(ratings.listeners.sources[theirs]))
    if not sources:
        raise BadInputError(f"No listener in {path} is in the database. Import the ratings first.")
    if len(sources) > 1:
        raise BadInputError(
            f"The listeners in {path} could be of {', '.join(sources)}: use {option('source')}."
        )
    split = withhold(ratings, given, testing.like, testing.playlists)
    if not split.training:
        raise BadInputError(f"{path} withholds every rating, and leaves nothing to learn from.")
    return split
