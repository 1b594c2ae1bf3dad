import os
import signal
import socket
from pathlib import Path

import pytest
from distributed import Client, LocalCluster

from jobs.compute import cluster as spreading
from jobs.evaluation.options import EvaluationOptions
from jobs.evaluation.tune import tune
from jobs.models import ranker
from jobs.night.run import run_night
from jobs.settings import Settings
from tests.nights import night
from tests.sql import column, rows
from tests.stock import stock
from warehouse.errors import BadInputError, ClusterFailedError

LOOPBACK = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
LISTS = """SELECT model, playlist_id, song_ids, scores, origins FROM lists JOIN fits ON id = fit_id
           WHERE run_id = :run ORDER BY 1, 2"""


@pytest.fixture(scope="module")
def client():
    options = {"threads_per_worker": 1, "worker_dashboard_address": "127.0.0.1:0", **LOOPBACK}
    with LocalCluster(n_workers=2, **options) as workers, Client(workers) as client:
        yield client


def held(client):
    return client.run_on_scheduler(lambda dask_scheduler: set(dask_scheduler.worker_plugins))


def test_the_lists_are_the_local_ones_although_a_worker_is_killed(sqlite, client, monkeypatch):
    monkeypatch.setattr(ranker, "QUERIES_PER_BLOCK", 10)
    monkeypatch.setattr("jobs.serving.lists._SONGS_PER_WRITE", 1)
    stock(sqlite, 600, 200)
    local, victims = night(sqlite, None, evaluate=False), [*client.run(os.getpid).values()][:1]

    def kill_one(doing, done):
        if done and victims:
            os.kill(victims.pop(), signal.SIGKILL)

    config = Settings().with_run(dask=client.scheduler.address, evaluate=False)
    parallel_map = run_night(sqlite, config, kill_one)
    assert not victims
    assert len(rows(sqlite, LISTS, run=local)) == 8 * 600
    assert rows(sqlite, LISTS, run=parallel_map) == rows(sqlite, LISTS, run=local)


def test_a_night_is_evaluated_and_fitted_on_the_workers_with_the_same_results(
    sqlite, client, monkeypatch
):
    stock(sqlite, 300, 200)
    query = """SELECT model, metric, segment, value FROM all_metrics
               WHERE run_id = :run AND metric NOT LIKE '%seconds%' AND metric NOT LIKE '%bytes%'
               ORDER BY 1, 2, 3, 4"""
    local = night(sqlite, "item_knn,nmf")
    for step in ("item_knn._most_similar", "nmf.Nmf.factorise"):
        monkeypatch.setattr(f"jobs.models.{step}", None)  # Only the workers can still fit.
    spread = night(sqlite, "item_knn,nmf", dask=client.scheduler.address)
    assert rows(sqlite, query, run=spread) == rows(sqlite, query, run=local) != []
    assert rows(sqlite, LISTS, run=spread) == rows(sqlite, LISTS, run=local)


def test_tuning_finds_what_it_finds_locally(sqlite, client):
    stock(sqlite, 300, 200)
    plan, query = (
        EvaluationOptions(vary=["item_knn.keep=2,20,50"]),
        "SELECT params, metric, value FROM all_metrics",
    )
    tune(sqlite, Settings(), plan)
    local = rows(sqlite, query)
    tune(sqlite, Settings().with_run(dask=client.scheduler.address), plan)
    assert rows(sqlite, query) == 2 * local


def test_the_work_reaches_each_worker_once_and_is_gone_afterwards(client):
    arrivals = Path("arrivals").resolve()

    class Work:
        def __reduce__(self):
            return arrive, ()

    def arrive():
        with arrivals.open("a") as file:
            print(os.getpid(), file=file)
        return lambda item: (item, os.getpid())

    client.wait_for_workers(2)
    client.register_plugin(spreading._Holder(abs), "segue/a run that was killed")
    with spreading.connect(client.scheduler.address) as parallel_map:
        items, processes = zip(*parallel_map(Work(), range(100)), strict=True)
    assert items == tuple(range(100))
    assert sorted(map(int, arrivals.read_text().split())) == sorted(set(processes))
    assert not [name for name in held(client) if name.startswith("segue")]


def test_a_cluster_that_is_absent_or_has_no_workers_is_one_clear_error(sqlite, monkeypatch):
    monkeypatch.setattr(spreading, "SECONDS_TO_CONNECT", 0.3)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        with pytest.raises(ClusterFailedError, match="or run without it"):
            night(sqlite, dask=f"127.0.0.1:{closed.getsockname()[1]}")
    monkeypatch.setattr(spreading, "SECONDS_TO_CONNECT", 10)
    monkeypatch.setattr(spreading, "SECONDS_WITHOUT_WORKERS", 0.3)
    with LocalCluster(n_workers=0, **LOOPBACK) as empty, pytest.raises(ClusterFailedError):
        night(sqlite, dask=empty.scheduler_address)
    query = "SELECT status FROM runs WHERE error LIKE 'The Dask cluster at %'"
    assert column(sqlite, query) == ["failed", "failed"]


@pytest.mark.parametrize("address", ["my cluster", "tcp://127.0.0.1:99999"])
def test_an_impossible_address_starts_no_run(sqlite, address):
    with pytest.raises(BadInputError, match="tcp://host:8786"):
        night(sqlite, dask=address)
    assert column(sqlite, "SELECT id FROM runs") == []
