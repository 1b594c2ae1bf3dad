import numpy as np
import pytest

from jobs.models.base import Lists
from jobs.models.bayes import Bayes
from jobs.models.parts.similar_songs import SimilarSongsScorer
from jobs.models.ranker import check_lists
from jobs.night import gate
from tests.catalogs import catalog_of, queries_of
from tests.nights import night, shown_runs
from tests.sql import column, execute, insert_playlists, rows
from tests.stock import stock
from warehouse.errors import ModelsFailedError, RunRejectedError, SegueError
from warehouse.results.publishing import publish_stored

WORSE = {"models": {"noisy_bayes": {"hypotheses": 1}}}


@pytest.fixture
def published(database, once):

    def fill():
        stock(database, playlists=400, songs=600)
        night(database)

    once(database, fill)
    return database


@pytest.mark.parametrize(
    ("songs", "scores", "fault"),
    [
        ([1, 0], [2, 1], "own cues"),
        ([1, 1], [2, 1], "repeats"),
        ([1, 2], [2, np.nan], "no finite number"),
        ([1, 2], [1e39, 1], "no finite number"),
    ],
)
def test_an_unsound_list_is_refused(songs, scores, fault):
    lists = Lists(np.array([songs]), np.array([scores], float), np.ones((1, 2), bool))
    with pytest.raises(SegueError, match=fault):
        check_lists(lists, queries_of(catalog_of({"p": "abc"}), "a"))


def test_a_drop_must_be_both_large_and_significant():
    small_but_sure = [(0.5, 0.47), (0.4, 0.38)] * 50
    large_but_unsure = [(0.9, 0.1), (0.1, 0.5), (0.5, 0.4)]
    assert gate.accuracy_drop("m", small_but_sure, 0.1) is None
    assert gate.accuracy_drop("m", large_but_unsure, 0.1) is None
    assert "0.5000 to 0.3333" in gate.accuracy_drop("m", large_but_unsure * 30, 0.1)


def test_a_shrunken_catalogue_is_rejected_and_can_be_published_anyway(published):
    execute(published, "DELETE FROM playlists WHERE id > 200")
    with pytest.raises(RunRejectedError, match=r"from 400 to 200 playlists.*db\.publish\(2\)"):
        night(published, evaluate=False)
    assert column(published, "SELECT status FROM runs ORDER BY id") == ["published", "rejected"]
    assert shown_runs(published) == [1]
    publish_stored(published, 2)
    assert shown_runs(published) == [2]
    assert night(published, evaluate=False) == 3


def test_an_emptied_catalogue_is_rejected_even_by_force(published):
    execute(published, "DELETE FROM playlist_songs")
    with pytest.raises(RunRejectedError):
        night(published, force=True)
    assert shown_runs(published) == [1]


def test_a_less_accurate_night_is_rejected_unless_forced(published):
    night(published, evaluate=False)  # The comparison reaches back past this one.
    with pytest.raises(RunRejectedError, match="NDCG of noisy_bayes fell"):
        night(published, settings=WORSE)
    assert shown_runs(published) == shown_runs(published, "served_recommendations") == [2]
    assert column(published, "SELECT DISTINCT run_id FROM current_metrics") == []
    assert [night(published, settings=WORSE, force=True)] == shown_runs(published)


def test_on_the_night_that_the_default_changes_the_former_one_is_checked(published):
    with pytest.raises(RunRejectedError, match="NDCG of noisy_bayes fell"):
        night(published, "blend,noisy_bayes", settings=WORSE)
    assert [night(published, "blend,noisy_bayes")] == shown_runs(published)
    assert column(published, "SELECT model FROM published WHERE served") == ["blend"]


def test_an_ordinary_change_passes(published):
    execute(published, "DELETE FROM playlists WHERE id > 380")
    assert [night(published)] == shown_runs(published)


def test_a_model_that_fails_keeps_its_old_lists_while_the_others_publish(database, monkeypatch):
    def infinite(self, queries, n):
        return Lists(
            np.full((len(queries), n), 2),
            np.full((len(queries), n), np.inf),
            np.ones((len(queries), n), bool),
        )

    insert_playlists(database, {"1": "ab", "2": "bc"})
    night(database, "bayes,item_knn,popularity")
    monkeypatch.setattr(Bayes, "fit", lambda self, catalog: 1 / 0)
    monkeypatch.setattr(SimilarSongsScorer, "top", infinite)

    with pytest.raises(
        ModelsFailedError, match=r"bayes failed \(ZeroDivisionError.*item_knn failed"
    ):
        night(database, "bayes,item_knn,popularity")
    shown = rows(database, "SELECT DISTINCT model, run_id FROM current_recommendations ORDER BY 1")
    assert shown == [("bayes", 1), ("item_knn", 1), ("popularity", 2)]

    with pytest.raises(SegueError, match="Nothing was published"):
        night(database, "bayes")
    statuses = column(database, "SELECT status FROM runs ORDER BY id")
    assert statuses == ["published", "published", "failed"]
