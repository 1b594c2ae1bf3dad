from tests.warehouse.importers.formats.reading import pick, read

MBID = "00000000-0000-0000-0000-000000000001"
SPOTIFY_ID = "1".zfill(22)


def test_xspf_gives_ids_names_and_locations():
    xspf = f"""<playlist version="1" xmlns="http://xspf.org/ns/0/"><trackList>
      <track><title>He<!-- a -->lp</title><creator>Mara</creator>
        <identifier>https://musicbrainz.org/recording/{MBID}</identifier>
        <identifier>urn:isrc:GBAAA0000001</identifier>
        <location>spotify:track:{SPOTIFY_ID}</location></track>
      <track><location>file:///A%20-%20B.ogg</location></track>
    </trackList><title>Late</title></playlist>"""
    rows = read("mix.xspf", xspf)
    assert pick(rows, "playlist_name", "artist", "title", "location") == [
        ("Late", "Mara", "Help", None),
        ("Late", "A", "B", "file:///A%20-%20B.ogg"),
    ]
    assert pick(rows, "mbid", "isrc", "spotify_id")[0] == (MBID, "GBAAA0000001", SPOTIFY_ID)


def test_jspf_as_listenbrainz_writes_it():
    track = {
        "identifier": f"https://musicbrainz.org/recording/{MBID}",
        "extension": {"https://musicbrainz.org/doc/jspf#track": {"added_at": "2024-06-01"}},
    }
    rows = read("mix.jspf", {"playlist": {"track": [track]}})
    assert rows == [{"playlist_name": "mix", "mbid": MBID, "added_at": "2024-06-01"}]


def test_a_link_to_a_page_gives_no_names():
    link = "https://www.youtube.com/watch?v=a"
    rows = read("mix.jspf", {"playlist": {"track": [{"location": link}]}})
    assert pick(rows, "title", "location", "link_name") == [(None, link, "watch?v=a")]
