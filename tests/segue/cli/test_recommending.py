import csv
import re
import subprocess
import sys
from pathlib import Path

import pytest

from jobs.models.nmf import Nmf
from tests.sql import column, insert_playlists

DOCS = (Path(__file__).parents[3] / "docs" / "models.md").read_text()
PLAYLISTS = """playlist_name,artist,title
Rainy Morning,Amber Kite,Slow Ferry
Rainy Morning,Velvet Compass,Northern Line
Evening,Amber Kite,Paper Moon
Evening,Idle Comet,Orchard
Gym,Copper Engine,Faster
"""
CUE = ("--model", "noisy_bayes", "--song", "Amber Kite - Slow Ferry")


@pytest.fixture
def stocked(segue, sqlite):
    Path("playlists.csv").write_text(PLAYLISTS)
    assert segue("import", "playlists", "playlists.csv").code == 0


def test_reasons_name_the_cues_playlists_and_artists_with_shares_that_add_up(segue, stocked):
    rows = segue("recommend", *CUE, "--name", "evening", "--explain", "--json").rows
    why = {
        row["title"]: {(r["kind"], r["name"]): r["share"] for r in row["reasons"]} for row in rows
    }
    assert why["Northern Line"] == pytest.approx(
        {("cue", "Amber Kite - Slow Ferry"): 1, ("playlist", "Rainy Morning"): 1}
    )
    moon = why["Paper Moon"]
    assert moon["artist", "Amber Kite"] + moon["playlist", "Evening"] == pytest.approx(1)
    assert moon["cue", "Amber Kite - Slow Ferry"] + moon["word", "evening"] == pytest.approx(1)
    # What Evening adds to any of its songs is the whole score of the one by another artist.
    score = {row["title"]: row["score"] for row in rows}
    assert moon["playlist", "Evening"] == pytest.approx(score["Orchard"] / score["Paper Moon"])
    assert why["Faster"] == {}


def test_reasons_are_lines_for_people_and_rows_for_spreadsheets(segue, stocked):
    assert "through    100%  playlist: Rainy Morning" in segue("recommend", *CUE, "--explain").out
    rows = list(csv.DictReader(segue("recommend", *CUE, "--explain", "--csv").out.splitlines()))
    assert [row["reason_kind"] for row in rows if row["title"] == "Orchard"] == ["cue", "playlist"]
    assert (rows[-1]["title"], rows[-1]["reason_kind"]) == ("Faster", "")


def test_small_reasons_are_summed(segue, sqlite):
    insert_playlists(sqlite, {f"p{n}": "ab" for n in range(10)})
    [row] = segue("recommend", "--model", "noisy_bayes", "--song", "a", "--explain", "--json").rows
    assert (row["reasons"][-1]["name"], row["reasons"][-1]["share"]) == (
        "7 more",
        pytest.approx(0.7),
    )


def test_a_model_without_reasons_says_so(segue, stocked):
    result = segue("recommend", *CUE, "--explain", "--model", "prototype")
    assert (result.code, result.out) == (2, "")
    assert "prototype" in result.err


def test_a_name_alone_gives_a_list(segue, stocked):
    first = segue("recommend", "--name", "GYM", "--json").rows[0]
    assert (first["title"], first["origin"]) == ("Faster", "model")


def test_an_empty_list_is_explained(segue, url, database):
    insert_playlists(database, {"p": "ab"})
    assert "The list is empty" in segue("--db", url, "recommend", "--playlist", "p").err


def test_after_a_night_nmf_is_fitted_only_for_other_parameters(segue, url, database, monkeypatch):
    fits, fit = [], Nmf.fit
    monkeypatch.setattr(Nmf, "fit", lambda *given: fits.append(1) or fit(*given))
    monkeypatch.setenv("SEGUE_DB", url)

    def ask(*settings):
        return segue(*settings, "recommend", "--playlist", "p", "--model", "nmf", "--json").rows

    insert_playlists(database, {"p": "ab", "q": "abc", "r": "de"})
    first = ask()
    for _ in range(3):
        assert segue("--set", "run.keep=1", "run", "--models", "nmf").code == 0
    assert len(column(database, "SELECT fit_id FROM stored_models")) == 1
    insert_playlists(database, {"t": "g"})
    assert (ask(), len(fits)) == (first, 4)
    ask("--set", "nmf.factors=2")
    assert len(fits) == 5


def test_the_documented_model_from_another_package_runs_at_night(segue, stocked, monkeypatch):
    Path("my_models.py").write_text(re.search(r"```python\n(.*?)```", DOCS, re.S)[1])
    Path("segue.toml").write_text(re.search(r"```toml\n(\[run\].*?)```", DOCS, re.S)[1])
    monkeypatch.syspath_prepend(Path.cwd())
    assert segue("--set", "my_models:SameArtist.power=2", "run").code == 0
    query = """SELECT title, params FROM current_recommendations r JOIN fits USING (model)
               WHERE model LIKE 'my%' AND playlist_name = 'Evening' AND origin = 'model'"""
    assert segue("sql", query, "--json").rows == [
        {"title": "Slow Ferry", "params": '{"power": 2.0}'}
    ]


@pytest.mark.parametrize(
    ("name", "message"),
    [("nowhere.at_all:Model", "PYTHONPATH"), ("pathlib:Path", "is no model"), ("als", ".[als]")],
)
def test_a_model_that_cannot_be_loaded_is_refused(segue, stocked, monkeypatch, name, message):
    monkeypatch.delitem(sys.modules, "jobs.models.als", raising=False)
    monkeypatch.setitem(sys.modules, "implicit.cpu.als", None)
    result = segue("recommend", *CUE, "--model", name)
    assert result.code == 2
    assert message in result.err


def test_one_list_of_noisy_bayes_does_not_wait_for_numba(stocked):
    command = [sys.executable, "-X", "importtime", "-m", "segue", "recommend", *CUE]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "Northern Line" in done.stdout
    imported = set(re.findall(r"\| +(\w+)$", done.stderr, re.MULTILINE))
    assert imported & {"numpy", "numba"} == {"numpy"}
