import csv
import io
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from jobs.models import MODELS, ON_REQUEST

PLAYLISTS = """playlist_id,playlist_name,song_id,artist,title
1,Early,a,The Kites,Slow Ferry
1,Early,b,Amber - Blue,Tide - Live
2,Late,b,,
2,Late,c,Mara,Harbour
3,Late,d,Mara,Lantern
"""


@pytest.fixture
def stocked(segue, url, monkeypatch, once, database):
    monkeypatch.setenv("SEGUE_DB", url)
    Path("playlists.csv").write_text(PLAYLISTS)

    def fill():
        assert segue("import", "playlists", "playlists.csv").code == 0

    once(database, fill)
    return segue


def songs_of(result):
    return [(row["song_key"], row["origin"]) for row in result.rows]


def test_import_run_and_query(stocked):
    assert stocked("run", "--models", "item_knn", "--top", 1).code == 0
    query = "SELECT artist, title FROM current_recommendations WHERE playlist_name = 'Early'"
    assert stocked("sql", query, "--json").rows == [{"artist": "Mara", "title": "Harbour"}]


@pytest.mark.parametrize("cue", ["a", "kites, the - SLOW  FERRY"])
def test_a_cue_is_a_key_or_an_artist_and_title(stocked, cue):
    assert songs_of(stocked("recommend", "--song", cue, "--top", 1, "--json")) == [("b", "model")]


def test_several_cues_follow_one_flag_or_many(stocked):
    recommend = "recommend", "--model", "noisy_bayes", "--json"
    together = stocked(*recommend, "--song", "a", "Amber - Blue - Tide - Live")
    apart = stocked(*recommend, "--song", "a", "--song", "b")
    assert songs_of(together) == songs_of(apart) == [("c", "model"), ("d", "fallback")]


def test_unknown_cues_are_left_out_with_a_notice(stocked):
    some = stocked("recommend", "--song", "a", "new", "--json")
    assert some.rows == stocked("recommend", "--song", "a", "--json").rows
    assert "Unknown song 'new'" in some.err
    assert songs_of(stocked("recommend", "--song", "new", "--top", 1, "--json")) == [
        ("b", "fallback")
    ]


def test_an_ambiguous_key_exits_2_until_its_source_is_named(stocked):
    stocked("import", "playlists", "playlists.csv", "--source", "other")
    for option, key in [("--song", "a"), ("--playlist", "1")]:
        result = stocked("recommend", option, key)
        assert (result.code, "--source" in result.err) == (2, True)
        named = stocked("recommend", option, key, "--source", "other", "--json")
        assert named.rows[0]["song_source"] == "other"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["recommend"], "--song"),
        (["recommend", "--playlist", "9"], "No playlist"),
        (["run", "--models", "magic"], "no model 'magic'"),
        (["run", "--top", "0"], "top"),
        (["--set", "nmf.size=3", "run"], "nmf.size"),
        (["sql", "SELECT 1", "--json", "--csv"], "one of"),
        (["sql", "DELETE FROM songs"], "only reads"),
        (["import", "songs", "missing.csv"], "missing.csv"),
    ],
)
def test_bad_usage_is_one_message_and_exit_2(segue, sqlite, arguments, message):
    result = segue(*arguments)
    assert (result.code, result.out, result.err.count("\n")) == (2, "", 1)
    assert message in result.err


def test_users_text_stays_text_in_terminals_and_spreadsheets(segue, sqlite):
    query = "SELECT '=1+1' AS a, '[red]' || char(27) || '[2J' AS b, -1 AS c, '-' AS c"
    assert r"=1+1  [red]\x1b[2J  -1  -" in segue("sql", query).out
    assert list(csv.reader(io.StringIO(segue("sql", query, "--csv").out)))[1] == [
        *("'=1+1", "[red]\x1b[2J", "-1", "-")
    ]
    assert segue("sql", query, "--json").rows == [
        {"a": "=1+1", "b": "[red]\x1b[2J", "c": -1, "c_2": "-"}
    ]


def test_the_demo_keeps_to_its_own_database_and_says_that_it_is_synthetic(segue, monkeypatch):
    monkeypatch.setenv("SEGUE_DB", "sqlite:///mine.db")
    result, undated = segue("demo"), MODELS.keys() - {*ON_REQUEST, "recent_neighbours"}
    assert result.code == 0
    assert all(
        word in result.out for word in ["synthetic", "simulated", "on_repeat", "mix_1", *undated]
    )
    page = Path(re.search("The report: (.*)", result.out)[1]).read_text()
    assert all(label in page for label in ["is synthetic", "SIMULATED"])
    for command in result.out.partition("Try next:\n")[2].splitlines()[:3]:
        assert segue(*shlex.split(command)[1:]).out
    assert [path.name for path in Path().glob("*.db")] == ["segue-demo.db"]


def test_db_upgrade_makes_the_schema_and_can_be_repeated(segue, url):
    assert "before: none" in segue("--db", url, "db", "upgrade").err
    assert segue("--db", url, "db", "upgrade").code == 0


def test_help_loads_no_heavy_library():
    script = "import sys, segue.cli; print({'numpy', 'sqlalchemy', 'duckdb'} & sys.modules.keys())"
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "set()\n"


@pytest.mark.parametrize(
    "arguments",
    [
        "import playlists URL",
        "import playlists --from sqlite:///segue.db --query URL",
        "--config URL status",
        "--set URL status",
        "report --html URL",
        "report URL",
        "export URL --format csv",
        "genres URL",
        "recommend --playlist URL",
        "study create pilot --file URL",
        "URL run",
        "run URL",
        "run --top URL",
        "--log-format URL run",
    ],
)
@pytest.mark.parametrize(
    "url", ["postgresql://ann:s3@cr/et@host/db", "postgres://host/db?password=s3cret"]
)
def test_a_url_in_the_wrong_place_is_never_echoed_with_its_password(segue, sqlite, arguments, url):
    result = segue(*arguments.replace("URL", url).split())
    assert (result.code, "s3" in result.err) == (2, False)


@pytest.mark.parametrize("option", ["--csv", "--json"])
def test_a_terminal_gets_no_control_characters_in_any_format(segue, sqlite, monkeypatch, option):
    title = "a\x1b[2Jb\x9b1mc\u202ed"
    query = f"SELECT '{title}' AS \"{title}\""
    assert "\x9b1mc\u202ed" in segue("sql", query, option).out
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    shown = segue("sql", query, option)
    assert "".join(shown.out.splitlines()).isprintable()
    if option == "--json":
        assert shown.rows == [{title: title}]


def test_an_export_to_a_terminal_gets_no_control_characters(segue, monkeypatch):
    Path("a.csv").write_text("playlist,artist,title\n1,A,x\n2,A,x\n2,B,y\x1b[2J\n")
    segue("import", "playlists", "a.csv")
    segue("run", "--models", "popularity")
    assert "y\x1b[2J" in segue("export").out
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    assert r"y\x1b[2J" in segue("export").out


def test_json_keeps_every_column_whatever_their_names(segue, sqlite):
    [row] = segue("sql", "SELECT 1 AS a, 2 AS a, 3 AS a_2, 4 AS a, 5 AS a_2", "--json").rows
    assert row == {"a": 1, "a_3": 2, "a_2": 3, "a_4": 4, "a_2_2": 5}
