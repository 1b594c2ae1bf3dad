from itertools import pairwise

import pytest

import segue
from tests.jobs.shelves.conftest import genres_in, plays, shelves_of, song
from tests.sql import column, rows
from tests.stock import stock


def test_each_default_shelf_holds_what_its_name_says(db):
    shelves = shelves_of(db, "both")
    assert [*shelves] == ["discover", "on_repeat", "new_releases", "mix_1", "mix_2", "rediscover"]
    assert shelves["discover"] == db.lists(listener="both")["song_key"]
    assert genres_in(shelves["on_repeat"]) == {"Folk"}
    assert {key[-1] for key in shelves["on_repeat"]} <= {*"123"}
    assert sorted(shelves["rediscover"]) == [f"Folk-{a}-{n}" for a in (1, 2, 3, 4) for n in (7, 8)]
    assert sorted(shelves["new_releases"]) == ["Folk-2-99", "Folk-3-99"]
    assert [genres_in(shelves[name]) for name in ("mix_1", "mix_2")] == [{"Folk"}, {"Metal"}]


def test_every_shelf_has_a_title_reasons_and_no_artist_twice_in_a_row(db):
    home = db.shelves(listener="both")
    for name in {*home["shelf"]}:
        shelf = home.where(shelf=name)
        assert shelf["rank"] == [*range(1, len(shelf) + 1)]
        assert all(a != b for a, b in pairwise(shelf["artist"]))
        assert all(shelf["reason"])
    [new] = home.where(shelf="new_releases", artist="Folk 2")
    assert (new.shelf_title, new.reason) == ("New releases", "New from Folk 2")
    assert (
        home.where(shelf="rediscover")[0].reason == "A favourite, last played over two months ago"
    )
    mix = home.where(shelf="mix_2")
    assert mix[0].shelf_title.count("Metal") == 3
    assert (len(mix.where(reason="One of yours")), len(mix)) == (12, 15)


def test_a_shelf_with_too_little_to_offer_is_absent(db, caplog):
    assert {*shelves_of(db, "few")} <= {"discover", "new_releases"}
    assert [*shelves_of(db, "onlyhate")] == ["discover"]
    assert "new_releases" not in shelves_of(db, "december")
    assert not db.recommend(listener="few", shelf="on_repeat")
    assert "on_repeat is absent" in caplog.text


def test_playlists_have_only_new_releases(db):
    assert {(row.shelf, row.song_key) for row in db.shelves(playlist="Folk0")} == {
        ("new_releases", "Folk-2-99"),
        ("new_releases", "Folk-3-99"),
    }
    assert not db.shelves(playlist="Metal0")
    with pytest.raises(segue.BadInputError, match="Only listeners have the shelf on_repeat"):
        db.recommend(playlist="Folk0", shelf="on_repeat")


def test_a_night_a_refresh_and_a_request_give_the_same_shelves(db, database):
    def assert_they_agree():
        for name, songs in shelves_of(db, "both").items():
            assert db.recommend(listener="both", shelf=name)["song_key"] == songs

    assert_they_agree()
    db.import_plays(plays("both", "Metal", -1, times=9))
    db.refresh()
    assert genres_in(shelves_of(db, "both")["on_repeat"]) == {"Metal"}
    assert_they_agree()
    [first, *_] = db.recommend(listener="both", shelf="on_repeat", explain=True)
    assert [reason.name for reason in first.reasons] == ["You keep coming back to it"]


def test_a_song_that_stands_in_for_a_newer_one_is_not_on_repeat(db):
    db.import_plays(plays("both", "Kids", -1, times=30, acts=(1,), numbers=(500,)))
    db.refresh()
    assert "Kids" not in genres_in(shelves_of(db, "both")["on_repeat"])


def test_a_mix_keeps_its_number_and_a_rollback_brings_back_the_old_shelves(db):
    before = shelves_of(db, "both")
    db.import_plays(plays("both", "Metal", -1, times=30) + plays("both", "Kids", -2, times=50))
    db.run(force=True)
    after = shelves_of(db, "both")
    assert [genres_in(after[f"mix_{n}"]) for n in (1, 2, 3)] == [{"Folk"}, {"Metal"}, {"Kids"}]
    db.rollback()
    assert shelves_of(db, "both")["on_repeat"] == before["on_repeat"]
    assert "mix_3" not in shelves_of(db, "both")


