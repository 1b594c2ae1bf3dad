"""Name an option or a call in a message, as the user would type it.

Messages are spelled for Python, unless the program installs another spelling, as the command does.
"""

from types import EllipsisType


class Spelling:
    """Spells options and calls for Python. A value of `...` stands for any value."""

    def option(self, name: str, value: object) -> str:
        return f"`{name}={'' if isinstance(value, EllipsisType) else repr(value)}`"

    def call(self, method: str, *arguments: object, **options: object) -> str:
        given = ["..." if each is ... else repr(each) for each in arguments]
        given += [f"{name}={value!r}" for name, value in options.items()]
        return f"`db.{method}({', '.join(given)})`"


_spelling = Spelling()


def use_spelling(spelling: Spelling) -> None:
    """Spell all later messages of this process in this way."""
    global _spelling
    _spelling = spelling


def option(name: str, value: object = ...) -> str:
    """Name a keyword argument of the API, with or without a value.

    >>> f"Keep both with another {option('source')}, or use {option('replace', True)}."
    'Keep both with another `source=`, or use `replace=True`.'
    """
    return _spelling.option(name, value)


def call(method: str, *arguments: object, **options: object) -> str:
    """Name a call of a method of `segue.Database`.

    >>> call("studies.analyse", "pilot")
    "`db.studies.analyse('pilot')`"
    """
    return _spelling.call(method, *arguments, **options)
