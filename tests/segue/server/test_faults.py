import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from queue import Queue

import httpx
import pytest

import segue
from jobs.serving import cache
from tests.postgres import Cluster
from tests.segue.server.conftest import SETTINGS, client_for, fill, in_a_process, on_sqlite, song
from tests.sql import column
from warehouse.db.database import SqlDatabase

WRITES = 8


def write(client, number):
    """Send one play or event, and return whether it was acknowledged."""
    play = {"listener_id": "w", "played_at": 1740823400 + 600 * number, **song(number)}
    event = {"listener_id": "w", "kind": "click", "event_id": number}
    route, row = ("events", event) if number % 2 else ("plays", play)
    with suppress(httpx.TransportError):
        status = client.post(f"/v1/{route}", json=[row]).status_code
        assert status in (200, 503)
        return status == 200
    return False


def stored(url):
    query = """
        SELECT event_id FROM events UNION ALL SELECT substr(title, 6) FROM plays
        JOIN songs s ON s.id = song_id JOIN listeners l ON l.id = listener_id WHERE l.key = 'w'
    """
    return sorted(map(int, column(SqlDatabase(url), query)))


def write_during(fault, client):
    """Cause the fault after three writes, while others are under way. Return the acknowledged."""
    done = Queue()
    with ThreadPoolExecutor(2) as pool:
        futures = [pool.submit(write, client, number) for number in range(WRITES)]
        for future in futures:
            future.add_done_callback(done.put)
        assert all(done.get().result() for _ in range(3))
        fault()
    return {number for number, future in enumerate(futures) if future.result()}


def test_a_kill_loses_no_acknowledged_write_and_retries_count_once(db, url):
    token = db.tokens.create("app")
    with in_a_process(url) as (process, address):
        acknowledged = write_during(process.kill, client_for(address, token))
    assert len(acknowledged) < WRITES
    assert acknowledged <= {*stored(url)}
    with in_a_process(url) as (process, address):
        assert all(write(client_for(address, token), number) for number in range(WRITES))
        process.terminate()
        assert (process.wait(), "Stopped." in process.stderr.read()) == (0, True)
    assert stored(url) == [*range(WRITES)]


def test_while_postgresql_is_away_it_answers_503_and_then_recovers(postgres_programs):
    with Cluster(postgres_programs) as cluster:
        url = cluster.url.replace("postgres@", "postgres:secret@")
        fill(db := segue.connect(url, settings=SETTINGS))
        token = db.tokens.create("app")
        with in_a_process(url) as (process, address):
            client = client_for(address, token)
            before = client.get("/v1/lists?playlist=p3").json()
            acknowledged = write_during(cluster.crash, client)
            for path in ("/health", "/v1/lists?playlist=p3"):
                answer = client.get(path)
                assert (answer.status_code, "127.0.0.1" in answer.text) == (503, False)
            cluster.start()
            assert acknowledged <= {*stored(url)}
            assert client.get("/v1/lists?playlist=p3").json() == before
            assert all(write(client, number) for number in range(WRITES))
            process.terminate()
            log = process.stderr.read()
        assert stored(url) == [*range(WRITES)]
    assert ("failed" in log, "secret" in log, token in log) == (True, False, False)


def test_while_the_database_is_locked_writes_get_503_and_lists_are_served(app, database):
    with database.write() as connection:
        if not database.is_sqlite:
            connection.exec_driver_sql("LOCK songs IN EXCLUSIVE MODE")
        answer = app.post("/v1/plays", json=[{"listener_id": "w", **song(1)}])
        assert (answer.status_code, answer.headers["Retry-After"]) == (503, "2")
        assert app.get("/v1/lists?playlist=p3").is_success
    assert write(app, 0)


@on_sqlite
def test_stored_lists_are_served_while_a_model_loads(app, monkeypatch):
    loading, loaded, load = threading.Event(), threading.Event(), cache.load_model

    def slowly(*arguments):
        loading.set()
        loaded.wait(30)
        return load(*arguments)

    monkeypatch.setattr(cache, "load_model", slowly)
    with ThreadPoolExecutor(8) as pool:
        waiting = [
            pool.submit(app.post, "/v1/recommend", json={"playlist": "p3"}) for _ in range(8)
        ]
        loading.wait(30)
        assert app.get("/v1/lists?playlist=p3").is_success
        assert not any(each.done() for each in waiting)
        loaded.set()
    assert all(each.result().is_success for each in waiting)


@on_sqlite
def test_a_port_that_is_taken_is_explained(db, address):
    with pytest.raises(segue.BadInputError, match=r"Cannot listen on 127\.0\.0\.1, port"):
        db.serve(port=int(address.rpartition(":")[2]))
