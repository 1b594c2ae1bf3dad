import pytest

import segue
from tests.jobs.shelves.conftest import genres_in, plays, shelves_of
from tests.sql import column, execute


def tell(db, kind, songs, listener="both", **columns):
    return db.import_events(
        [{"listener_id": listener, "kind": kind, "song_id": key, **columns} for key in songs]
    )


def everything(db, listener="both"):
    return {*db.shelves(listener=listener)["song_key"]}


def test_a_dismissed_song_and_its_versions_leave_at_once_and_for_good(db):
    before = shelves_of(db, "both")
    gone = {before["discover"][0], before["on_repeat"][0], "live"}
    others = shelves_of(db, "parent")
    tell(db, "dismiss", gone)
    for step in (lambda: None, db.refresh, db.run):
        step()
        assert not everything(db) & (gone | {"Folk-1-5"})
        assert len(db.lists(listener="both")) == 10
        asked = db.recommend(listener="both", top=200)
        assert not {*asked["song_key"]} & (gone | {"Folk-1-5"})
    assert shelves_of(db, "parent")["on_repeat"] == others["on_repeat"]


@pytest.mark.parametrize("who", [{"listener": "both"}, {"playlist": "Folk0"}])
def test_dismissals_count_against_similar_songs(connect, who):
    db = connect(rules={"per_artist": 0, "spread": False, "new_artists": 0})
    before = db.recommend(**who, top=100)
    theirs = before.where(
        artist=next(row.artist for row in before if row.artist in ("Folk 5", "Folk 6"))
    )
    gone, kept = theirs["song_key"][-3:], theirs["song_key"][:-3]
    [(unit, key)] = who.items()
    db.import_events([{f"{unit}_id": key, "kind": "Dismissed", "song_id": each} for each in gone])
    after = db.recommend(**who, top=100)
    ranks = [sum([*each["song_key"], key].index(key) for key in kept) for each in (before, after)]
    assert ranks[1] > ranks[0] + 3 * len(kept)


def test_a_block_for_a_listener_is_theirs_alone_and_leaves_their_taste(db):
    db.block(artists=[f"Kids {act}" for act in (1, 2, 3, 4)], listener="parent")
    assert not {f"Kids {act}" for act in (1, 2, 3, 4)} & {*db.shelves(listener="parent")["artist"]}
    db.refresh()
    assert genres_in(everything(db, "parent")) == {"Folk"}
    assert "Kids 1" in db.lists(playlist="Kids0")["artist"] + db.recommend("Kids-1-1")["artist"]
    assert {*db.blocks()["listener_key"]} == {"parent"}


def test_a_parent_who_avoids_a_genre_gets_a_full_list_of_their_own_taste(db, database):
    assert "Kids" in genres_in(db.lists(listener="parent")["song_key"])
    execute(database, "UPDATE listeners SET avoid = 'kids' WHERE key = 'parent'")
    assert "Kids" not in genres_in(everything(db, "parent"))
    for step in (db.refresh, db.run):
        step()
        served = db.lists(listener="parent")
        assert (len(served), genres_in(everything(db, "parent"))) == (10, {"Folk"})
        assert db.recommend(listener="parent")["song_key"] == served["song_key"]


def test_everyone_can_avoid_a_genre_and_a_word_that_matches_nothing_gets_a_notice(connect, caplog):
    db = connect(**{"rules.avoid": ["christmas", "chrismas"]})
    assert "Christmas" not in genres_in(db.recommend(playlist="Christmas0")["song_key"])
    db.run()
    assert "Christmas" not in genres_in(db.lists()["song_key"] + [*everything(db, "december")])
    assert len(db.lists(playlist="Christmas0")) == 10
    assert "No song has the flag or genre 'chrismas', so" in caplog.text


