"""A link's credentials reach no table, note, error or rejects file, whatever holds the link."""

import json
from pathlib import Path
from xml.sax.saxutils import escape

import pytest

from tests.sql import column, rows
from warehouse.errors import BadInputError
from warehouse.importers import ImportOptions, import_files
from warehouse.schema import metadata

LINK = "https://ann:zyxwa@h.example/rest/stream?p=zyxwa&id=7"
OTHER = "sftp://zyxwa:zyxwa@h.example/get?t=zyxwa - zyxwa"
FILES = {
    "labelled.m3u": f"#EXTINF:1,Ada - One\n{LINK}\n",
    "bare.m3u": f"{LINK}\n{OTHER}\n",
    "links-as-labels.m3u": f"#PLAYLIST:{LINK}\n#EXTINF:1,{OTHER}\na.mp3\n#EXTINF:1,Ada - {LINK}\n",
    "a.pls": f"[playlist]\nFile1={LINK}\nFile2={OTHER}\nTitle2={LINK}\n",
    "a.xspf": f"<playlist><trackList><track><location>{escape(OTHER)}</location></track>"
    f"<track><title>{escape(LINK)}</title></track></trackList></playlist>",
    "a.jspf": json.dumps({"playlist": {"track": [{"location": LINK}, {"location": OTHER}]}}),
    "a.csv": f"artist,title,album,location\n{LINK},{OTHER},{LINK},{LINK}\n",
}


def test_a_link_is_stored_without_credentials_as_a_location_and_as_a_label(load, database):
    summary = load("playlists", FILES)
    for kind in ("songs", "ratings", "plays"):
        load(kind, f"user,song_id,rating,location\nann,{kind},4,{LINK}\n")
    stored = [rows(database, f"SELECT * FROM {table}") for table in metadata.tables]
    assert "zyxwa" not in f"{stored} {summary.notes}"
    assert column(database, "SELECT location FROM songs WHERE key = 'songs'") == [
        "https://h.example/rest/stream?id=7"
    ]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("bad-row.csv", f"song_id,position\na,{LINK}\n"),
        ("no-header.csv", f"{LINK},b\n{LINK},c\n"),
        ("list.txt", f"{LINK}\n{LINK}\n"),
        ("broken.jspf", f'{{"playlist": {{"track": [{{"location": "{LINK}" x}}]}}}}'),
    ],
)
def test_no_error_quotes_credentials(sqlite, name, content):
    Path(name).write_text(content.replace("ann:zyxwa@h.example/rest/stream", "h"))
    with pytest.raises(BadInputError) as refusal:
        import_files(sqlite, "playlists", [Path(name)], ImportOptions())
    assert "zyxwa" not in str(refusal.value)


def test_no_rejects_file_holds_credentials(load):
    load("playlists", f"song_id,position,location\n{LINK},x,{LINK}\n", skip_bad_rows=True)
    rejects = Path("segue-rejects.csv").read_text()
    assert ("h.example" in rejects, "zyxwa" in rejects) == (True, False)
