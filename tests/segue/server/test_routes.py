import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from liblistenbrainz import Listen, ListenBrainz
from liblistenbrainz.errors import InvalidAuthTokenException
from limits import RateLimitItemPerMinute

import segue
from segue.server import guard
from tests.segue.server.conftest import LISTEN, client_for, in_a_thread, on_sqlite, scrobble, song
from tests.sql import column, rows

GUIDE = (Path(__file__).parents[3] / "docs/server.md").read_text()


def test_each_route_gives_what_the_python_api_does(db, app):
    def get(route, **query):
        return app.get(f"/v1/{route}", params=query).raise_for_status().json()

    assert get("lists", playlist="Mix 3") == {"songs": [*db.lists("p3")]} != {"songs": []}
    assert get("lists", listener="ann")["songs"] == [*db.lists(listener="ann")]
    assert len(get("lists", listener="nobody")["songs"]) == 4
    on_repeat = [*db.shelves(listener="ann", shelf="on_repeat")]
    assert get("lists", listener="ann", shelf="on_repeat")["songs"] == on_repeat != []
    assert get("shelves", listener="ann")["shelves"][1] == {
        "shelf": "on_repeat",
        "title": "On repeat",
        "songs": on_repeat,
    }
    assert get("similar", song="Band 1 - Song 8")["songs"][0]["similar_title"] in (
        "Song 7",
        "Song 9",
    )
    assert [row["rank"] for row in get("similar", artist="band 1")["artists"]] == [1, 2, 3, 4, 5, 6]
    for wish in (
        {"songs": ["Band 1 - Song 8"], "explain": True},
        {"listener": "bob", "songs": ["Band 1 - Song 8"], "top": 2},
    ):
        assert app.post("/v1/recommend", json=wish).json()["songs"] == [*db.recommend(**wish)]


def test_it_follows_nights_and_rollbacks(db, app):
    def served():
        stored = app.get("/v1/lists?playlist=p3").json()["songs"]
        made = app.post("/v1/recommend", json={"playlist": "p3"}).json()["songs"]
        assert [each["song_key"] for each in stored] == [each["song_key"] for each in made]
        return stored

    first = served()
    db.import_playlists(
        [{"playlist_id": f"n{n}", **song(s)} for n in range(5) for s in (3, 4, 5, 6, 50)]
    )
    db.run(force=True)
    assert served()[0]["title"] == "Song 50"
    db.rollback()
    assert served() == first


def test_a_write_that_is_repeated_counts_once(app, database):
    [first, *_] = app.get("/v1/lists?listener=ann").json()["songs"]
    writes = {
        "events": [
            {"listener_id": "ann", "kind": "dismiss", "song_id": first["song_key"], "rank": 1}
        ],
        "plays": [{"listener_id": 7, "played_at": 1740823400, "ms_played": 200_000, **song(1)}],
    }
    for route, body in writes.items():
        answers = [app.post(f"/v1/{route}", json=body).json() for _ in range(2)]
        assert [(each["added"], each["unchanged"]) for each in answers] == [(1, 0), (0, 1)]
    assert first not in app.get("/v1/lists?listener=ann").json()["songs"]
    assert "7" in column(database, "SELECT key FROM listeners")


