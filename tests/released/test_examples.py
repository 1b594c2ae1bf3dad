"""The examples in the docs of the latest release still run as they stand."""

import json
import shlex
import shutil
from pathlib import Path

import pytest

from jobs.demo import import_synthetic

TESTS = Path(__file__).parents[1]
EXAMPLES = json.loads((TESTS / "released/223b0f3/examples.json").read_text())
README, MODELS = EXAMPLES["README.md"], EXAMPLES["docs/models.md"]


@pytest.fixture(autouse=True)
def _files():
    Path("playlists.csv").write_text(README["csv"][0])
    shutil.copy(TESTS / "warehouse/importers/plays/my_spotify_data.zip", ".")


def run_commands(segue, scripts):
    commands = ("\n" + "".join(scripts)).split("\nsegue ")[1:]
    assert len(commands) > 3
    for command in commands:
        result = segue(*shlex.split(command, comments=True))
        assert result.code == 0, (command, result.err)


def test_the_readmes_commands(segue):
    run_commands(segue, README["sh"][1:])


@pytest.mark.parametrize(
    ("page", "word"), [("README.md", "Harbour"), ("docs/python.md", "Overlap")]
)
def test_the_python_examples(page, word, capsys):
    exec("\n".join(EXAMPLES[page]["python"]), {"__name__": "notebook"})
    assert word in capsys.readouterr().out


def test_the_examples_on_models_and_settings(segue, sqlite, monkeypatch):
    import_synthetic(sqlite, 60, 100)
    Path("more.csv").write_text(README["csv"][0] + "Evening,Milo,Pier\n")
    assert segue("import", "playlists", "more.csv").code == 0
    Path("released_defaults.toml").write_text(EXAMPLES["docs/configuration.md"]["toml"][0])
    assert segue("--config", "released_defaults.toml", "run", "--models", "blend").code == 0
    run_commands(segue, MODELS["sh"])
    assert segue("sql", MODELS["sql"][0], "--json").rows
    Path("my_models.py").write_text(MODELS["python"][0])
    Path("segue.toml").write_text(MODELS["toml"][0])
    monkeypatch.syspath_prepend(Path.cwd())
    assert segue("run", "--no-evaluate").code == 0
