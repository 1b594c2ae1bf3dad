"""Read a study's design from a TOML file, and write one that states every setting."""

from collections.abc import Collection
from hashlib import sha256
from pathlib import Path
from typing import get_args

import tomlkit
from pydantic import BaseModel
from tomlkit.items import Item, Table

from jobs.models.registry import NAME
from jobs.studies.design import Design
from jobs.validation import validated
from warehouse.db.location import read_config
from warehouse.errors import BadInputError
from warehouse.studies.store import Study
from warehouse.wording import option


def read_design(path: Path | None, variants: Collection[str] = (), **options: object) -> Design:
    """Read a design from a study file, if any. Options that are not None override the file."""
    values = read_config(path) if path else {}
    if options.get("task") and values.get("task", options["task"]) != options["task"]:
        raise BadInputError(f"{path} is not for a {options['task']} study.")
    values |= {name: value for name, value in options.items() if value is not None}
    if "task" not in values:
        raise BadInputError(f"Choose {option('task', 'completion')} or {option('task', 'rating')}.")
    return validated(Design, values, models=variants)


def frozen_design(study: Study) -> Design:
    """Return the design that was stored when the study was created."""
    stored = _frozen(study, study.design)  # It may name variants that the settings have lost since.
    return Design.model_validate_json(stored, context=NAME.findall(stored))


def preregistration(study: Study) -> str:
    """Return the frozen study file, under a header with its creation time and SHA-256."""
    text = _frozen(study, study.file)
    return (
        f"# Frozen {study.created_at:%F %T} UTC, on the catalogue {study.fingerprint}.\n"
        f"# SHA-256 of the lines below: {sha256(text.encode()).hexdigest()}\n{text}"
    )


def _frozen(study: Study, text: str | None) -> str:
    if text is None:
        raise BadInputError(f"{study.name} was run elsewhere: only its responses are here.")
    return text


def as_toml(design: Design) -> str:
    """Return the design as TOML with descriptions as comments, omitting the other task's keys."""
    document = tomlkit.document()
    _fill(document, design, design.task)
    return document.as_string()


def _fill(
    table: tomlkit.TOMLDocument | Table, section: BaseModel, task: str, prefix: str = ""
) -> None:
    values = section.model_dump(mode="json")
    for name, field in type(section).model_fields.items():
        if field.json_schema_extra not in (None, {"task": task}):
            continue
        if not values[name] and not field.default and _holds_tables(field.annotation):
            # TOML would not let the researcher add a [[table]] to `name = []`.
            table.add(tomlkit.comment(f"[[{prefix}{name}]] go at the end. {field.description}"))
            continue
        item: Item
        if isinstance(inner := getattr(section, name), BaseModel):
            item = tomlkit.table()
            _fill(item, inner, task, f"{prefix}{name}.")
        elif isinstance(inner, str):
            item = tomlkit.string(inner, multiline="\n" in inner)
        else:
            item = tomlkit.item(values[name])
        if field.description:
            item.comment(field.description)
        table.add(name, item)


def _holds_tables(annotation: object) -> bool:
    return any(isinstance(a, type) and issubclass(a, BaseModel) for a in get_args(annotation))
