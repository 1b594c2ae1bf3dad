"""The dashboard in a browser, on both databases. On PostgreSQL it has the read-only role."""

import csv
import re
import socket
from http.client import HTTPConnection

import pytest

import segue
from segue.dashboard import create_app
from tests.browsing import ATTACK, SETTINGS, as_reader, browsing, downloaded, follow, search, texts
from tests.catalogs import camp_plays
from tests.commands import start
from tests.sql import column, execute, insert_playlists, rows
from tests.stock import stock
from warehouse.schema import metadata


@pytest.fixture
def db(database, url, once):

    def fill():
        stock(database, 80, 120)
        execute(database, "UPDATE playlists SET name = :name WHERE key = '7'", name=f"Été {ATTACK}")
        db = segue.connect(url, settings=SETTINGS)
        songs = [("Zoë Quill", "Café Ferry"), ("Zoë Quill", "Café Ferry (Live)"), ("Milo", "=1+1")]
        db.import_playlists(
            [{"playlist_id": "a/b?&c", "artist": artist, "title": title} for artist, title in songs]
        )

    once(database, fill)
    return segue.connect(url, settings=SETTINGS)


@pytest.fixture
def tab(db, database, url, chromium):
    with browsing(chromium, as_reader(database, url)) as tab:
        yield tab


def sizes(database):
    return [column(database, f"SELECT count(*) FROM {table}") for table in metadata.tables]


def test_a_search_leads_to_a_playlist_and_to_why_it_gets_each_song(db, database, tab):
    db.run(["blend", "popularity"])
    before = db.lists("7")
    db.block(before[0].song_key, playlist="7", reason=ATTACK)
    db.run(["blend", "popularity"])
    db.experiments.create("trial", ["blend", "blend"])
    served, asked, stored = db.lists("7"), db.recommend(playlist="7", explain=True), sizes(database)

    search(tab, "ETE img")
    follow(tab, "#playlists a")
    assert tab.url.endswith("/playlist?source=synthetic&key=7")
    assert tab.inner_text("h1") == f"Été {ATTACK}"
    assert texts(tab, ".explained td:nth-child(2) > a") == served["title"]
    for row, why in zip(asked, texts(tab, ".explained td:last-child"), strict=True):
        assert all(reason.name in why for reason in row.reasons if reason.share >= 0.005)
    assert texts(tab, ".others li > a") == db.lists("7", model="popularity")["title"]
    held = "SELECT title FROM playlist_songs JOIN songs ON id = song_id WHERE playlist_id = :id"
    held = column(database, f"{held} ORDER BY position", id=served[0].playlist_id)
    assert texts(tab, ".held li > a") == held
    assert texts(tab, ".changes li > a") == [before[0].title]
    [entered] = {*served["title"]} - {*before["title"]}
    assert texts(tab, ".explained td:has(.tag) > a") == [entered]
    assert f"For this playlist: {ATTACK}" in tab.inner_text(".blocks")
    assert re.fullmatch(r"In arm [AB] \(blend\) of the A/B test trial.", tab.inner_text(".arm"))

    in_csv = csv.DictReader(downloaded(tab, ".served", "CSV").splitlines())
    assert [(row["run_id"], row["model"], row["song_key"]) for row in in_csv] == [
        ("2", "blend", key) for key in served["song_key"]
    ]
    tab.click(".others summary")
    assert downloaded(tab, ".others", "M3U8").count("#EXTINF") == 20
    assert sizes(database) == stored

    execute(database, f"DELETE FROM playlist_songs WHERE playlist_id = {served[0].playlist_id}")
    tab.reload()
    assert "has changed since its list was made" in tab.inner_text(".notice")
    assert {*held} <= {*texts(tab, ".changes li > a")}


def test_songs_artists_runs_and_typed_songs_have_their_views(db, database, tab):
    assert tab.inner_text("h1") == "No night has finished yet"
    db.run(["blend", "popularity"])
    search(tab, "zoe  CAFE ferry")
    assert texts(tab, "#songs li > a") == ["Café Ferry", "Café Ferry (Live)"]
    follow(tab, "#songs a")
    assert texts(tab, "#versions li > a") == ["Café Ferry (Live)"]
    assert "'=1+1" in downloaded(tab, "#similar", "CSV")
    follow(tab, ".lead a")
    assert (tab.inner_text("h1"), texts(tab, "#similar li")) == ("Zoë Quill", ["Milo"])

    best = db.report("top_songs")[0]
    tab.goto(f"/song?key={best.song_key}")
    assert texts(tab, "#recommended td.number")[0] == str(best.recommended)
    query = "SELECT similar_title FROM similar_songs WHERE song_key = :key ORDER BY rank"
    assert texts(tab, "#similar li > a") == column(database, query, key=best.song_key)

    follow(tab, "text=Try some songs")
    tab.fill("textarea", f"{best.title.upper()} {best.artist}\n\n{ATTACK}\n12")
    follow(tab, "main button")
    expected = db.recommend([best.song_key, "12"])
    assert texts(tab, ".explained td:nth-child(2) > a") == expected["title"]
    assert ATTACK in tab.inner_text(".notice")
    assert expected[0].title in downloaded(tab, ".served", "M3U8")

    execute(database, "UPDATE fits SET error = :text WHERE model = 'popularity'", text=ATTACK)
    follow(tab, "nav >> text=Runs")
    follow(tab, ".runs a")
    [(seconds,)] = rows(database, "SELECT seconds FROM run_timings WHERE stage = 'snapshot'")
    assert f"{seconds:.2f}" in tab.inner_text("#timings")
    assert tab.inner_text(".notice") == ATTACK
    follow(tab, "text=What was learned")
    terms = column(database, "SELECT DISTINCT term FROM model_weights")
    assert len({*texts(tab, ".signal td:first-child")}) == len(terms)
    assert "The cues have songs by its artist" in texts(tab, ".signal td:first-child")
    assert "_" not in tab.text_content("main")

    search(tab, "a/b?&c")
    follow(tab, "#playlists a")
    assert tab.inner_text("h1") == "Playlist a/b?&c"