def test_lists_follow_what_people_like_now(db):
    assert "Metal 1" not in db.lists(listener="onlyhate")["artist"]
    assert genres_in(db.lists(listener="december")["song_key"]) == {"Metal"}
    assert {"Folk-2-99", "Folk-3-99"} <= {*db.lists(listener="both")["song_key"]}


@pytest.mark.parametrize("kind", ["click", "save"])
def test_an_event_may_be_the_first_of_a_listener_and_counts_for_its_song(db, kind, caplog):
    popular = db.lists(listener="stranger")["song_key"]
    assert (
        db.recommend(listener="stranger")["song_key"]
        == popular
        == shelves_of(db, "stranger")["discover"]
    )
    assert (len(popular), "No listener has the key 'stranger' yet" in caplog.text) == (10, True)
    tell(db, kind, ["Metal-1-1", "Metal-2-1"], "stranger")
    for step in (db.refresh, db.run):
        step()
        served = db.lists(listener="stranger")["song_key"]
        assert genres_in(served) == {"Metal"}
        assert not {"Metal-1-1", "Metal-2-1"} & {*served}


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ({"kind": "dismiss"}, "has no song to dismiss"),
        ({"kind": "click", "song_id": "Folk-1-1", "rank": "top"}, "is not a whole number"),
        ({"kind": "dismiss", "song_id": "unheard"}, "no song has the key"),
    ],
)
def test_a_bad_event_changes_nothing(db, database, row, message):
    good = {"listener_id": "stranger", "kind": "dismiss", "song_id": "Folk-1-1", "rank": "1"}
    with pytest.raises(segue.BadInputError, match=message):
        db.import_events([good, dict.fromkeys(good) | {"listener_id": "stranger"} | row])
    assert column(database, "SELECT count(*) FROM events") == [0]
    assert "stranger" not in column(database, "SELECT key FROM listeners")


def test_a_song_that_is_ignored_on_three_days_rests_for_four_weeks(db, calendar):
    shelves = shelves_of(db, "both")
    ignored, seldom = shelves["discover"][:2]
    known, played, clicked = shelves["on_repeat"][:3]
    for day in (-3, -2, -1):
        tell(db, "exposure", [ignored, known, played, clicked], occurred_at=calendar(day))
    for minute in range(5):
        tell(db, "exposure", [seldom], occurred_at=calendar(-1).replace(minute=minute))
    tell(db, "click", [clicked], occurred_at=calendar(-2))
    db.import_plays([{"listener_id": "both", "song_id": played, "played_at": calendar(-1)}])
    for day, is_back in [(0, False), (26, False), (27, True)]:
        calendar(day)
        db.run(force=True)
        offered = everything(db) | {*db.recommend(listener="both", top=200)["song_key"]}
        assert (ignored in offered, known in offered) == (is_back, is_back)
        assert {seldom, played, clicked} <= offered
        assert len(db.lists(listener="both")) == 10


def test_without_exposures_a_song_rests_after_a_week_in_discover(db, calendar):
    def night(day):
        calendar(day)
        db.run()
        return db.lists(listener="both")["song_key"]

    first, repeats, playlist = (
        db.lists(listener="both")["song_key"],
        shelves_of(db, "both")["on_repeat"],
        db.lists("Folk0")["song_key"],
    )
    assert night(6) == first
    second = night(7)
    assert (len(second), {*first} & {*second}) == (10, set())
    assert night(7) == second == db.recommend(listener="both")["song_key"]
    assert (shelves_of(db, "both")["on_repeat"], db.lists("Folk0")["song_key"]) == (
        repeats,
        playlist,
    )
    tell(db, "dismiss", second[:1])
    db.refresh()
    assert not {*first} & {*db.lists(listener="both")["song_key"]}
    assert not {*first} & {*night(34)}
    assert {*first} & {*night(41)}


