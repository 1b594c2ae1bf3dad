import logging
import os
import signal
import socket
from contextlib import contextmanager
from pathlib import Path

import cloudpickle
import pytest
from distributed import Client, LocalCluster

from jobs.compute import cluster as spreading
from jobs.evaluation.options import EvaluationOptions
from jobs.evaluation.tune import tune
from jobs.models import ranker
from jobs.night import sharding
from jobs.night.run import run_night
from jobs.settings import Settings
from tests.nights import night
from tests.sql import column, execute, rows
from tests.stock import stock
from warehouse.db.database import SqlDatabase
from warehouse.errors import BadInputError, ClusterFailedError, DatabaseFailedError
from warehouse.results.runs import start_run
from warehouse.results.shards import RunAddress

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


STORED = {
    "lists": "playlist_id, song_ids, scores, origins, spare_song_ids",
    "listener_lists": "listener_id, song_ids, scores, origins, spare_song_ids",
    "shelf_lists": "unit, unit_id, shelf, title, song_ids, picks",
    "rests": "unit_id, resting_ids, listed_ids",
    "listed_songs": "song_id, times",
    "similar_song_lists": "song_id, song_ids, scores",
}
only_postgres = pytest.mark.parametrize("url", ["postgres"], indirect=True)


def stored_by(database, run):
    query = (
        "SELECT model, {} FROM {} JOIN fits ON id = fit_id WHERE run_id = :run ORDER BY 1, 2, 3, 4"
    )
    return {
        table: rows(database, query.format(f"{columns}, 0", table), run=run)
        for table, columns in STORED.items()
    }


@pytest.fixture
def worker_environment(client, monkeypatch):
    """Return what sets `SEGUE_DB` on every worker. Nights have many shards."""
    monkeypatch.setattr(sharding, "SONGS_PER_SHARD", 1500)
    client.wait_for_workers(2)
    yield lambda url: client.run(lambda: os.environ.update(SEGUE_DB=url))
    client.run(lambda: os.environ.pop("SEGUE_DB", None))


@only_postgres
def test_workers_read_and_write_their_own_shards_without_being_sent_a_password(
    database, client, worker_environment, monkeypatch, caplog
):
    stock(database, 200, 200, listeners=30)
    execute(database, "INSERT INTO blocks (playlist_id, song_id) SELECT id, id FROM playlists")
    models = "blend,item_knn,nmf,taste"
    local, sent = night(database, models, evaluate=False), []
    secret = database.url.set(password="hunter2").update_query_dict({"sslpassword": "hunter3"})
    for name in ("register_plugin", "submit", "run"):

        def spy(self, *given, real=getattr(Client, name), **options):  # noqa: B008
            sent.append(cloudpickle.dumps(given))
            return real(self, *given, **options)

        monkeypatch.setattr(Client, name, spy)
    for step in ("listing.insert_lists", "listing.insert_shelves", "similar.insert_lists"):
        monkeypatch.setattr(f"jobs.night.{step}", None)  # Only the workers can still write.
    same = SqlDatabase(secret.render_as_string(hide_password=False))
    caplog.set_level(logging.DEBUG)
    spread = night(same, models, evaluate=False, dask=client.scheduler.address)
    expected = stored_by(database, local)
    assert all(expected.values())
    assert stored_by(database, spread) == expected
    assert any(database.url.database.encode() in each for each in sent)
    assert not any(b"hunter" in each for each in sent)
    assert "hunter" not in caplog.text + str(client.get_worker_logs())


@only_postgres
@pytest.mark.parametrize("moment", ["before its commit", "after its commit"])
def test_a_shard_is_stored_once_although_its_worker_dies_as_it_writes(
    database, client, worker_environment, moment
):
    stock(database, 300, 200)
    local, died = night(database, "item_knn", evaluate=False), Path("died").resolve()

    def doom():
        real = SqlDatabase.write_unseen

        def die_if(now):
            if now == moment:
                died.touch()
                os.kill(os.getpid(), signal.SIGKILL)

        @contextmanager
        def fatal(self):
            with real(self) as connection:
                yield connection
                die_if("before its commit")
            die_if("after its commit")

        SqlDatabase.write_unseen = fatal

    client.run(doom, workers=[*client.nthreads()][:1])
    spread = night(database, "item_knn", evaluate=False, dask=client.scheduler.address)
    assert died.exists()
    assert stored_by(database, spread) == stored_by(database, local)


@only_postgres
@pytest.mark.parametrize("theirs", ["sqlite:///other.db", "another database", "a closed port"])
def test_without_access_the_workers_only_rank(
    database, client, worker_environment, postgres_template, theirs, caplog
):
    stock(database, 300, 200)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        url = database.url.set(password="hunter2")
        urls = {
            "another database": url.set(database=postgres_template),
            "a closed port": url.set(port=closed.getsockname()[1]),
        }
        worker_environment(urls[theirs].render_as_string(False) if theirs in urls else theirs)
        spread = night(database, evaluate=False, sample=100, dask=client.scheduler.address)
    assert "This process reads and writes all lists" in caplog.text
    assert "The worker at tcp://127.0.0.1:" in caplog.text
    assert "hunter2" not in caplog.text
    local = night(database, evaluate=False, sample=100)
    assert stored_by(database, spread) == stored_by(database, local)


@only_postgres
def test_a_worker_that_loses_its_access_is_named(database, client, worker_environment):
    stock(database, 100, 200)
    settings = Settings().with_run(models="popularity", dask=client.scheduler.address)

    def take_away(doing, done):
        if "fitting" in doing:
            worker_environment("sqlite:///other.db")

    with pytest.raises(DatabaseFailedError, match=r"^The worker at tcp://127\.0\.0\.1:\d+ says"):
        run_night(database, settings, take_away)


@only_postgres
def test_a_worker_that_outlasts_its_run_stores_nothing(database):
    with start_run(database, "nightly", {}, seed=0) as run:
        address = RunAddress.of(run)
        assert address.obstacle() is None
        run.complete()
    with database.write() as connection, pytest.raises(DatabaseFailedError, match="not under way"):
        address.require_run(connection)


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
    refusal = pytest.raises(ClusterFailedError, match=r"failed: it has had no worker for 0\.3 s")
    with LocalCluster(n_workers=0, **LOOPBACK) as empty, refusal:
        night(sqlite, dask=empty.scheduler_address)
    query = "SELECT status FROM runs WHERE error LIKE 'The Dask cluster at %'"
    assert column(sqlite, query) == ["failed", "failed"]


@pytest.mark.parametrize("address", ["my cluster", "tcp://127.0.0.1:99999"])
def test_an_impossible_address_starts_no_run(sqlite, address):
    with pytest.raises(BadInputError, match="tcp://host:8786"):
        night(sqlite, dask=address)
    assert column(sqlite, "SELECT id FROM runs") == []