def test_settings_resize_turn_off_and_define_shelves(connect, caplog):
    db = connect(
        shelves={
            "discover": {"size": 4, "title": "For you"},
            "on_repeat": {"size": 6},
            "mix_1": {"enabled": False},
            "loud": {"kind": "on_repeat", "genres": "METAL", "title": "It's {artist}"},
            "late_folk": {"kind": "discover", "genres": ["folk"], "years": "2000-2002"},
            "polka": {"kind": "on_repeat", "genres": ["polka"]},
        }
    )
    db.run()
    shelves, home = shelves_of(db, "both"), db.shelves(listener="both")
    assert (len(shelves["discover"]), len(shelves["on_repeat"])) == (4, 6)
    assert db.recommend(listener="both", shelf="discover")["song_key"] == shelves["discover"]
    assert db.shelves(listener="stranger")["shelf_title"] == ["For you"] * 4
    assert not {"mix_1", "polka"} & shelves.keys()
    assert (genres_in(shelves["loud"]), genres_in(shelves["late_folk"])) == ({"Metal"}, {"Folk"})
    assert {*home.where(shelf="late_folk")["year"]} <= {2000, 2001, 2002}
    assert {"For you", "It's {artist}"} < {*home["shelf_title"]}
    assert "No song has the genre 'polka', which the shelf polka asks for" in caplog.text
    with pytest.raises(segue.NotFoundError, match="no shelf 'mix_1'"):
        db.recommend(listener="both", shelf="mix_1")
    with pytest.raises(segue.NotFoundError, match="no shelf 'on_repat'"):
        db.shelves(listener="both", shelf="on_repat")
    assert home.where(shelf="late_folk")[0].shelf_title == "Late folk"


@pytest.mark.parametrize(
    ("shelves", "message"),
    [
        ({"mine": {"size": 3}}, "mine is no default shelf, so give it a kind"),
        ({"size": 3}, "size belongs in the table of a shelf"),
        ({"on_repeat": {"years": [90, 99]}}, "the first and the last year"),
        ({"mine": {"kind": "hits"}}, "shelves.mine.kind: give one of discover, on_repeat"),
        ({"on_repeat": {"size": 0}}, "shelves.on_repeat.size"),
        ({"on_repeat": {"sise": 3}}, "the closest is size"),
        ({"on_repeat": {"years": [1999, 1990]}}, "the earlier of the years first"),
        ({"on_repeat": {"years": "nineties"}}, "the first and the last year"),
        ({"discover": {"genres": ["jazz"]}}, "discover shows the served list"),
        ({"a/b": {"kind": "on_repeat"}}, "a shelf's name may have"),
    ],
)
def test_a_bad_shelf_is_refused_with_its_cause(shelves, message):
    with pytest.raises(segue.BadInputError, match=message):
        segue.connect(settings={"shelves": shelves})


def test_a_radio_follows_its_songs_and_suits_the_listener(db):
    db.import_plays(plays("fan", "Metal", 0, times=3, acts=(6,), numbers=range(1, 7)))
    db.block(artists="Metal 2", listener="fan")
    seed = "Metal-1-1"
    theirs, others = (db.recommend(seed, listener=who) for who in ("fan", "parent"))
    assert genres_in(theirs["song_key"] + others["song_key"]) == {"Metal"}
    assert seed not in theirs["song_key"]
    assert theirs["artist"].count("Metal 6") > others["artist"].count("Metal 6")
    assert "Metal 2" not in theirs["artist"]
    with pytest.raises(segue.BadInputError, match="takes no `songs=`"):
        db.recommend(seed, listener="fan", shelf="mix_1")


def test_a_home_page_is_found_through_indexes(db, database):
    whose = "unit = 'listener' AND source = 'default' AND key = 'both'"
    query = f"SELECT * FROM served_shelves WHERE {whose}"
    if database.is_sqlite:
        plan = [row[-1] for row in rows(database, f"EXPLAIN QUERY PLAN {query}")]
        scans = [
            step
            for step in plan
            if step.split()[:2] in (["SCAN", "l"], ["SCAN", "events"], ["SCAN", "s"])
        ]
    else:
        with database.read() as connection:
            connection.exec_driver_sql("SET LOCAL enable_seqscan = off")
            plan = connection.exec_driver_sql(f"EXPLAIN {query}").scalars().all()
        scans = [step for step in plan if "Seq Scan" in step and "on published" not in step]
    assert len(plan) > 20
    assert scans == []


def test_old_shelves_are_pruned_and_forget_erases_a_listeners(connect, database):
    db = connect(**{"run.keep": 1})
    db.run()
    db.block(song("Folk", 1, 1)["song_id"], listener="both")
    [who] = column(database, "SELECT id FROM listeners WHERE key = 'both'")

    def left(table):
        query = f"SELECT DISTINCT fit_id FROM {table} WHERE unit = 'listener' AND unit_id = {who}"
        return len(column(database, query))

    assert (left("shelf_lists"), left("rests")) == (1, 1)
    db.forget(listener="both")
    assert (left("shelf_lists"), left("rests"), len(db.blocks())) == (0, 0, 0)


def test_a_night_reports_each_kind_beside_its_rule(database, url):
    stock(database, 60, 400, listeners=30)
    db = segue.connect(url, settings={"run.similar": False, "taste.learn": False})
    db.run(models="taste")
    found = {row.shelf: row for row in db.report("shelf_accuracy")}
    assert {"on_repeat", "rediscover"} <= found.keys()
    for row in found.values():
        assert row.lead == pytest.approx(row.precision - row.rule_precision)
    assert found["on_repeat"].precision > 0.1


def test_the_command_prints_a_home_page(db, url, request):
    result = request.getfixturevalue("segue")("--db", url, "shelves", "--listener", "both")
    assert "New releases (new_releases)\n   1. Folk " in result.out
    assert "Tune 99  [New from Folk 3]" in result.out
