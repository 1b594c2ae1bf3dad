import pytest

from warehouse.exporters.locations import as_line, as_uri


@pytest.mark.parametrize(
    ("location", "line", "uri"),
    [
        ("/m/A B/1.mp3", "/m/A B/1.mp3", "file:///m/A%20B/1.mp3"),
        ("/m/A%20B/1.mp3", "/m/A B/1.mp3", "file:///m/A%20B/1.mp3"),
        ("Ren%C3%A9e/1.mp3", "Renée/1.mp3", "Ren%C3%A9e/1.mp3"),
        ("file:///m/A%20B.mp3", "file:///m/A%20B.mp3", "file:///m/A%20B.mp3"),
        ("50%25 Off.mp3", "50%25 Off.mp3", "50%2525%20Off.mp3"),
        ("C:\\m\\A B.mp3", "C:\\m\\A B.mp3", "file:///C:/m/A%20B.mp3"),
        ("My HD:m:A B.mp3", "/Volumes/My HD/m/A B.mp3", "file:///Volumes/My%20HD/m/A%20B.mp3"),
        ("local:track:a.mp3", "local:track:a.mp3", "local:track:a.mp3"),
    ],
)
def test_a_location_is_playable_and_encoded_once(location, line, uri):
    assert (as_line(location), as_uri(location)) == (line, uri)
