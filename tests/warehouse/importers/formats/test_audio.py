import random
from pathlib import Path

import pytest

from tests.audio import SECONDS, SUFFIXES, audio_file
from warehouse.importers.formats.audio import DamagedFileError, read_tags

MBID = "8f3471b5-7e6a-48da-86a9-c1c07a0f47ae"


def read(name, **tags):
    return read_tags(str(audio_file(name, **tags)))


@pytest.mark.parametrize(("suffix", "version"), [*((each, 4) for each in SUFFIXES), (".mp3", 3)])
def test_every_format_gives_all_its_tags(suffix, version):
    cells = read(
        f"a{suffix}",
        id3_version=version,
        artist="Renée & Milo",
        artists=["Renée", "Milo"],
        title="Slow Ferry",
        album="潮",
        date="2021-03-05",
        genre=["Folk", "Jazz"] if version == 4 else "Folk; Jazz",
        mbid=MBID,
        isrc="GBAAA2100001",
    )
    assert int(cells.pop("duration_ms")) == pytest.approx(1000 * SECONDS, abs=50)
    assert cells == {
        "artist": "Renée",
        "credit": "Renée & Milo",
        "artist_list": "Renée\x1fMilo",
        "other_credits": "Renée & Milo",
        "title": "Slow Ferry",
        "album": "潮",
        "released": "2021-03-05",
        "genres": "Folk|Jazz",
        "mbid": MBID,
        "isrc": "GBAAA2100001",
    }


@pytest.mark.parametrize(
    ("tags", "artists"),
    [
        ({"artist": "AC/DC", "artists": "AC/DC"}, "AC/DC"),
        ({"artist": "Salt, Rope & Tar"}, "Salt, Rope & Tar"),
        ({"artist": ["Mara", "Milo"]}, "Mara|Milo"),
        ({"artist": ["Mara", "Milo", "Amber Kite"]}, "Mara|Milo|Amber Kite"),
        ({"artist": "Mara; Milo"}, "Mara|Milo"),
        ({"artists": ["Mara", "Milo"], "artist": "Mara x Milo"}, "Mara|Milo"),
        ({"artist": "The Herons", "artists": "Herons"}, "The Herons"),
        ({"albumartist": "Mara"}, "Mara"),
        ({"artist": "Unknown Artist", "albumartist": "Various Artists"}, ""),
    ],
)
def test_artists_are_told_apart_only_where_the_tags_do_so(tags, artists):
    cells = read("a.flac", **tags)
    assert cells.get("artist_list", cells["artist"]).replace("\x1f", "|") == artists


def test_a_reissue_keeps_its_first_date_and_a_date_is_not_traded_for_its_year():
    assert read("a.mp3", date="2021-03-05", originaldate="1975")["released"] == "1975"
    assert read("a.flac", date="2021-03-05", originaldate="2021")["released"] == "2021-03-05"


@pytest.mark.parametrize("title", ["Track 01", "/home/ann/rips/1.wav", "-"])
def test_a_placeholder_or_a_path_is_no_title(title):
    assert read("a.flac", artist="Mara", title=title)["title"] == ""


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_a_file_that_is_empty_cut_short_or_not_audio_is_damaged(suffix):
    start = audio_file(path := Path(f"a{suffix}"), title="Pier").read_bytes()[:20]
    for content in (b"", start, b"<html>Not found</html>", random.Random(0).randbytes(50_000)):
        path.write_bytes(content)
        with pytest.raises(DamagedFileError):
            read_tags(str(path))
