"""A design as a TOML file: read the researcher's, and write one that states every choice."""

from pathlib import Path

import tomlkit
from pydantic import BaseModel
from tomlkit.items import Item, Table

from jobs.config import validated
from jobs.studies.design import Design
from warehouse.errors import BadInputError
from warehouse.location import read_config
from warehouse.studies import Study


def read_design(path: Path | None, **options: object) -> Design:
    """The file's choices, and over them those options that were given."""
    values = read_config(path) if path else {}
    if options.get("task") and values.get("task", options["task"]) != options["task"]:
        raise BadInputError(f"{path} is not for a {options['task']} study.")
    values |= {name: value for name, value in options.items() if value is not None}
    if "task" not in values:
        raise BadInputError("Choose --task completion or --task rating.")
    return validated(Design, values)


def frozen_design(study: Study) -> Design:
    if study.design is None:
        raise BadInputError(f"{study.name} was run elsewhere: only its responses are here.")
    return Design.model_validate_json(study.design)


def as_toml(design: Design) -> str:
    """With each key's description as a comment, and without the other task's sections."""
    document = tomlkit.document()
    _fill(document, design, design.task)
    return document.as_string()


def _fill(table: tomlkit.TOMLDocument | Table, section: BaseModel, task: str) -> None:
    values = section.model_dump(mode="json")
    for name, field in type(section).model_fields.items():
        if field.json_schema_extra not in (None, {"task": task}):
            continue
        item: Item
        if isinstance(inner := getattr(section, name), BaseModel):
            item = tomlkit.table()
            _fill(item, inner, task)
        elif isinstance(inner, str):
            item = tomlkit.string(inner, multiline="\n" in inner)
        else:
            item = tomlkit.item(values[name])
        if field.description:
            item.comment(field.description)
        table.add(name, item)
