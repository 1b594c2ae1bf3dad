"""An export holds everybody's locations and those of its own source, but nobody else's."""

from io import BytesIO
from pathlib import Path

import pytest

import segue
from segue.dashboard.app import create_app


@pytest.fixture
def db(database, url, once):
    """Ann's playlist "Few" is recommended her songs 2 and 3, and so is Bob's "Other"."""
    db = segue.connect(url)

    def fill():
        Path("All.m3u").write_text(
            "".join(f"#EXTINF:1,Ada - {n}\n/home/ann/{n}.mp3\n" for n in "123")
        )
        Path("Few.m3u").write_text("#EXTINF:1,Ada - 1\n/home/ann/1.mp3\n")
        db.import_playlists(["All.m3u", "Few.m3u"], source="ann")

    once(database, fill)
    return db


def with_bob(db):
    db.import_songs([{"artist": "Ada", "title": "3", "location": "/srv/3.mp3"}])
    db.import_playlists([{"playlist": "Other", "artist": "Ada", "title": "1"}], source="bob")
    db.run(["popularity"], evaluate=False)


def written(write, *arguments, **options):
    write(*arguments, file := BytesIO(), **options)
    return file.getvalue().decode()


@pytest.mark.parametrize("name", ["csv", "m3u8", "jspf"])
def test_a_list_has_the_paths_of_its_own_source_or_else_everybodys(db, name):
    with_bob(db)
    for playlist, own in [("Few", True), ("Other", False)]:
        for text in (
            written(db.export, format=name, playlist=playlist),
            written(db.export_list, db.lists(playlist), format=name),
        ):
            assert ("/home/ann/" in text, "/srv/3.mp3" in text) == (own, not own)


def test_a_table_of_all_lists_and_the_dashboards_downloads_keep_sources_apart(db):
    with_bob(db)
    with_paths = [line for line in written(db.export).splitlines() if "/home/ann" in line]
    assert [",ann,Few," in line for line in with_paths] == [True, True]
    client = create_app(db).test_client()
    for address, own in [
        ("/playlist?key=Few&download=served", True),
        ("/playlist?key=Other&download=served", False),
        ("/playlist?key=Other&download=model:popularity", False),
        ("/try?songs=Ada - 1&download=songs", False),
    ]:
        response = client.get(f"{address}&format=m3u8")
        assert (response.status_code, "/home/ann" in response.text) == (200, own), address


def test_a_list_for_nobody_has_paths_only_if_a_source_is_named_or_is_the_only_one(db):
    songs = db.recommend(["Ada - 1"], model="popularity")
    assert "/home/ann/2.mp3" in written(db.export_list, songs)
    with_bob(db)
    assert "/home/ann" not in written(db.export_list, songs)
    assert "/home/ann/2.mp3" in written(db.export_list, songs, source="ann")
