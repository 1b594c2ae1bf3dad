import json
from pathlib import Path

from jobs.studies.site.web import create_app
from tests.stock import stock
from tests.studies import make_study, right_answers, take_part


def test_a_pilot_is_labelled_everywhere_and_its_export_gives_the_same_analysis(segue, sqlite):
    stock(sqlite, 400, 400)
    Path("study.toml").write_text(segue("study", "template", "--task", "rating").out)
    made = segue("study", "create", "pilot", "--file", "study.toml", "--models", "bayes,prototype")
    assert "fallback_share" in made.out
    assert "Who recorded" in segue("study", "show", "pilot").out
    assert segue("study", "analyse", "pilot").code == 2
    assert "simulated" in segue("study", "simulate", "pilot", "--participants", 6).err
    results = segue("study", "analyse", "pilot", "--json").rows
    assert all(row["simulated"] for row in results)
    assert [path.name for path in Path("pilot-figures").iterdir()] == ["figure-4A-simulated.png"]
    assert segue("study", "bonuses", "pilot", "--json").rows == []

    Path("responses.csv").write_text(segue("study", "export", "pilot").out)
    assert segue("study", "delete", "pilot").code == 0
    assert segue("import", "responses", "responses.csv").code == 0
    again = segue("study", "analyse", "pilot", "--json").rows
    first, second = (
        [(round(r["value"], 9), r["simulated"]) for r in rows if r["statistic"].startswith("anova")]
        for rows in (results, again)
    )
    assert (len(first), first) == (3, second)


def test_protocol_paper_has_a_falling_gradient_a_control_and_a_label(segue, sqlite):
    stock(sqlite, 400, 400)
    rows = segue("evaluate", "playlists", "--protocol", "paper", "--models", "bayes", "--json").rows
    assert {row["model"] for row in rows} == {"bayes", "popularity"}
    assert all(row["reason"] for row in rows)
    value = {row["segment"]: row["value"] for row in rows if row["model"] == "bayes"}
    for cues in (1, 2, 3):
        playlist, genre, neither = (
            value[f"level={level} cues={cues}"]
            for level in ("in_playlist", "in_genre", "out_of_genre")
        )
        assert playlist > genre > neither


def test_an_experiment_from_start_to_stop(segue, sqlite):
    stock(sqlite, 100, 100)
    segue("run", "--models", "prototype,popularity", "--no-evaluate")
    create = ("experiment", "create", "ab", "--models", "prototype,popularity", "--weights")
    assert segue(*create, "95").code == 2
    assert [arm["weight"] for arm in segue(*create, "60/40", "--json").rows] == [0.6, 0.4]
    clicks = "".join(f"{key},click\n" for key in range(1, 51))
    Path("events.csv").write_text(f"playlist_id,kind\n{clicks}")
    assert segue("import", "events", "events.csv").code == 0
    assert segue("experiment", "stop", "ab").code == 0
    rows = segue("experiment", "analyse", "ab", "--json").rows
    assert round(sum(row["n"] * row["mean"] for row in rows if row["is_primary"])) == 50
    assert {type(row["units_needed"]) for row in rows} == {int, type(None)}


def test_protocol_paper_takes_the_papers_two_nearest_cues(segue, sqlite):
    stock(sqlite, 400, 400)
    command = ["evaluate", "playlists", "--protocol", "paper", "--models", "item_knn", "--json"]
    assert json.loads(segue(*command).rows[0]["params"]) == {"keep": 0, "neighbours": 2}


def test_forgetting_a_participant_leaves_no_trace_and_names_the_stale_figures(segue, sqlite):
    study = make_study(sqlite, "rating")
    with sqlite.connect() as server:  # While one is connected, SQLite keeps its log.
        server.exec_driver_sql("SELECT 1 FROM songs").close()
        take_part(
            create_app(sqlite, study).test_client(), "/?participant=zyxwa", right_answers(study)
        )
        segue("study", "analyse", "pilot", "--figures", "elsewhere")
        segue("study", "analyse", "pilot", "--figure-format", "pdf")
        result = segue("study", "forget", "pilot", "zyxwa")
        assert not any(b"zyxwa" in path.read_bytes() for path in Path().glob("segue.db*"))
    assert f"{Path.cwd()}/elsewhere/figure-4A.png was drawn before this and is stale" in result.err
    assert Path("pilot-figures/figure-4A.pdf").read_bytes().startswith(b"%PDF")
    assert "figure-4A.pdf was drawn before" in result.err
