import re
from operator import attrgetter
from pathlib import Path

import pytest

import segue as api
from segue.cli.spelling import ShellSpelling
from tests.released.surface import commands, flags

ROOT = Path(__file__).parents[3]
BELOW = "".join(
    path.read_text(encoding="utf-8")
    for folder in ("jobs", "warehouse", "sql", "segue/api")
    for path in (ROOT / folder).rglob("*")
    if path.suffix in (".py", ".sql")
)


def test_every_option_that_a_message_names_is_a_flag():
    known = {flag for command in commands().values() for flag in flags(command)}
    options = set(re.findall(r"\boption\(['\"](\w+)", BELOW))
    options -= {"skip_unknown", "dump"}  # The command always skips, and a dump is an argument.
    assert len(options) > 20
    assert {ShellSpelling().option(option, ...) for option in options} <= known


def test_every_call_that_a_message_names_is_a_method_and_a_command():
    calls = set(re.findall(r"(?:\bcall\(['\"]|It needs .*\{)([\w.]+)", BELOW))
    assert len(calls) > 10
    for call in calls:
        assert callable(attrgetter(call)(api.connect()))
        command = ShellSpelling().call(call).strip("`")
        assert re.sub(r"import \w+", "import", command) in commands()


@pytest.mark.parametrize("text", ["`sync=True`", "`db.run()`", "`LIMIT 1`"])
def test_a_users_text_in_backticks_is_left_alone(segue, sqlite, text):
    assert repr(text) in segue("recommend", "--playlist", text).err


def test_every_command_has_an_example_and_every_option_has_help():
    for name, command in commands().items():
        if not hasattr(command, "commands"):
            assert re.search(rf"Example: segue (--db \S+ )?{name[6:]}\b", command.help), name
        assert all(option.help for option in command.params), name
        assert ("--k" in flags(command)) == ("--top" in flags(command)), name


def test_a_wrong_choice_is_refused_in_plain_words(segue):
    code, _, message = segue("import", "nonsense", "x")
    assert (code, "Value error" in message, "is not one of" in message) == (2, False, True)
