import pytest
from hypothesis import given
from hypothesis import strategies as st

from warehouse.links import without_credentials


@pytest.mark.parametrize(
    ("link", "safe"),
    [
        ("https://ann:pw@h.example/a.mp3", "https://h.example/a.mp3"),
        ("ftp://token@h.example:21/a.mp3", "ftp://h.example:21/a.mp3"),
        ("smb://WORK\\ann@x.example:p@ss@nas/a.mp3", "smb://nas/a.mp3"),
        ("http://ann:p/w?#d@h.example/a.mp3", "http://h.example/a.mp3"),
        ("ann:pw@h.example/a.mp3", "h.example/a.mp3"),
        ("zip://smb%3a%2f%2fann%3apw%40nas%2fa.zip/1.mp3", "zip://smb%3a%2f%2fnas%2fa.zip/1.mp3"),
        ("http://h/rest/stream?u=a&p=enc:1&t=2&s=3&v=1.16&id=7", "http://h/rest/stream?v=1.16&id=7"),
        ("http://h:32400/parts/9/file.mp3?X-Plex-Token=a", "http://h:32400/parts/9/file.mp3"),
        ("http://h/Audio/9/stream?api_key=a&static=true", "http://h/Audio/9/stream?static=true"),
        ("https://b.example/a.mp3?X-Amz-Credential=a%2Fb&X-Amz-Signature=c", "https://b.example/a.mp3"),
        ("https://h/a.mp3?never_seen=a", "https://h/a.mp3"),
        ("https://h/a.mp3?0a1b2c3d4e", "https://h/a.mp3"),
        ("https://h/a.mp3#access_token=a", "https://h/a.mp3"),
        ("https://h/a.mp3;jsessionid=a?id=1", "https://h/a.mp3?id=1"),
        ("https://h/a.mp3|Authorization=Bearer a", "https://h/a.mp3"),
        ("https://h/get?file=https%3A%2F%2Fh%2Fa%3Ftoken%3Da&id=1", "https://h/get?id=1"),
        ("https://h/play?p=two words&id=1", "https://h/play?id=1"),
        ("youtu.be/aaaaaaaaaa1?si=a", "youtu.be/aaaaaaaaaa1"),
        ("Ada - https://ann:pw@h/a?t=1", "Ada - https://h/a"),
    ],
)  # fmt: skip
def test_credentials_and_unknown_parameters_are_removed(link, safe):
    assert without_credentials(link) == safe == without_credentials(safe)


@pytest.mark.parametrize(
    "text",
    [
        "https://www.youtube.com/watch?v=aaaaaaaaa-1",
        "https://h.example:8080/@ada/live@5.mp3",
        "http://[::1]:8080/a@b.mp3",
        "http://h.example:8000/;stream.mp3",
        "smb://nas/Music/What?.mp3",
        "file:///m/C#minor/me@home.mp3",
        "file://C:\\m\\me@home.mp3",
        "C:\\m\\me@home\\E=mc2.mp3",
        "Disk:Music:me@home.mp3",
        "Why? (R&B=Love)",
    ],
)
def test_what_holds_no_credentials_is_unchanged(text):
    assert without_credentials(text) == text


@given(st.text("ab1:@%!$&;=-", min_size=1), st.sampled_from("?#"))
def test_no_password_or_token_is_left(secret, sign):
    link = f"https://ann:{secret}@h.example/a.mp3{sign}token={secret}"
    assert without_credentials(link) == "https://h.example/a.mp3"
