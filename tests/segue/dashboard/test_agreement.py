"""The dashboard's pages say what the served views say, whatever has happened to the lists."""

import re
from collections import Counter
from datetime import timedelta

import pytest
from sqlalchemy import select, update

from tests.browsing import as_reader, browsing, downloaded, follow, texts
from tests.jobs.serving.conftest import connect, song  # noqa: F401
from tests.sql import column, execute, rows
from warehouse.schema.experiments import experiments
from warehouse.schema.results import runs

MODELS = ["noisy_bayes", "content", "taste", "listener_popularity"]
VIEWS = {"playlist": "served_recommendations", "listener": "served_listener_recommendations"}
TITLES = ".explained td:nth-child(2) > a"


@pytest.fixture
def db(connect, database, once):  # noqa: F811
    """Two nights, between which p1 and u1 gained songs. Then A/B tests started for everyone."""

    def fill():
        db = connect()
        db.run(MODELS)
        db.import_playlists([{"playlist_id": "p1", **song(n)} for n in range(30, 40)])
        db.import_plays([{"listener_id": "u1", "plays": 9, **song(n)} for n in range(30, 36)])
        db.run(MODELS)
        db.experiments.create("lists", MODELS[:2])
        db.experiments.create("homes", MODELS[2:], unit="listener")
        execute(
            database,
            "UPDATE assignments SET arm = CASE WHEN unit_id % 2 = 0 THEN 'A' ELSE 'B' END",
        )
        let_an_hour_pass(database)

    once(database, fill)
    return connect()


@pytest.fixture
def tab(db, database, url, chromium):
    with browsing(chromium, as_reader(database, url), "/runs") as tab:
        yield tab


def let_an_hour_pass(database):
    times = {runs: ["started_at", "finished_at", "rolled_back_at"], experiments: ["started_at"]}
    with database.write() as connection:
        for table, names in times.items():
            for row_id, *moments in connection.execute(select(*table.c["id", *names])).all():
                earlier = [moment and moment - timedelta(hours=1) for moment in moments]
                values = dict(zip(names, earlier, strict=True))
                connection.execute(update(table).filter_by(id=row_id).values(values))


def in_arm(database, unit, arm):
    query = "SELECT key FROM experiment_assignments WHERE unit = :unit AND arm = :arm ORDER BY key"
    return column(database, query, unit=unit, arm=arm)[-1]


def served(database, unit, key):
    query = f"SELECT model, run_id, title FROM {VIEWS[unit]} WHERE {unit}_key = :key ORDER BY rank"
    found = rows(database, query, key=key)
    return f"{found[0][0]} from run {found[0][1]}", [title for *_, title in found]


def check_unit(tab, database, unit, key, before):
    """`before` is what `served` gave before the last change of the list."""
    origin, titles = served(database, unit, key)
    tab.goto(f"/{unit}?key={key}")
    assert (texts(tab, "#served h3"), texts(tab, TITLES)) == ([f"Served: {origin}"], titles)
    query = "SELECT title FROM served_shelves WHERE unit = :unit AND key = :key"
    shelved = column(database, f"{query} ORDER BY shelf_rank, rank", unit=unit, key=key)
    assert texts(tab, "#shelves li > a") == shelved
    if before:
        assert texts(tab, ".earlier") == [f"It was earlier served the list of {before[0]}."]
        assert texts(tab, ".lost li > a") == [each for each in before[1] if each not in titles]
        gained = [each for each in titles if each not in before[1]]
        assert texts(tab, ".explained td:has(.tag) > a") == gained


def check_counts(tab, database, address, condition):
    """Compare the page of a song or an artist with the views, and return the number of places."""
    places = [
        (unit, *row)
        for unit, view in VIEWS.items()
        for row in rows(database, f"SELECT model, {unit}_key, rank FROM {view} WHERE {condition}")
    ]
    tab.goto(address)
    cells = texts(tab, "#recommended td")
    shown = {name: int(n) for name, n in zip(cells[::3], cells[1::3], strict=True) if n != "0"}
    assert shown == Counter(f"{model} for {unit}s" for unit, model, *_ in places)
    if address.startswith("/song"):
        assert texts(tab, "#served_to h3") == [
            f"Served in {len(places)} lists".replace(" 1 lists", " 1 list")
        ]
        links = tab.locator("#served_to li > a").evaluate_all("all => all.map(a => a.href)")
        notes = texts(tab, "#served_to li > span")
        assert {
            (link.rpartition("=")[2], note) for link, note in zip(links, notes, strict=True)
        } == {(key, f"at {rank}, from {model}") for _, model, key, rank in places}
    return len(places)


def favourite(database):
    query = "SELECT song_key, artist FROM served_recommendations GROUP BY song_key, artist"
    return rows(database, f"{query} ORDER BY count(DISTINCT model) DESC, count(*) DESC, 1")[0]


def check_song_and_artist(tab, database, key, artist):
    return [
        check_counts(tab, database, f"/song?key={key}", f"song_key = '{key}'"),
        check_counts(tab, database, f"/artist?name={artist}", f"artist = '{artist}'"),
    ]


def test_pages_follow_the_arms_of_a_test_through_nights_a_rollback_and_its_end(db, database, tab):
    units = [(unit, in_arm(database, unit, arm)) for unit in VIEWS for arm in "AB"]

    def lists():
        return {who: served(database, *who) for who in units}

    def check(before):
        now = lists()
        assert now != before
        for who in units:
            check_unit(tab, database, *who, before[who] if before[who][0] != now[who][0] else None)
        assert all(check_song_and_artist(tab, database, *favourite(database)))
        let_an_hour_pass(database)
        return now

    # Before the tests, everyone had the lists of arm A's models.
    control = {
        (unit, key): (f"{model} from run 2", db.lists(**{unit: key}, model=model)["title"])
        for unit, key in units
        for model in ["noisy_bayes" if unit == "playlist" else "taste"]
    }
    before = check(control)
    db.run(["content", "taste"])  # This night is partial, so two of the arms keep their lists.
    before = check(before)
    db.rollback()
    before = check(before)
    db.experiments.stop("lists")
    db.experiments.stop("homes")
    check(before)