def test_a_listener_has_a_view_too(database, url, chromium):
    db = segue.connect(url, settings=SETTINGS)
    plays = camp_plays(0, listeners=24, each=6)
    db.import_plays(
        [
            {"listener_id": listener, "song_id": song, "plays": count}
            for listener in plays
            for song, count in plays[listener].items()
        ]
    )
    db.run()
    with browsing(chromium, as_reader(database, url)) as tab:
        search(tab, "L1")
        follow(tab, "#listeners a")
        served = db.lists(listener="l1")
        assert texts(tab, ".explained td > a") == [f"Song {key}" for key in served["song_key"]]
        assert "%" in texts(tab, ".explained td:last-child")[0]
        assert texts(tab, ".held li small")[0] == f"{max(plays['l1'].values())} plays"
        follow(tab, ".explained a")
        query = "SELECT count(*) FROM served_listener_recommendations WHERE song_key = :key"
        [times] = column(database, query, key=served[0].song_key)
        assert texts(tab, "#recommended td.number")[0] == str(times)


def test_a_search_finds_new_rows_at_once_and_never_erased_ones(database, url):
    insert_playlists(database, {"Café": "ab", "cafeteria": "bc", "T.N.T.": "a"})
    db = segue.connect(url)
    inspector = db.inspector()
    assert inspector.search("cafe")["key"] == ["Café", "cafeteria"]
    assert inspector.search("tnt")["key"] == inspector.search("t.n.t")["key"][:1] == ["T.N.T."]
    insert_playlists(database, {"the cafe": "a"})
    db.forget(playlist="Café")
    found = inspector.search("cafe")
    assert (found["key"], found["total"]) == (["the cafe", "cafeteria"], [2, 2])


@pytest.mark.parametrize("songs", [[], ["1"], {"song_key": "1"}, [{"song_key": "1"}]])
def test_a_list_to_export_must_be_rows_of_songs(sqlite, songs):
    with pytest.raises(segue.BadInputError, match="song_source and song_key"):
        segue.connect(str(sqlite)).export_list(songs, "list.csv")


def test_the_run_of_an_evaluation_leads_to_its_page(db, tab):
    run = db.evaluate("playlists", models=["item_knn", "popularity"]).id
    for link in ("text=Runs", f"[href='/run?id={run}']", "text=See its results"):
        follow(tab, link)
    board = db.report("leaderboard", run=run)
    assert texts(tab, "#leaderboard td.number:nth-child(2)") == [f"{row.ndcg:.3f}" for row in board]


def test_a_model_that_is_fitted_for_a_visitor_is_not_stored(sqlite):
    db = segue.connect(str(stock(sqlite, 60, 80)), settings={"run.default_model": "nmf"})
    assert len(db.inspector().recommend(["1"]).songs) == 20
    assert column(sqlite, "SELECT fit_id FROM stored_models") == []


@pytest.mark.parametrize(
    ("address", "code", "said"),
    [
        ("/playlist?key=absent", 404, "No playlist has"),
        ("/playlist?key=1&download=served&format=exe", 404, "no such list"),
        ("/listener", 400, "lacks its key"),
        ("/artist?name=%25", 404, "No song is by"),
        ("/song?key=a%00", 400, "NUL"),
        (f"/run?id={10**30}", 404, "There is no run"),
        (f"/search?q={'x' * 201}", 400, "at most 200"),
        ("/try?songs=" + "%0A".join(map(str, range(101))), 400, "at most 100"),
        ("/suggest?q=a&kind=album", 400, "must be one of"),
        ("/run?id=x", 400, "a number"),
        ("/nowhere", 404, "not found"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_bad_address_gets_a_page_with_the_cause(database, url, address, code, said):
    insert_playlists(database, {"1": "ab"})
    answer = create_app(segue.connect(url)).test_client().get(address)
    assert (answer.status_code, said in answer.text) == (code, True)


def test_the_command_listens_on_loopback_and_refuses_other_hosts_and_methods(sqlite):
    def status(method, host):
        connection = HTTPConnection("127.0.0.1", port)
        connection.request(method, "/runs", headers={"Host": host})
        return connection.getresponse().status

    with start("--db", sqlite, "dashboard", "--port", 0) as process:
        try:
            port = int(re.search(r"http://127\.0\.0\.1:(\d+)/", process.stderr.readline())[1])
            hosts = [f"127.0.0.1:{port}", "localhost:9000", "example.com", "localhost.example.com"]
            assert [status("GET", host) for host in hosts] == [200, 200, 400, 400]
            assert status("POST", "localhost") == 405
            with socket.socket() as other:  # It would fail if the port were taken on all addresses.
                other.bind(("127.0.0.2", port))
        finally:
            process.terminate()
