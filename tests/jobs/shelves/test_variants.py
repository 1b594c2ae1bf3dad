import pytest

import segue

VARIANTS = {"bold": {"model": "blend", "discovery": 5}}


def test_a_variant_is_run_tested_served_and_refreshed_like_any_model(connect):
    db = connect(models=VARIANTS, **{"run.models": "blend,bold"})
    db.run()
    [params] = db.sql("SELECT params FROM fits WHERE model = 'bold'")["params"]
    assert '"discovery": 5' in params
    assert '"learn": false' in params  # It has that from the table of blend.
    assert db.lists(model="bold")["song_key"] != db.lists(model="blend")["song_key"]
    assert (
        db.recommend(playlist="Folk0", model="bold")["song_key"]
        == db.lists("Folk0", model="bold")["song_key"]
    )
    db.experiments.create("boldness", "blend,bold")
    assert {*db.lists()["model"]} == {"blend", "bold"}
    db.import_playlists([{"playlist_id": "new", "song_id": "Folk-1-1"}])
    assert "bold" in db.refresh()["model"]
    assert {*db.evaluate(models="bold,popularity").metrics["model"]} == {"bold", "popularity"}


def test_a_default_night_runs_the_variants_and_can_serve_one(sqlite):
    settings = {
        "models.near": {"model": "item_knn"},
        "run.default_model": "near",
        "blend.learn": False,
    }
    db = segue.connect(str(sqlite), settings=settings)
    db.import_playlists([{"playlist_id": n // 3, "song_id": n % 5} for n in range(12)])
    db.run()
    assert {*db.lists()["model"]} == {"near"}


@pytest.mark.parametrize(
    ("models", "message"),
    [
        (
            {"bold": {"model": "blnd"}},
            "models.bold.model: there is no model 'blnd'; did you mean blend",
        ),
        ({"bold": {"model": "blend", "discovry": 1}}, "bold.discovry: unknown key; the closest is"),
        ({"bold": {"discovery": 1}}, "there is no model 'bold'"),
        ({"nmf": {"model": "blend"}}, "nmf.model: unknown key"),
        ({"a": {"model": "b"}, "b": {"model": "a"}}, "there is no model 'b'"),
    ],
)
def test_a_bad_variant_is_refused_with_its_cause(models, message):
    with pytest.raises(segue.BadInputError, match=message):
        segue.connect(settings={"models": models})


def test_the_click_rate_is_tested_overall_and_by_shelf_and_reported(db):
    db.experiments.create("rates", "blend,blend", metric="click_rate:top")
    arms = {row.key: row.arm for row in db.sql("SELECT key, arm FROM experiment_assignments")}
    db.import_events(
        [
            {"playlist_id": key, "kind": kind, "song_id": f"Folk-1-{n + 1}", "shelf": shelf}
            for key, arm in arms.items()
            for shelf, clicks in {"top": 1 if arm == "A" else 2, "side": 1}.items()
            for kind, count in {"exposure": 4, "click": clicks}.items()
            for n in range(count)
        ]
    )
    rates = {(row.metric, row.arm): row.mean for row in db.experiments.analyse("rates")}
    expected = {
        "click_rate": [1 / 4, 3 / 8],
        "click_rate:top": [1 / 4, 1 / 2],
        "click_rate:side": [1 / 4, 1 / 4],
    }
    assert {metric: [rates[metric, arm] for arm in "AB"] for metric in expected} == expected
    [side] = db.report("shelves").where(shelf="side")
    assert (side.unit, side.units, side.exposures, side.clicks, side.click_rate) == (
        "playlist",
        56,
        224,
        56,
        0.25,
    )