def test_rests_can_be_turned_off(connect, calendar):
    db = connect(feedback={"listed_days": 0, "shown_days": 0})
    first = db.lists(listener="both")["song_key"]
    calendar(8)
    db.run()
    for day in (5, 6, 7):
        tell(db, "exposure", first, occurred_at=calendar(day))
    assert db.lists(listener="both")["song_key"] == first
    db.run()
    assert db.lists(listener="both")["song_key"] == first


def test_only_feedback_makes_a_refresh_work(db):
    tell(db, "exposure", ["Folk-1-9"])
    assert not db.refresh()
    tell(db, "save", ["Folk-1-9"])
    assert db.refresh()["lists"] == [1]


def test_an_event_may_name_its_song_and_a_mistyped_year_ages_nothing(db, database):
    names = [{"artist": "metal 1", "title": "Tune 9"}, {"song_id": "Metal 2 - Tune 9"}]
    db.import_events([{"listener_id": "x", "kind": "click", **each} for each in names])
    clicked = "SELECT key FROM events JOIN songs ON songs.id = song_id ORDER BY 1"
    assert column(database, clicked) == ["Metal-1-9", "Metal-2-9"]
    tell(db, "click", ["Folk-5-1"], occurred_at="2062-01-01")
    execute(database, "UPDATE events SET recorded_at = '2021-07-30 12:00:00'")
    db.run()
    assert "on_repeat" in shelves_of(db, "both")


def test_every_model_has_the_same_ignored_songs_so_that_new_arms_start_alike(db, calendar):
    models = ["taste", "recent_artists"]
    db.run(models)
    shown = {key for model in models for key in db.lists(listener="both", model=model)["song_key"]}
    for day in (-3, -2, -1):
        tell(db, "exposure", shown, occurred_at=calendar(day))
    calendar(0)
    db.run(models)
    for model in models:
        assert shown.isdisjoint(db.lists(listener="both", model=model)["song_key"])


def test_a_song_that_is_not_out_yet_is_no_new_release(db):
    db.import_songs(
        [{"song_id": "soon", "artist": "Folk 2", "title": "Soon", "released": "2090-01-01"}]
    )
    db.run()
    assert sorted(shelves_of(db, "both")["new_releases"]) == ["Folk-2-99", "Folk-3-99"]


def test_only_a_break_as_long_as_a_rest_starts_the_count_again(db, calendar):
    seldom, back = db.lists(listener="both")["song_key"][:2]
    for key, days in {seldom: (-41, -21, -1), back: (-31, -30, -29, -1)}.items():
        for day in days:
            tell(db, "exposure", [key], occurred_at=calendar(day))
    calendar(0)
    db.run()
    assert (seldom in everything(db), back in everything(db)) == (False, True)


def test_a_full_list_is_not_diluted_by_avoided_plays_or_by_new_artists_of_other_genres(
    connect, database
):
    db = connect(**{"run.top": 20})
    db.import_plays(plays("parent", "Folk", 4, acts=(5, 6), numbers=(1,)))
    db.import_playlists(
        [{"playlist_id": "odd", "song_id": key} for key in ("Folk-1-1", "Metal-1-1")]
    )
    execute(database, "UPDATE listeners SET avoid = 'kids' WHERE key = 'parent'")
    db.run()
    served = db.lists(listener="parent")["song_key"]
    assert (len(served), genres_in(served)) == (20, {"Folk"})


def test_a_play_in_the_future_ages_nothing(db):
    before = shelves_of(db, "both")
    db.import_plays([{"listener_id": "both", "song_id": "Kids-1-1", "played_at": "2099-01-01"}])
    for step in (db.refresh, db.run):
        step()
        assert shelves_of(db, "both")["on_repeat"] == before["on_repeat"]


def test_a_genre_that_was_dropped_does_not_fill_a_list_when_the_cap_is_reached(connect):
    songs = connect(**{"rules.per_artist": 1}).recommend(listener="december")["song_key"]
    assert (len(songs), "Christmas" in genres_in(songs)) == (10, False)
