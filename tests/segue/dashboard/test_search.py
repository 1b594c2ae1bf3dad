"""Finding music by what people type, and telling apart what is found."""

import pytest

import segue
from segue.dashboard import create_app
from tests.browsing import ATTACK, as_reader, browsing, follow, search, texts

SPOTIFY_ID = "0123456789abcdefABCDEF"
SONGS = [  # Each is in so many playlists.
    ("Covers Club", "Paper Moon", 1),
    ("Zoë Marlowe", "Paper Moon (with Milo)", 4),
    ("Zoë Marlowe", "Stand by the Ferry", 2),
    ("Ca$h Harbour", "9 Lanterns", 1),
    ("Ca$h Harbour", "Lanterns", 3),
    ("KITE", "Iron Rain", 2),
    ("The Kite", "Summer Club", 1),
    ("The Kite", ATTACK, 1),
]


@pytest.fixture
def db(database, url, once):
    def fill():
        entries = [
            {"playlist_id": n, "playlist_name": "Night Drive", "artist": artist, "title": title}
            for artist, title, playlists in SONGS
            for n in range(playlists)
        ]
        entries += [
            {"playlist_id": "long", "playlist_name": "Long", "artist": "Odo", "title": f"Tune {n}"}
            for n in range(105)
        ]
        db = segue.connect(url)
        db.import_playlists(entries)
        details = {"spotify_id": SPOTIFY_ID, "year": 1999, "duration_ms": 185_000}
        db.import_songs([{"artist": "KITE", "title": "Iron Rain", **details}])

    once(database, fill)
    return segue.connect(url)


@pytest.fixture
def tab(db, database, url, chromium):
    with browsing(chromium, as_reader(database, url), "/runs") as tab:
        yield tab


def test_a_search_forgives_typos_but_not_other_words_or_numbers(db):
    inspector = db.inspector()

    def best(typed, kind):
        return [(row.name, row.is_near) for row in inspector.search(typed).where(kind=kind)[:1]]

    for typed in ("marlove", "marlwoe", "zoe marloe", "zoemarlowe"):
        assert best(typed, "artist") == [("Zoë Marlowe", True)]
    assert best("stand by teh ferry", "song") == [("Stand by the Ferry", True)]
    assert best("nightdrive", "playlist") == [("Night Drive", True)]
    assert best("cash harbour", "artist") == [("Ca$h Harbour", False)]
    assert best("marxxwe", "artist") == best("tune 1000", "song") == []


def test_an_artists_best_known_song_leads_even_if_it_has_a_guest(db):
    assert db.inspector().search("zoe marlowe", kind="song")[0].name == "Paper Moon (with Milo)"


def test_a_typed_line_is_taken_for_the_best_known_song_that_it_names(db):
    meant = {
        "paper moon": "Paper Moon (with Milo)",
        "Paper Moon by Covers Club": "Paper Moon",
        "paper moon - covers club": "Paper Moon",
        "Stand by the Ferry": "Stand by the Ferry",
        "12) Stand by the Ferry by Zoe Marlove": "Stand by the Ferry",
        "9 lanterns": "9 Lanterns",
        "9. Lanterns": "Lanterns",
        "03 Iron Rain": "Iron Rain",
        f"https://open.spotify.com/intl-de/track/{SPOTIFY_ID}?si=1": "Iron Rain",
        f"1. spotify:track:{SPOTIFY_ID}": "Iron Rain",
    }
    unknown = f"https://open.spotify.com/track/{SPOTIFY_ID[::-1]}"
    found = db.inspector().recommend([*meant, unknown])
    assert ({cue.line: cue.name for cue in found.cues}, found.unknown) == (meant, [unknown])


def test_suggestions_follow_the_typing_and_are_text(tab):
    tab.fill("[name=q]", "img src")
    assert tab.inner_text("[role=option]").startswith(ATTACK)
    tab.fill("[name=q]", "marlove")
    tab.wait_for_selector("[role=option] >> text=Artist")
    tab.press("[name=q]", "ArrowDown")
    with tab.expect_navigation():
        tab.press("[name=q]", "Enter")
    assert tab.inner_text("h1") == "Zoë Marlowe"

    tab.goto("/try")
    tab.fill("textarea", "lanterns\niron ra")
    tab.click("main [role=option]")
    assert tab.input_value("textarea") == "lanterns\nKITE - Iron Rain\n"


def test_only_the_dashboards_own_script_may_run(sqlite):
    answer = create_app(segue.connect(str(sqlite))).test_client().get("/runs")
    policy = answer.headers["Content-Security-Policy"].split("; ")
    assert {"default-src 'none'", "script-src 'self'", "connect-src 'self'"} <= {*policy}


def test_without_scripts_results_have_details_and_pages(db, database, url, chromium):
    with browsing(chromium, as_reader(database, url), "/runs", java_script_enabled=False) as tab:
        search(tab, "iron rain")
        assert texts(tab, "#songs small") == ["KITE · 1999 · 3:05 · Spotify · 2 playlists"]
        assert tab.get_attribute(".service", "href").endswith(f".com/track/{SPOTIFY_ID}")
        follow(tab, "#songs a")
        assert texts(tab, "#held_by li > a") == ["Night Drive"] * 2
        sketches = texts(tab, "#held_by small")
        assert sketches[0].startswith("8 songs: Covers Club - Paper Moon; Zoë Marlowe - ")
        assert sketches[1].startswith("4 songs: Zoë Marlowe - Paper Moon (with Milo); ")

        for address, part in [
            ("/search?q=tune", "#songs"),
            ("/artist?name=Odo", "#songs"),
            ("/playlist?key=long", "#held"),
        ]:
            tab.goto(address)
            seen = texts(tab, f"{part} li > a")
            assert len(seen) < 105
            while tab.locator("[rel=next]").count():
                follow(tab, "[rel=next]")
                seen += texts(tab, f"{part} li > a")
            assert sorted(seen) == sorted(f"Tune {n}" for n in range(105))


def test_artists_whose_names_fold_alike_can_be_seen_apart(db, tab):
    db.block("The Kite - Summer Club")
    search(tab, "kite")
    assert texts(tab, "#artists li") == [
        "KITE 1 song: Iron Rain",
        f"The Kite 2 songs: {ATTACK}; Summer Club",
    ]
    follow(tab, "#artists a")
    assert (texts(tab, "#songs li > a"), texts(tab, "#blocks p > a")) == (["Iron Rain"], [])
    follow(tab, "text=See all spellings together")
    assert len(texts(tab, "#songs li")) == 3
    follow(tab, "#spellings >> text=The Kite")
    assert {*texts(tab, "#songs li > a")} == {"Summer Club", ATTACK}
    assert texts(tab, "#blocks p > a") == ["Summer Club"]

    db.block(artists="KITE")
    tab.reload()
    assert "All by KITE For everyone" in texts(tab, "#blocks p")
