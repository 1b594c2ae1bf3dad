"""Made-up Discogs data: dumps, and a mock of the API on loopback that keeps its own time."""

import gzip
import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from typing import NamedTuple
from urllib.parse import parse_qsl, urlsplit
from xml.sax.saxutils import escape

from tests.sql import execute, rows
from warehouse.songs.genres.pacing import Pacer

TOKEN = "made-up-token"


def add_song(database, artist, title, key=None, **genres):
    """Add a song, keyed by its title, with a genre for each source named as a keyword."""
    song = {"artist": artist, "title": title, "key": key or title}
    execute(
        database,
        "INSERT INTO artists (name) VALUES (:artist) ON CONFLICT DO NOTHING",
        "INSERT INTO songs (key, title, artist_id)"
        " SELECT :key, :title, id FROM artists WHERE name = :artist",
        **song,
    )
    for source, genre in genres.items():
        add_genre(database, song["key"], genre, source.rstrip("_"))


def add_genre(database, key, genre, source="import"):
    execute(
        database,
        "INSERT INTO genres (name) VALUES (:genre) ON CONFLICT DO NOTHING",
        "INSERT INTO song_genres (song_id, genre_id, source) SELECT s.id, g.id, :source"
        " FROM songs s, genres g WHERE s.key = :key AND g.name = :genre",
        key=key,
        genre=genre,
        source=source,
    )


def stored_genres(database):
    query = """
        SELECT s.key, g.name, sg.source FROM song_genres sg
        JOIN songs s ON s.id = sg.song_id JOIN genres g ON g.id = sg.genre_id
    """
    return sorted(rows(database, query))


def artist(name, anv="", join=""):
    name, anv, join = map(escape, (name, anv, join))
    return f"<artist><id>1</id><name>{name}</name><anv>{anv}</anv><join>{join}</join></artist>"


def track(title, by="", position="1", more=""):
    credit = f"<artists>{by}</artists>" if by else ""
    fields = f"<position>{position}</position><title>{escape(title)}</title><duration/>"
    return f"<track>{fields}{credit}{more}</track>"


def release(by, tracks, *genres, released=""):
    names = "".join(f"<genre>{escape(genre)}</genre>" for genre in genres)
    return (
        f'<release id="1"><artists>{by}</artists><title>An Album</title>'
        f"<released>{released}</released>"
        f"<genres>{names}</genres><tracklist>{tracks}</tracklist></release>"
    )


def write_dump(*releases):
    path = Path("releases.xml.gz")
    path.write_bytes(gzip.compress(f"<releases>{''.join(releases)}</releases>".encode()))
    return path


class Request(NamedTuple):
    time: float
    path: str
    query: dict
    headers: dict


class MockApi(HTTPServer):
    """Discogs' search, with its token, pages and moving window. Time passes only in `sleep`."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.now = 0.0
        self.limit = 60
        self.used_by_others = 0  # At time 0.
        self.results = {}  # By track.
        self.fault = lambda request: None  # Or a status, a body and headers; status 0 hangs up.
        self.requests = []
        self.statuses = []

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=[0.005], daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def pacer(self):
        return Pacer(lambda: self.now, self.sleep)

    def sleep(self, seconds):
        self.now += seconds

    def lists(self, track, credit, *genres, times=1):
        result = {"type": "release", "title": f"{credit} - An Album", "genre": genres}
        self.results.setdefault(track, []).extend([result] * times)

    def fails_first(self, *replies):
        waiting = iter(replies)
        self.fault = lambda request: next(waiting, None)

    @property
    def tracks_asked(self):
        return [request.query["track"] for request in self.requests]

    def reply(self, request):
        self.requests.append(request)
        times = [0] * self.used_by_others + [request.time for request in self.requests]
        used = sum(time > self.now - 60 for time in times)
        headers = {
            "X-Discogs-Ratelimit": self.limit,
            "X-Discogs-Ratelimit-Used": used,
            "X-Discogs-Ratelimit-Remaining": max(self.limit - used, 0),
        }
        if fault := self.fault(request):
            return fault
        if used > self.limit:
            return 429, "\n", headers
        if request.headers.get("Authorization") != f"Discogs token={TOKEN}":
            return 401, json.dumps({"message": f"Refused: {request.headers}"}), headers
        page, size = int(request.query["page"]), min(int(request.query["per_page"]), 100)
        results = self.results.get(request.query["track"], [])
        pagination = {
            "page": page,
            "pages": max(-(-len(results) // size), 1),
            "urls": {"next": f"{self.url}/elsewhere"},
        }
        body = {"pagination": pagination, "results": results[(page - 1) * size : page * size]}
        return 200, json.dumps(body), headers


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        url = urlsplit(self.path)
        request = Request(self.server.now, url.path, dict(parse_qsl(url.query)), dict(self.headers))
        status, body, headers = self.server.reply(request)
        self.server.statuses.append(status)
        if status:
            self.send_response(status)
            for name, value in headers.items():
                self.send_header(name, str(value))
            self.end_headers()
            self.wfile.write(body.encode())

    def log_message(self, *_):
        pass
