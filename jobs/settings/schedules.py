"""The tables `[schedules.NAME]`, with their imports and exports."""

from dataclasses import fields
from datetime import datetime, timedelta
from pathlib import Path
from typing import Annotated, Any, Literal, Self
from zoneinfo import ZoneInfo

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    create_model,
    model_validator,
)

from jobs.settings.base import Duration, ModelNames
from jobs.settings.times import check_cron, next_time
from jobs.validation import Section
from warehouse.importers import ImportOptions, parse_scale
from warehouse.importers.stream import RowKind, Scale


def _import_options(*left_out: str) -> Any:
    """Return a section that has the fields of `ImportOptions`, and so checks their values."""
    keys: dict[str, Any] = {
        option.name: (option.type, getattr(ImportOptions(), option.name))
        for option in fields(ImportOptions)
        if option.name not in left_out
    }
    keys["scale"] = Annotated[Scale | None, BeforeValidator(_scale)], None
    return create_model("ImportSettings", __base__=Section, **keys)


def _scale(value: object) -> object:
    return parse_scale(value) if isinstance(value, str) else value


ImportSettings = _import_options()
_UnattendedImportSettings = _import_options("force", "dry_run")


class ImportStep(_UnattendedImportSettings):  # type: ignore[misc,valid-type]
    """One import of a schedule: what to read, and the options of an import."""

    kind: RowKind
    paths: list[Path] = Field(default=[])
    url: str | None = Field(default=None, alias="from", repr=False)
    query: Path | None = None

    @property
    def options(self) -> dict[str, Any]:
        """The arguments of `ImportOptions`."""
        return {name: getattr(self, name) for name in _UnattendedImportSettings.model_fields}

    @model_validator(mode="after")
    def _has_one_input(self) -> Self:
        if bool(self.paths) == bool(self.query) or (self.url and not self.query):
            raise ValueError("give either paths, or from and query")
        return self


class ExportStep(Section):
    """One folder of shelves that a schedule keeps current."""

    folder: Path
    listener: str | None = None
    source: str | None = None
    format: Literal["m3u8", "jspf", "listenbrainz"] = "m3u8"


class Schedule(Section):
    job: Literal["night", "refresh"] = "night"
    cron: Annotated[str, AfterValidator(check_cron)] = "0 3 * * *"
    timezone: ZoneInfo = ZoneInfo("UTC")
    models: ModelNames | None = Field(
        default=None, description="The models to run, in place of run.models"
    )
    imports: list[ImportStep] = Field(default=[], description="The imports to do first, in order")
    exports: list[ExportStep] = Field(default=[], description="The shelves to write afterwards")
    report: Path | None = Field(default=None, description="Where to write the page after each try")
    time_limit: Duration = timedelta(hours=4)
    retries: int = Field(default=2, ge=0, le=100)
    retry_after: Duration = timedelta(minutes=5)

    @model_validator(mode="after")
    def _suits_its_job(self) -> Self:
        if self.job == "refresh" and self.models:
            raise ValueError("a refresh uses the served models, so it takes no models")
        return self

    @property
    def attempts(self) -> int:
        """How often a slot is tried. Unless `retries` is set, a refresh waits for its next slot."""
        return 1 + (
            self.retries if self.job == "night" or "retries" in self.model_fields_set else 0
        )

    def next_after(self, moment: datetime) -> datetime:
        return next_time(self.cron, self.timezone, moment)
