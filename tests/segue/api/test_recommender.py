import os
from concurrent.futures import ThreadPoolExecutor

import pytest

import segue
from jobs.models.noisy_bayes import NoisyBayes
from tests.sql import execute


@pytest.fixture
def fits(monkeypatch):
    """The number of playlists in each fit of `noisy_bayes`."""
    sizes, fit = [], NoisyBayes.fit
    monkeypatch.setattr(
        NoisyBayes, "fit", lambda model, data: sizes.append(len(data.playlists)) or fit(model, data)
    )
    return sizes


def test_threads_get_the_lists_that_one_would_from_a_single_fit(db, fits):
    recommender = db.recommender("noisy_bayes")
    assert fits == [120]

    def ask(number):
        return recommender.recommend(playlist=f"p{number}", explain=number % 5 == 0)

    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(ask, range(40))) == [*map(ask, range(40))]
    assert fits == [120]


def test_a_later_block_applies_at_once_and_until_it_ends(db, database, fits):
    recommender = db.recommender("noisy_bayes")

    def ask(playlist="p1"):
        return recommender.recommend(playlist=playlist, top=5)

    before, elsewhere = ask(), ask("p2")
    [block] = db.block(before[0].song_key, playlist="p1")
    assert ask()["song_key"][:4] == before["song_key"][1:]
    assert (len(ask()), ask("p2")) == (5, elsewhere)
    db.unblock(block.id)
    db.block(artists=before[0].artist, until="1d")
    assert before[0].artist not in ask()["artist"]
    with database.write() as connection:
        connection.exec_driver_sql("UPDATE blocks SET expires_at = '2020-01-01'")
    assert (ask(), fits) == (before, [120])


def test_someone_who_is_forgotten_leaves_no_trace_in_the_answers(db, database, url, fits):
    execute(database, "UPDATE playlists SET owner = NULL")
    recommender = db.recommender("noisy_bayes")
    [best] = recommender.recommend(["s1", "s2"], top=1, explain=True)
    reason = next(each for each in best.reasons if each.kind == "playlist")
    segue.connect(url).forget(playlist=reason.key)
    with ThreadPoolExecutor(4) as pool:
        answers = list(
            pool.map(lambda _: recommender.recommend(["s1", "s2"], explain=True), "abcd")
        )
    assert fits == [120, 119]
    assert answers == [db.recommend(["s1", "s2"], model="noisy_bayes", explain=True)] * 4
    with pytest.raises(segue.NotFoundError):
        recommender.recommend(playlist=reason.key)


def test_the_model_learns_only_on_a_refit(scratch):
    recommender = scratch.recommender("item_knn")
    before = recommender.recommend("s1")
    new = [{"playlist_id": 7, "song_id": song} for song in ("s1", "new")]
    scratch.import_playlists(new, source="app")
    scratch.block("new")
    assert recommender.recommend("s1") == before
    assert len(recommender.recommend(playlist=7.0)) == 20
    assert recommender.recommend("s1") == before
    recommender.refit()
    assert recommender.recommend("s1")["score"] != before["score"]


def test_unknown_songs_can_be_skipped(scratch):
    recommender = scratch.recommender()
    assert recommender.recommend(["s1", "nope"], skip_unknown=True) == recommender.recommend("s1")
    with pytest.raises(segue.BadInputError, match="Ask for one of"):
        recommender.recommend("s1", playlist="p1")


def test_every_way_in_applies_the_winners_of_tuning(scratch):
    tuning = scratch.tune(models="item_knn", vary={"item_knn.keep": [1, 2]})
    assert len(tuning.metrics.where(metric="ndcg")) == 2
    tuned = segue.connect(
        scratch.url, settings={"run.tuned": True, "run.default_model": "item_knn"}
    )
    songs = tuned.recommend(playlist="p1")
    assert songs != scratch.recommend(playlist="p1", model="item_knn")
    tuned.run("item_knn", evaluate=False)
    assert songs["song_key"] == tuned.lists("p1")["song_key"]


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_forked_worker_and_its_parent_both_go_on(db):
    recommender = db.recommender()
    expected = recommender.recommend("s1")
    if not (child := os.fork()):
        try:
            os._exit(any(recommender.recommend("s1") != expected for _ in range(20)))
        finally:
            os._exit(1)
    assert all(recommender.recommend("s1") == expected for _ in range(20))
    assert os.waitpid(child, 0)[1] == 0
