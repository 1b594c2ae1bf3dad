"""Every key of `segue.toml`, with its default. Models declare their own parameters."""

import re
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    Field,
    PlainValidator,
    PrivateAttr,
    TypeAdapter,
)

from jobs.models import ALL_MODELS, ON_REQUEST
from jobs.models.registry import Registry, variants_in
from jobs.settings.base import MAX_TOP, ModelName, ModelNames, split_commas
from jobs.settings.schedules import Schedule
from jobs.settings.shelves import DEFAULT_SHELVES, Shelves
from jobs.validation import Section, validated
from warehouse.db.location import DEFAULT_CONFIG

if TYPE_CHECKING:
    from jobs.models.base import Parameters

_ADDRESS = re.compile(r"((tcp|tls)://)?([\w.-]+|\[[\da-f:]+\]):(?P<port>\d{1,5})")
_MAX_PORT = 65_535


def _dask_address(address: str) -> str:
    parts = _ADDRESS.fullmatch(address)
    if address and not (parts and int(parts["port"]) <= _MAX_PORT):
        raise ValueError("give the scheduler's address, as in tcp://host:8786")
    return address


def _cap(value: object) -> int | Literal["auto"]:
    if value == "auto":
        return "auto"
    try:
        return TypeAdapter(Annotated[int, Field(ge=0, le=MAX_TOP)]).validate_python(value)
    except ValueError:
        raise ValueError(f'give "auto", or a whole number from 0 to {MAX_TOP}') from None


class RunSettings(Section):
    models: ModelNames = Field(
        default=[name for name in ALL_MODELS if name not in ON_REQUEST],
        description="The models that a night runs",
    )
    default_model: ModelName = Field(default="blend", description="The model served to playlists")
    listener_model: ModelName = Field(default="taste", description="The model served to listeners")
    tuned: bool = Field(default=False, description="Whether models take the winners of tuning")
    top: int = Field(default=20, ge=1, le=MAX_TOP, description="The number of songs in a list")
    evaluate: bool = Field(default=True, description="Whether a night measures its models")
    similar: bool = Field(
        default=True, description="Whether a night finds similar songs and artists"
    )
    keep: int = Field(default=3, ge=1, description="How many runs' lists each model keeps")
    sample: int = Field(
        default=1_000_000,
        ge=0,
        description="The most playlists, or listeners, that a model is fitted on; 0 for all",
    )
    dask: Annotated[str, AfterValidator(_dask_address)] = Field(
        default="", description="The scheduler of a cluster to work on"
    )


class EvaluationSettings(Section):
    playlists: int = Field(default=2000, ge=2, description="The most playlists to test on")
    k: int = Field(default=20, ge=1, le=MAX_TOP, description="How many songs of a list are judged")
    seed: int = Field(default=0, ge=0, lt=2**63, description="The seed of the random splits")
    like: float | None = Field(default=None, description="The lowest rating that is a like")


class TuningSettings(Section):
    playlist_measure: str = Field(
        default="ndcg", description="The metric whose winners are adopted"
    )
    rating_measure: str = Field(default="rmse", description="The same metric for rating models")
    listener_measure: str = Field(
        default="ndcg", description="The same metric for the other models for listeners"
    )


class RuleSettings(Section):
    per_artist: Annotated[int | Literal["auto"], PlainValidator(_cap)] = Field(
        default="auto",
        description='The most songs by one artist in a list: 0 for no cap, or "auto"',
    )
    new_artists: float = Field(
        default=0.2,
        ge=0,
        le=1,
        description="The least share of a listener's list that is by artists new to them",
    )
    other_releases: bool = Field(
        default=False,
        serialization_alias="other_versions",
        description="Allow other versions of a held song",
    )
    avoid: Annotated[list[str], BeforeValidator(split_commas)] = Field(
        default=[], description="Flags or genres of songs that nobody is served"
    )
    nameless: bool = Field(default=False, description="Allow songs that lack the names others have")
    playable: bool = Field(default=False, description="Allow only songs that have a file")
    spread: bool = Field(
        default=True, description="Keep an artist's songs apart in shelves and listeners' lists"
    )


