"""Respell the Python that a message mentions as the command line's flags and commands."""

import ast
import re

_CODE = re.compile(r"`(db\.[\w.]+\([^`]*\)|[a-z_]+=[^`]*)`")
# Whatever is not listed has the same name on the command line, with dashes for underscores.
_FLAGS = {
    "artists": "--artist",
    "columns": "--column",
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
    "upgrade": "db upgrade",
}


def for_the_shell(message: str) -> str:
    """Return the message with each option and call in backticks respelled.

    >>> for_the_shell("Keep both with another `source=`, or use `replace=True`.")
    'Keep both with another --source, or use --replace.'
    >>> for_the_shell("Run `db.run(models=['nmf', 'bayes'])`, then `db.studies.analyse('pilot')`.")
    'Run `segue run --models nmf,bayes`, then `segue study analyse pilot`.'
    """
    return _CODE.sub(_respell, message)


def _respell(found: re.Match[str]) -> str:
    code = found[1]
    if code.endswith("=") and code[:-1].isidentifier():
        return _flag(code[:-1])
    try:
        call = ast.parse(code if code.startswith("db.") else f"db({code})", mode="eval").body
        if not isinstance(call, ast.Call):
            return found[0]
        words = [_typed(ast.literal_eval(argument)) for argument in call.args]
        words += [_option(str(each.arg), ast.literal_eval(each.value)) for each in call.keywords]
    except (SyntaxError, ValueError):  # It is not ours, but part of something that a user wrote.
        return found[0]
    methods = ast.unparse(call.func).split(".")[1:]
    command = [_COMMANDS.get(method, method.replace("_", " ")) for method in methods]
    return f"`{' '.join(['segue', *command, *words])}`" if command else " ".join(words)


def _flag(name: str) -> str:
    return _FLAGS.get(name, f"--{name.replace('_', '-')}")


def _option(name: str, value: object) -> str:
    if value is False:
        return _OPPOSITES.get(name, _flag(f"no_{name}"))
    return _flag(name) if value is True else f"{_flag(name)} {_typed(value)}"


def _typed(value: object) -> str:
    if isinstance(value, dict):
        return " ".join(f"{key}={each}" for key, each in value.items())
    if isinstance(value, list):
        return ",".join(map(str, value))
    return "FILE" if value is ... else str(value)
