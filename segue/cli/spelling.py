"""Spell the options and calls that messages name as flags and commands."""

import shlex

from warehouse.wording import Spelling

# Whatever is not listed has the same name on the command line, with dashes for underscores.
_FLAGS = {
    "artists": "--artist",
    "columns": "--column",
    "hypotheses": "--hypothesis",
    "settings": "--set",
    "songs": "--song",
    "targets": "--target",
    "url": "--from",
}
_OPPOSITES = {"title_first": "--artist-first"}
_COMMANDS = {
    "add_genres": "genres",
    "blocks": "block",
    "correct_credit": "correct-credit",
    "experiments": "experiment",
    "reports": "report",
    "studies": "study",
    "tokens": "token",
    "upgrade": "db upgrade",
}


class ShellSpelling(Spelling):
    """Spells them for the command line.

    >>> ShellSpelling().call("run", models=["nmf", "bayes"], force=True)
    '`segue run --models nmf,bayes --force`'
    """

    def option(self, name: str, value: object) -> str:
        if value is False:
            return _OPPOSITES.get(name, _flag(f"no_{name}"))
        if isinstance(value, dict):  # The flag is repeated for each pair.
            return " ".join(f"{_flag(name)} {key}={each}" for key, each in value.items())
        return _flag(name) if value is True or value is ... else f"{_flag(name)} {_typed(value)}"

    def call(self, method: str, *arguments: object, **options: object) -> str:
        command = [_COMMANDS.get(name, name.replace("_", " ")) for name in method.split(".")]
        flags = [self.option(name, value) for name, value in options.items()]
        return f"`{' '.join(['segue', *command, *map(_typed, arguments), *flags])}`"


def _flag(name: str) -> str:
    return _FLAGS.get(name, f"--{name.replace('_', '-')}")


def _typed(value: object) -> str:
    if isinstance(value, list):
        return ",".join(map(str, value))
    text = "FILE" if value is ... else str(value)
    return shlex.quote(text) if " " in text else text