def test_pages_show_a_block_and_count_the_spare_songs_that_move_up(db, database, tab):
    key, artist = favourite(database)
    [(whose, source)] = rows(
        database,
        "SELECT playlist_key, playlist_source FROM served_recommendations WHERE song_key = :key "
        "ORDER BY 1 LIMIT 1",
        key=key,
    )
    counts, listed = check_song_and_artist(tab, database, key, artist), db.lists(whose)["song_key"]
    assert texts(tab, ".notice") == []

    db.block(key, playlist=whose)
    assert check_song_and_artist(tab, database, key, artist)[0] == counts[0] - 1
    assert "for some playlists or listeners" in tab.inner_text(".notice")
    assert tab.get_attribute("#blocks small a", "href") == f"/playlist?source={source}&key={whose}"
    [spare] = {*db.lists(whose)["song_key"]} - {*listed}
    assert check_counts(tab, database, f"/song?key={spare}", f"song_key = '{spare}'")

    db.block(artists=artist, reason="No licence")
    assert check_song_and_artist(tab, database, key, artist) == [0, 0]
    for address in (f"/artist?name={artist}", f"/song?key={key}"):
        tab.goto(address)
        assert "for everyone" in tab.inner_text(".notice")
        assert texts(tab, "#blocks p")[0] == f"All by {artist} For everyone: No licence"
    check_unit(tab, database, "playlist", whose, None)
    check_unit(tab, database, "listener", "u1", None)


def test_what_changed_names_the_songs_that_a_block_keeps_out(db, database, tab):
    db.run(evaluate=False)
    first = db.lists(whose := db.lists()[0].playlist_key)[0]
    db.block(first.song_key, playlist=whose)
    tab.goto(f"/playlist?key={whose}")
    assert texts(tab, "#changes .blocked a") == [first.title]


def test_newcomers_are_served_popular_songs_until_a_refresh(db, database, tab):
    db.import_playlists([{"playlist_id": "new", **song(n)} for n in (1, 3)])
    db.import_plays([{"listener_id": "new", **song(n)} for n in (1, 3)])
    for unit in VIEWS:
        tab.goto(f"/{unit}?key=new")
        assert texts(tab, "#served h3") == ["Served: popular songs from run 2"]
        assert texts(tab, TITLES) == served(database, unit, "new")[1]
        assert {*texts(tab, ".explained td:last-child")} == {
            "A popular song, which no model chose."
        }
    follow(tab, TITLES)
    assert texts(tab, "#recommended tr:has-text('for new listeners') .number") == ["1", "–"]

    db.refresh()
    execute(database, "UPDATE assignments SET arm = 'B'")
    for unit in VIEWS:
        check_unit(tab, database, unit, "new", None)
        assert texts(tab, ".earlier") == []  # The refresh made a list of arm A too, for nobody.
    assert all(check_song_and_artist(tab, database, *favourite(database)))


def test_each_split_of_a_score_adds_up_and_leads_on(db, database, tab):
    for arm in "AB":
        tab.goto(f"/playlist?key={in_arm(database, 'playlist', arm)}")
        accounts = tab.locator(".explained tbody tr").first.locator(".account").all()
        assert len({each.locator("h5").inner_text() for each in accounts}) == 2
        for account in accounts:
            shares = texts(account, ":scope > .reason .share, summary .share")
            assert sum(int(share.strip("<%")) for share in shares) == pytest.approx(100, abs=2)

    tab.goto(address := f"/playlist?key={in_arm(database, 'playlist', 'A')}")
    more = tab.locator(".account details").first
    more.locator("summary").click()
    count = int(re.search(r"(\d+) more reasons", more.inner_text())[1])
    assert more.locator("div.reason a:visible").count() == count
    for kind in ("song", "playlist"):
        tab.goto(address)
        name = tab.locator(link := f".reason a[href^='/{kind}']:visible").first.inner_text()
        follow(tab, link)
        assert name.endswith(tab.inner_text("h1"))


def test_a_listener_has_shelves_and_feedback_that_a_phone_can_jump_to(db, database, tab):
    first, second = db.lists(listener="u1")[:2]
    event = "INSERT INTO events (event_id, listener_id, kind, song_id, shelf) VALUES"
    for event_id, kind, row in [
        (1, "save", first),
        (1, "save", first),
        (2, "dismiss", second),
        (3, "exposure", first),
    ]:
        execute(
            database, f"{event} ('{event_id}', {row.listener_id}, '{kind}', {row.song_id}, 'x')"
        )
    check_unit(tab, database, "listener", "u1", None)
    assert texts(tab, "#shelves summary bdi") == [
        *dict.fromkeys(db.shelves(listener="u1")["shelf_title"])
    ]
    tab.click("#shelves summary")
    in_file = downloaded(tab, "#shelves", "M3U8").count("#EXTINF")
    assert in_file == len(db.shelves(listener="u1", shelf="discover"))
    assert texts(tab, "#feedback b") == ["Dismissed", "Saved"]
    assert texts(tab, "#feedback p > a") == [second.title, first.title]
    for link in reversed(tab.locator(".jumps a").all()):
        link.click()
        top = tab.locator(link.get_attribute("href")).bounding_box()["y"]
        assert tab.locator(".jumps").bounding_box()["height"] <= top < 700