@on_sqlite
def test_an_error_names_its_field_and_cause_and_changes_nothing(app, database):
    click, deep = {"listener_id": "x", "kind": "click"}, "[" * 40 + "]" * 40
    cases = [
        ("GET lists?playlist=nope", None, 404, None, "No playlist has the key"),
        ("GET lists", None, 400, None, "Give a"),
        ("GET lists?playlst=p1", None, 400, "playlst", "Extra inputs"),
        ("GET lists?playlist=a%00", None, 400, "playlist", "pattern"),
        ("GET lists?listener=ann&shelf=nope", None, 404, None, "There is no shelf"),
        ("GET similar?artist=nope", None, 404, None, "No artist is named"),
        ("GET nope", None, 404, None, "Not Found"),
        ("GET plays", None, 405, None, "Method Not Allowed"),
        ("POST recommend", {"playlist": "p1", "top": 0}, 400, "top", "greater than"),
        (
            "POST recommend",
            {"playlist": "p1", "model": "json:loads"},
            404,
            None,
            "No published model",
        ),
        ("POST recommend", "{", 400, None, "not JSON"),
        ("POST recommend", deep, 400, None, "32 levels"),
        ("POST recommend", "[" * 100_000, 400, None, "not JSON"),
        ("POST events", [click, click | {"kind": "like"}], 400, "1.kind", "exposure"),
        ("POST events", [click, click | {"song_id": "nope"}], 400, None, "row 1: no song has"),
        ("POST events", [click] * 10_001, 400, "body", "at most 10000"),
        ("POST plays", [song(1)], 400, None, "listener"),
        (
            "POST plays",
            [{"listener_id": "x", "played_at": "2025-13-45", **song(1)}],
            400,
            None,
            "row 0: cannot read the date",
        ),
        ("POST plays", " " * (guard.MAX_BODY_BYTES + 1), 413, None, "11,000,000 bytes"),
    ]
    for request, body, status, field, cause in cases:
        method, path = request.split()
        content = body if isinstance(body, str | None) else json.dumps(body)
        answer = app.request(method, f"/v1/{path}", content=content)
        error = answer.json()
        assert (answer.status_code, error["code"], error["field"]) == (status, status, field), (
            request
        )
        assert cause in error["error"]
    assert app.post("/v1/plays", content=iter([b" " * 10**6] * 12)).status_code == 413
    assert sorted(column(database, "SELECT key FROM listeners")) == ["ann", "bob"]


@on_sqlite
def test_past_its_rate_a_token_gets_429_but_a_scrobbler_503(app, ann, monkeypatch):
    monkeypatch.setattr(guard, "LISTENER_RATE", RateLimitItemPerMinute(2))
    answers = [ann.get("/v1/lists") for _ in range(3)]
    assert [each.status_code for each in answers] == [200, 200, 429]
    assert answers[-1].headers["Retry-After"] == "60"
    assert scrobble(ann, LISTEN).json()["code"] == 503
    assert app.get("/v1/lists?listener=ann").status_code == 200


def test_listenbrainzs_own_client_scrobbles(db, address, database, monkeypatch):
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    client = ListenBrainz(api_base_url=address)
    with pytest.raises(InvalidAuthTokenException):
        client.set_auth_token("wrong")
    client.set_auth_token(db.tokens.create("player", listener="cy"))
    listens = [Listen(f"song {n}", "BAND 1", listened_at=1740823400 + 300 * n) for n in (1, 8)]
    client.submit_playing_now(Listen("Song 2", "Band 2"))
    client.submit_single_listen(listens[0])
    assert client.submit_multiple_listens(listens) == {"status": "ok"}
    played = """
        SELECT title, stamp FROM plays JOIN songs s ON s.id = song_id
        JOIN listeners l ON l.id = listener_id WHERE l.key = 'cy' ORDER BY played_at
    """
    assert rows(database, played) == [("Song 1", "start"), ("Song 8", "start")]


@on_sqlite
def test_scrobbles_as_players_send_them(app, ann, database):
    extras = {"artist_names": ["Band 1", "Band 2"], "duration": 215}
    duet = {"artist_name": "Band 1 • Band 2", "track_name": "Duet", "additional_info": extras}
    assert scrobble(
        ann, LISTEN | {"track_metadata": duet}, kind="single", scheme="token"
    ).is_success
    credited = (
        "SELECT name, duration FROM song_artists JOIN songs ON id = song_id WHERE title = 'Duet'"
    )
    assert sorted(rows(database, credited)) == [("Band 1", 215), ("Band 2", 215)]
    large = LISTEN | {"track_metadata": duet | {"additional_info": {"x": "x" * 10_240}}}
    for listens, cause in [
        ([LISTEN] * 1001, "at most 1000"),
        ([large], "10,240 bytes"),
        ([{"track_metadata": duet}], "needs listened_at"),
        ([LISTEN | {"track_metadata": duet | {"track_name": " "}}], "track_name"),
    ]:
        error = scrobble(ann, *listens).json()
        assert (error["code"], cause in error["error"]) == (400, True), error
    assert "a listener's token" in scrobble(app, LISTEN).json()["error"]
    token = ann.headers["Authorization"].split()[1]
    assert app.get("/1/validate-token", params={"token": token}).json()["user_name"] == "ann"
    assert column(database, "SELECT count(*) FROM plays") == [15]


