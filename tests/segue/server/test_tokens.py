import pytest

import segue
from tests.segue.server.conftest import LISTEN, client_for, on_sqlite, scrobble, song
from tests.sql import column, rows


def requests_about(listener, playlist):
    """A request to every route of /v1 that can name a listener or a playlist."""
    return [
        ("GET", "/v1/lists", {"params": {"listener": listener}}),
        ("GET", "/v1/lists", {"params": {"listener": listener, "shelf": "on_repeat"}}),
        ("GET", "/v1/shelves", {"params": {"listener": listener}}),
        ("POST", "/v1/recommend", {"json": {"listener": listener}}),
        ("POST", "/v1/recommend", {"json": {"listener": listener, "songs": ["Band 1 - Song 1"]}}),
        ("POST", "/v1/events", {"json": [{"listener_id": listener, "kind": "click"}]}),
        ("POST", "/v1/plays", {"json": [{"listener_id": listener, **song(1)}]}),
        ("GET", "/v1/lists", {"params": {"playlist": playlist}}),
        ("GET", "/v1/shelves", {"params": {"playlist": playlist}}),
        ("POST", "/v1/recommend", {"json": {"playlist": playlist}}),
        ("POST", "/v1/events", {"json": [{"playlist_id": playlist, "kind": "click"}]}),
    ]


def test_every_route_refuses_no_token_and_a_revoked_one(db, address):
    token, stranger = db.tokens.create("old", listener="ann"), client_for(address)
    assert client_for(address, token).get("/v1/lists").is_success
    db.tokens.revoke("old")
    paths = stranger.get("/openapi.json").json()["paths"]
    assert (len(paths), stranger.get("/health").json()) == (9, {"status": "ok"})
    for path in paths.keys() - {"/health"}:
        [method], scheme = paths[path], "Bearer" if path.startswith("/v1") else "Token"
        assert stranger.request(method, path, content="{").status_code == 401
        answer = stranger.request(method, path, headers={"Authorization": f"{scheme} {token}"})
        assert (
            answer.json().get("valid") is False if "validate" in path else answer.status_code == 401
        )


def test_a_listeners_token_reaches_their_own_data_and_tells_of_nobody_else(ann, database):
    def answers(listener, playlist):
        found = [
            ann.request(method, path, **how)
            for method, path, how in requests_about(listener, playlist)
        ]
        return [(each.status_code, each.text.replace(playlist, "")) for each in found]

    others = answers("bob", "p1")
    assert [status for status, _ in others] == [403] * 7 + [404] * 4
    assert others == answers("nobody", "p99") == answers("bob", "Mix 1") == answers("bob", "Mix 5")
    assert rows(database, "SELECT * FROM events") == []
    assert {status for status, _ in answers("ann", "Mix 0")} == {200}
    assert ann.get("/v1/lists").json() == ann.get("/v1/lists?listener=ann").json()
    assert ann.get("/v1/similar?artist=Band 1&source=other").status_code == 403
    assert ann.get("/v1/lists?source=other").status_code == 403
    wish = {"songs": ["Band 1 - Song 1", "Band 6 - Song 6"], "explain": True}
    reasons = ann.post("/v1/recommend", json=wish).text
    assert "someone else" in reasons
    assert '"Mix 1"' not in reasons


@on_sqlite
def test_a_namesake_in_another_source_is_someone_else(db, address, database):
    other = client_for(address, db.tokens.create("x", listener="ann", source="other"))
    assert other.get("/v1/lists?playlist=p0").status_code == 404
    assert [each["shelf"] for each in other.get("/v1/shelves").json()["shelves"]] == ["discover"]
    assert scrobble(other, LISTEN).is_success
    assert other.post("/v1/events", json=[{"kind": "click"}]).is_success
    for table in ("events", "plays"):
        whose = f"SELECT source FROM {table} t JOIN listeners l ON l.id = listener_id ORDER BY t.id"
        assert column(database, whose)[-1] == "other"


@on_sqlite
def test_a_listener_cannot_rename_a_song(db, ann, database):
    db.import_songs([{"song_id": "s1", "artist": "Real", "title": "Name"}])
    assert ann.post("/v1/plays", json=[{"song_id": "s1", "artist": "x", "title": "y"}]).is_success
    assert column(database, "SELECT title FROM songs WHERE key = 's1'") == ["Name"]


def test_a_token_is_stored_as_a_hash_and_goes_with_its_listener(db, ann, database, url, request):
    command = request.getfixturevalue("segue")
    [token] = command("--db", url, "token", "create", "web").out.splitlines()
    listed = command("--db", url, "token", "list", "--json").rows
    assert [(row["name"], row["listener"]) for row in listed] == [("phone", "ann"), ("web", None)]
    assert token not in str(rows(database, "SELECT * FROM tokens"))
    assert token not in command("--db", url, "token", "revoke", token).err
    with pytest.raises(segue.BadInputError, match="already"):
        db.tokens.create("web")
    db.forget(listener="ann")
    assert (ann.get("/v1/lists").status_code, db.tokens.list()["name"]) == (401, ["web"])


@on_sqlite
def test_a_token_whose_listener_was_deleted_does_not_become_an_applications(ann, database):
    with database.connect() as connection:
        connection.exec_driver_sql("PRAGMA foreign_keys = OFF")
        connection.exec_driver_sql("DELETE FROM listeners WHERE key = 'ann'")
    assert column(database, "SELECT name FROM tokens") == ["phone"]
    assert ann.get("/v1/lists?listener=bob").status_code == 401
