import re
import subprocess
import sys
import threading
from contextlib import contextmanager

import httpx
import pytest
import uvicorn

import segue
from segue.server import create_app

SETTINGS = {"run.evaluate": False, "run.models": "noisy_bayes,listener_popularity", "run.top": 4}
LISTEN = {
    "listened_at": 1740823400,
    "track_metadata": {"artist_name": "Band 1", "track_name": "Song 1"},
}


def song(number):
    return {"artist": f"Band {number % 7}", "title": f"Song {number}"}


def fill(db):
    """Ann and Bob each own a synthetic playlist, and have played some songs."""
    owners = {0: "ann", 1: "bob"}
    db.import_playlists(
        [
            {
                "playlist_id": f"p{n}",
                "playlist_name": f"Mix {n}",
                "owner": owners.get(n),
                **song(n + s),
            }
            for n in range(16)
            for s in range(6)
        ]
    )
    db.import_plays(
        [
            {"listener_id": who, "played_at": f"2025-01-01 10:{10 + 4 * s}", **song(9 * n + s)}
            for n, who in owners.items()
            for s in range(7)
        ]
    )
    db.run()


@pytest.fixture
def db(database, url, once):
    db = segue.connect(url, settings=SETTINGS)
    once(database, lambda: fill(db))
    return db


def client_for(address, token=None, scheme="Bearer"):
    headers = {"Authorization": f"{scheme} {token}"} if token else {}
    return httpx.Client(base_url=address, headers=headers, trust_env=False, timeout=60)


@contextmanager
def in_a_thread(db):
    """Yield the address of a real server on loopback."""
    config = uvicorn.Config(
        create_app(db), "127.0.0.1", 0, log_config=None, lifespan="off", access_log=False, ws="none"
    )
    server, listening = uvicorn.Server(config), config.bind_socket()
    listening.listen()
    thread = threading.Thread(target=server.run, args=[[listening]])
    thread.start()
    try:
        yield f"http://127.0.0.1:{listening.getsockname()[1]}"
    finally:
        server.should_exit = server.force_exit = True
        thread.join()


@contextmanager
def in_a_process(url):
    """Yield the process of `segue serve`, and its address."""
    command = [sys.executable, "-m", "segue", "--db", url, "serve", "--port", "0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            yield process, re.search(r"http://127\.0\.0\.1:\d+", process.stderr.readline())[0]
        finally:
            process.kill()


@pytest.fixture
def address(db):
    with in_a_thread(db) as address:
        yield address


@pytest.fixture
def app(db, address):
    with client_for(address, db.tokens.create("app")) as client:
        yield client


@pytest.fixture
def ann(db, address):
    with client_for(address, db.tokens.create("phone", listener="ann")) as client:
        yield client


def scrobble(client, *listens, kind="import", scheme="Token"):
    token = client.headers["Authorization"].split()[1]
    body = {"listen_type": kind, "payload": listens}
    return client.post(
        "/1/submit-listens", json=body, headers={"Authorization": f"{scheme} {token}"}
    )


on_sqlite = pytest.mark.parametrize("url", ["sqlite"], indirect=True)
