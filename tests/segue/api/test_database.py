import gc
import subprocess
import sys
from datetime import timedelta
from pathlib import Path

import numpy as np
import pytest

import segue as api

RATINGS = [
    {"listener_id": f"l{who}", "song_id": f"s{song}", "rating": 1 + (who + song) % 5}
    for who in range(8)
    for song in range(who, who + 6)
]


def test_the_api_and_the_commands_give_the_same_rows(db, url, segue):
    def command(*arguments):
        return segue("--db", url, *arguments, "--json").rows

    db.import_ratings(RATINGS, source="app", scale="1-5")
    run = db.run(models=["noisy_bayes", "item_knn", "biased_mf"])
    assert (run.status, len(run.leaderboard)) == ("published", 2)
    assert run.leaderboard == command("report", "leaderboard")
    served = "SELECT * FROM served_recommendations WHERE playlist_key = 'p7' ORDER BY rank"
    assert db.lists(playlist="p7") == db.sql(served) == command("sql", served)
    recommender = db.recommender()
    for asked in ({"playlist": "p7"}, {"listener": "l2"}):
        [(flag, key)] = asked.items()
        assert recommender.recommend(**asked) == command("recommend", f"--{flag}", key)
        assert recommender.recommend(**asked)["song_key"] == db.lists(**asked)["song_key"]
    songs = ["s1", "Band 2 - Song 2"]
    explained = recommender.recommend(songs=songs, top=3, explain=True)
    assert explained == command("recommend", "--song", *songs, "--k", 3, "--explain")
    assert set(db.lists("p7", model="item_knn")["model"]) == {"item_knn"}
    assert len(db.lists()) == 120 * 20


def test_a_database_is_created_by_an_import_and_by_nothing_else(monkeypatch):
    monkeypatch.setenv("SEGUE_DB", "sqlite:///new.db")
    db = api.connect()
    with pytest.raises(api.BadInputError, match=r"no Segue database.*`db.upgrade\(\)`"):
        db.sql("SELECT 1")
    assert not Path("new.db").exists()
    db.import_playlists([{"playlist_id": 1, "song_id": 2}])
    assert db.sql("SELECT key FROM songs")["key"] == ["2"]


def test_what_is_unknown_or_ambiguous_has_an_error_of_its_own(scratch, frame):
    scratch.run("popularity", evaluate=False)
    recommender = scratch.recommender("popularity")
    for call in (
        lambda: scratch.lists(playlist="nope"),
        lambda: scratch.block("s1", listener="nope"),
        lambda: scratch.lists(model="nmf"),
        lambda: scratch.block("nope"),
        lambda: scratch.unblock(7),
        lambda: scratch.forget(owner="nope"),
        lambda: scratch.report("nope"),
        lambda: scratch.studies.show("nope"),
        lambda: recommender.recommend(playlist="nope"),
        lambda: recommender.recommend(songs=["s1", "nope"]),
    ):
        with pytest.raises(api.NotFoundError):
            call()
    scratch.import_playlists(frame, source="other")
    with pytest.raises(api.AmbiguousError, match="`source=`"):
        scratch.lists(playlist="p1")


def test_a_rejected_run_can_be_published_by_the_id_on_its_error(scratch, frame):
    scratch.run("popularity", evaluate=False)
    scratch.import_playlists(frame[:140], source="app", sync=True, force=True)
    with pytest.raises(api.RunRejectedError, match=r"`db.publish\(2\)`") as rejected:
        scratch.run("popularity", evaluate=False)
    scratch.publish(rejected.value.run_id)
    assert set(scratch.lists()["run_id"]) == {2}
    assert scratch.rollback() == 1
    assert scratch.status(max_age=timedelta(0)).problems.where(name="stale")