class FeedbackSettings(Section):
    shown_days: int = Field(
        default=3, ge=0, le=365, description="A song rests once it was ignored on so many days"
    )
    listed_days: int = Field(
        default=7, ge=0, le=365, description="Without exposures, it rests after so long in discover"
    )
    rest_days: int = Field(default=28, ge=1, le=365, description="How long a song rests")


class GateSettings(Section):
    max_shrink: float = Field(
        default=0.25,
        ge=0,
        le=1,
        description="Reject a run if the catalogue shrinks by more than this fraction",
    )
    max_drop: float = Field(
        default=0.1,
        ge=0,
        le=1,
        description="Reject a run if the served model's NDCG falls by this fraction",
    )


class Settings(Section):
    """The settings of a job. A change makes a copy."""

    # Whatever may hold a password is kept out of the record of a run.
    db: str | None = Field(default=None, repr=False, exclude=True)
    run: RunSettings = RunSettings()
    evaluation: EvaluationSettings = EvaluationSettings()
    tuning: TuningSettings = TuningSettings()
    rules: RuleSettings = RuleSettings()
    feedback: FeedbackSettings = FeedbackSettings()
    shelves: Shelves = DEFAULT_SHELVES
    gate: GateSettings = GateSettings()
    models: dict[ModelName, dict[str, Any]] = Field(default={}, exclude=True)
    schedules: dict[str, Schedule] = Field(
        default={"nightly": Schedule(), "refresh": Schedule(job="refresh", cron="* * * * *")},
        min_length=1,
        exclude=True,
    )

    _file: Path | None = PrivateAttr(default=None)
    _objects: "dict[str, Parameters]" = PrivateAttr(default={})
    _usual_models: Collection[str] = PrivateAttr(default=RunSettings().models)

    @property
    def files(self) -> list[Path]:
        """The files that hold settings, which no output may replace."""
        return [*filter(None, [self._file, DEFAULT_CONFIG])]

    @property
    def registry(self) -> Registry:
        return Registry(self.models, self._objects)

    @property
    def night_models(self) -> list[str]:
        """The models of this night. Unless `run.models` is set, that includes every variant."""
        is_set = "models" in self.run.model_fields_set
        return self.run.models if is_set else [*self.run.models, *variants_in(self.models)]

    @property
    def usual_models(self) -> Collection[str]:
        """The models of every night. `run.models` may have been narrowed for only this one."""
        return self._usual_models

    def knows(self, model: str) -> bool:
        """Return whether this is one of Segue's models, or one that the settings mention.

        A name in the database is not trusted to say which code to import.
        """
        scheduled = (name for each in self.schedules.values() for name in each.models or ())
        served = self.run.default_model, self.run.listener_model
        return model in {*ALL_MODELS, *self.run.models, *served, *self.models, *scheduled}

    def with_objects(self, models: "Mapping[str, Parameters]") -> Self:
        """Return a copy in which these names stand for these models."""
        copy = self.model_copy()
        copy._objects = {**self._objects, **models}
        return copy

    def with_options(self, section: str, **options: object) -> Self:
        """Return a copy with these keys of a section changed. None leaves a key as it is."""
        given = {name: value for name, value in options.items() if value is not None}
        old: BaseModel = getattr(self, section)
        values = old.model_dump(exclude_unset=True) | given
        new = validated(type(old), values, section, self.registry.own_names)
        return self.model_copy(update={section: new})

    def with_run(self, **options: object) -> Self:
        return self.with_options("run", **options)

    def with_usual_models(self, models: Sequence[str] | None) -> Self:
        """Return a copy in which every night runs these models, and not only the next one."""
        copy = self.with_run(models=models)
        copy._usual_models = copy.night_models
        return copy

    def with_defaults(self, params: Mapping[str, Mapping[str, Any]]) -> Self:
        """Return a copy with these models' parameters wherever the user has set none."""
        models = {name: {**own, **self.models.get(name, {})} for name, own in params.items()}
        return self.model_copy(update={"models": self.models | models})