@on_sqlite
@pytest.mark.parametrize(
    ("routes", "scheme", "listener"), [("v1|health", "Bearer", None), ("1", "Token", "ann")]
)
def test_schemathesis_finds_no_fault(db, address, routes, scheme, listener):
    # Whether a well-formed request is accepted depends on the data.
    options = f"""
        --seed 1 --max-examples 10 --phases coverage,fuzzing --workers 1 --generation-database none
        --exclude-checks positive_data_acceptance --include-path-regex ^/({routes})
    """
    header = f"Authorization: {scheme} {db.tokens.create('fuzz', listener=listener)}"
    command = [Path(sys.executable).with_name("schemathesis"), "run", f"{address}/openapi.json"]
    result = subprocess.run(
        [*command, *options.split(), "--header", header],
        env=os.environ | {"NO_PROXY": "127.0.0.1"},
        capture_output=True,
        text=True,
    )
    assert result.returncode == 0, result.stdout[-6000:]
    assert re.search(r"[1-9]\d+ generated", result.stdout)


@on_sqlite
def test_the_guides_requests_work(db, address, database):
    readme = (Path(__file__).parents[3] / "README.md").read_text()
    Path("playlists.csv").write_text(re.search(r"```csv\n(.*?)```", readme, re.S)[1])
    db.import_playlists("playlists.csv")
    script = re.search(r"```sh\n(api\(\).*?)```", GUIDE, re.S)[1].replace(
        "http://127.0.0.1:8040", address
    )
    variables = os.environ | {"TOKEN": db.tokens.create("web"), "NO_PROXY": "127.0.0.1"}
    output = subprocess.check_output(["bash", "-e", "-c", script], env=variables, text=True)
    assert (output.count('"songs"'), output.count('"added":1')) == (2, 2)


@pytest.mark.parametrize("url", ["postgres"], indirect=True)
def test_the_guides_grants_are_enough_and_allow_no_tokens(db, database):
    role = f"server_{database.url.database[-8:]}"
    grants = re.search(r"```sql\n(.*?)```", GUIDE, re.S)[1].replace("segue_server", role)
    with database.write() as connection:
        connection.exec_driver_sql(grants.replace("FOR ROLE segue ", ""))
    limited = segue.connect(database.url.set(username=role).render_as_string(False))
    with (
        in_a_thread(limited) as address,
        client_for(address, db.tokens.create("x", listener="ann")) as ann,
    ):
        answers = [
            scrobble(ann, LISTEN | {"track_metadata": {"artist_name": "New", "track_name": "One"}}),
            ann.post(
                "/v1/plays",
                json=[{"played_at": 1740823400 + 200 * n, **song(n % 3000)} for n in range(10_000)],
            ),
            ann.post("/v1/events", json=[{"kind": "save", **song(1)}]),
            ann.post("/v1/recommend", json={}),
            ann.get("/v1/shelves"),
        ]
    assert [each.status_code for each in answers] == [200] * 5
    with pytest.raises(segue.DatabaseFailedError, match="permission denied"):
        limited.tokens.create("mine")


@on_sqlite
def test_a_lists_song_key_comes_back_as_that_song_and_no_other(db, app, ann, database):
    db.import_playlists([{"playlist_id": "ids", "spotify_id": "a" * 22}])
    songs, [first, *_] = rows(database, "SELECT * FROM songs"), db.lists(listener="ann")
    for client, key in [(app, first.song_key), (ann, first.song_key), (ann, f"spotify:{'a' * 22}")]:
        play = {"listener_id": "ann", "song_id": key, "played_at": 1790000000.5, "album": "Mine"}
        assert client.post("/v1/plays", json=[play]).is_success
    assert first.song_key not in db.lists(listener="ann")["song_key"]
    refused = ann.post("/v1/plays", json=[{"song_id": first.song_id}]).json()
    assert "Send the song_key of a list" in refused["error"]
    assert app.post("/v1/plays?sorce=a", json=[play]).json()["field"] == "sorce"
    assert rows(database, "SELECT * FROM songs") == songs
    assert ann.post("/v1/plays", json=[{"song_id": "own", "artist": "A", "title": "B"}]).is_success
    assert column(database, "SELECT title FROM songs WHERE key = 'own'") == ["B"]