@pytest.mark.parametrize(
    "settings",
    [
        {"run.top": 3, "item_knn.keep": 5},
        {"run": {"top": 3}, "models": {"item_knn": {"keep": 5}}},
        ["run.top=3", "item_knn.keep=5"],
    ],
)
def test_settings_override_the_file_and_leave_the_rest_of_it(scratch, settings):
    Path("segue.toml").write_text("[run]\ntop = 9\nmodels = ['item_knn']\nevaluate = false")
    (db := api.connect(scratch.url, settings=settings)).run()
    assert len(db.lists("p1")) == 3
    assert '"keep": 5' in db.sql("SELECT params FROM fits")[0].params


def test_parameters_of_a_query_stay_values(db):
    query = "SELECT :text AS text, count(*) AS n FROM songs WHERE key LIKE 's1%' AND key <> :text"
    assert db.sql(query, {"text": "'; --%s"}) == [{"text": "'; --%s", "n": 11}]


def test_a_temporary_database_lasts_while_anything_uses_it(frame):
    (db := api.temporary()).import_playlists(frame)
    file, recommender = Path(db.url.removeprefix("sqlite:///")), db.recommender("popularity")
    del db
    gc.collect()
    assert len(recommender.recommend(playlist="p1")) == 20
    del recommender
    gc.collect()
    assert not file.parent.exists()
    with api.temporary() as db:
        assert db.sql("SELECT * FROM songs") == []
    assert not Path(db.url.removeprefix("sqlite:///")).exists()


def test_no_description_of_a_database_shows_its_password():
    db = api.connect("postgresql://me:hunter2@127.0.0.1/music")
    assert "hunter2" not in repr(db) + db.url


def python(code):
    return subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)


@pytest.mark.parametrize("file", ["jobs.py", "jobs/__init__.py", "warehouse/__init__.py"])
def test_a_package_that_hides_one_of_ours_is_named(file):
    Path(file).parent.mkdir(exist_ok=True)
    Path(file).write_text("")
    last_line = python("import segue").stderr.splitlines()[-1]
    assert last_line.startswith("ImportError: Segue needs its own package")
    assert str(Path(file).resolve()) in last_line


def test_importing_segue_and_its_commands_loads_no_heavy_library():
    heavy = "{'numpy', 'sqlalchemy', 'duckdb', 'numba', 'pandas'}"
    assert python(f"import sys, segue.cli; print({heavy} & set(sys.modules))").stdout == "set()\n"


def test_a_night_loads_neither_statsmodels_nor_pandas(scratch):
    night = f"segue.connect({scratch.url!r}).run(['item_knn', 'popularity']).leaderboard"
    heavy = "{'statsmodels', 'pandas'} & set(sys.modules)"
    assert python(f"import sys, segue; print(len({night}), {heavy})").stdout == "2 set()\n"


def test_numpys_values_are_numbers_in_a_query(db):
    ids = db.sql("SELECT id FROM songs ORDER BY id").to_pandas()["id"]
    query = "SELECT count(*) AS n FROM songs WHERE id <= :id AND :share < 1"
    assert db.sql(query, {"id": ids.iloc[2], "share": np.float32(0.5)})["n"] == [3]


def test_a_run_says_which_model_is_served(scratch):
    assert "Serving popularity to 120 playlists" in repr(scratch.run("popularity", evaluate=False))
    assert scratch.run("noisy_bayes", evaluate=False).served == "noisy_bayes"
    assert scratch.run("item_knn", evaluate=False).served == "noisy_bayes"


def test_a_song_is_found_by_the_services_ids_that_it_came_with(scratch):
    spotify = "0" * 21 + "x"
    song = {"artist": "A", "title": "T", "track_id": spotify, "isrc": "GBAAA2400001"}
    scratch.import_playlists([song | {"playlist_id": "new"}])
    link = f"https://open.spotify.com/track/{spotify}?si=1"
    for typed in (spotify, f"spotify:track:{spotify}", link, "gb-aaa-24-00001"):
        assert scratch.block(typed)["song_key"] == ["a - t"]
