"""Describe what the importable Segue offers to programs, in a form that can be compared."""

import inspect
import re
from importlib import import_module
from pkgutil import resolve_name

from pydantic import BaseModel
from sqlalchemy import inspect as inspect_database
from typer.main import get_command

_VARIADIC = (inspect.Parameter.VAR_POSITIONAL, inspect.Parameter.VAR_KEYWORD)


def commands():
    """Each command by its full name, such as `segue study create`."""

    def walk(name, command):
        yield name, command
        for word, inner in getattr(command, "commands", {}).items():
            yield from walk(f"{name} {word}", inner)

    return dict(walk("segue", get_command(resolve_name("segue.cli:app"))))


def flags(command):
    return {flag for option in command.params for flag in option.opts + option.secondary_opts}


def command_inputs(command):
    """How many positional arguments a command takes, and which inputs it cannot do without."""
    positional = [each for each in command.params if each.param_type_name == "argument"]
    options = [each for each in command.params if each.param_type_name == "option"]
    return {
        "positional": len(positional),
        "required_positional": sum(each.required for each in positional),
        "required_flags": sorted(each.opts[0] for each in options if each.required),
    }


def arguments(target):
    """A function's or model's arguments, each as [name, is_required, can_be_positional]."""
    if isinstance(target, type) and issubclass(target, BaseModel):
        return [[name, field.is_required(), False] for name, field in target.model_fields.items()]
    if not inspect.isfunction(target):
        return []
    return [
        [name, each.default is each.empty, each.kind is not each.KEYWORD_ONLY]
        for name, each in inspect.signature(target).parameters.items()
        if each.kind not in _VARIADIC
    ]


def documented_names(docs):
    """Each public name that this text shows, with the arguments of those that users call."""
    found = {}
    for module in map(import_module, ("segue", "segue.models")):
        for name in (name for name in dir(module) if _is_shown(name, docs)):
            target = getattr(module, name)
            if not inspect.ismodule(target):
                found[f"{module.__name__}:{name}"] = target
            for member in _own_members(target):
                if _is_shown(member, docs):
                    found[f"{module.__name__}:{name}.{member}"] = getattr(target, member)
    return {name: arguments(target) for name, target in found.items()}


def examples(checkout):
    """The code blocks of the pages that show programs, by page and language."""
    found = {}
    for page in ("README.md", "docs/python.md", "docs/models.md", "docs/configuration.md"):
        for language, code in re.findall(
            r"```(\w+)\n(.*?)```", (checkout / page).read_text(), re.S
        ):
            found.setdefault(page, {}).setdefault(language, []).append(code)
    return found


def _is_shown(name, docs):
    return not name.startswith("_") and re.search(rf"[`.]{name}\b", docs)


def _own_members(target):
    ours = (
        base
        for base in getattr(target, "__mro__", ())
        if base.__module__.partition(".")[0] in ("segue", "jobs", "warehouse")
    )
    return sorted({name for base in ours for name in vars(base) if not name.startswith("model_")})


def relations(database):
    """The columns of each table and view, in order."""
    with database.read() as connection:
        inspector = inspect_database(connection)
        names = inspector.get_table_names() + inspector.get_view_names()
        return {name: [each["name"] for each in inspector.get_columns(name)] for name in names}
