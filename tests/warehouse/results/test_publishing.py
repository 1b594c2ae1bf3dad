import pytest

from tests.nights import night, shown_runs
from tests.sql import column, execute, insert_playlists, rows
from warehouse.errors import BadInputError
from warehouse.results import retention
from warehouse.results.publishing import publish_stored, roll_back

RUNS_WITH_LISTS = "SELECT DISTINCT run_id FROM fits JOIN lists ON fit_id = id ORDER BY 1"


@pytest.fixture
def stocked(database):
    insert_playlists(database, {"1": "ab", "2": "bc", "3": "cd", "4": "da", "5": "a"})
    return database


def test_rollbacks_go_back_a_run_at_a_time_and_can_be_undone(stocked):
    for _ in range(3):
        night(stocked)
    assert [roll_back(stocked), roll_back(stocked)] == [2, 1]
    with pytest.raises(BadInputError, match="no earlier run"):
        roll_back(stocked)
    assert shown_runs(stocked) == [1]
    publish_stored(stocked, 3)
    assert shown_runs(stocked) == [3]


def test_a_run_that_was_rolled_back_is_not_gone_back_to(stocked):
    night(stocked), night(stocked), roll_back(stocked), night(stocked)
    assert roll_back(stocked) == 1


def test_a_rollback_restores_each_models_lists_and_the_served_model(stocked):
    night(stocked, "noisy_bayes,bayes")
    night(stocked, "bayes")
    before = rows(stocked, "SELECT * FROM published ORDER BY model")
    night(stocked, "noisy_bayes,popularity", default_model="popularity")
    roll_back(stocked)
    assert rows(stocked, "SELECT * FROM published ORDER BY model") == before


def test_old_lists_are_pruned_but_never_those_in_use(stocked, monkeypatch):
    monkeypatch.setattr(retention, "LISTS_PER_DELETE", 2)
    night(stocked, "bayes,noisy_bayes")
    for _ in range(4):
        night(stocked, keep=2)
    assert column(stocked, RUNS_WITH_LISTS) == [1, 4, 5]
    assert column(stocked, "SELECT count(*) FROM lists") == [3 * 5]
    assert column(stocked, "SELECT DISTINCT run_id FROM popular_songs ORDER BY 1") == [1, 4, 5]
    assert shown_runs(stocked) == [1, 5]
    with pytest.raises(BadInputError, match="Runs that have: 1, 4, 5"):
        publish_stored(stocked, 3)


def test_metrics_outlive_their_lists(database):
    insert_playlists(database, {str(n): "abcdefghijkl"[n % 3 :] for n in range(30)})
    night(database, keep=1), night(database, keep=1)
    execute(database, "DELETE FROM playlists")
    assert column(database, RUNS_WITH_LISTS) == [2]
    assert column(database, "SELECT DISTINCT run_id FROM all_metrics ORDER BY 1") == [1, 2]
