"""The dashboard's views. Each is a GET whose address says all, so it can be kept or sent on."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from datetime import timedelta
from io import BytesIO
from itertools import zip_longest
from typing import Any
from urllib.parse import urlencode

from flask import Flask, Response, abort, request, send_file
from flask.typing import ResponseReturnValue
from jinja2 import Environment, PackageLoader
from werkzeug.exceptions import HTTPException, SecurityError

from jobs.report.templating import templates
from segue.api.base import as_max_age
from segue.api.database import Database
from segue.api.inspector import Inspector
from segue.api.table import Row
from warehouse.errors import BadInputError, NotFoundError, SegueError
from warehouse.text import counted, song_label

# A page elsewhere could point a name of its own at this machine, and would then read the answers.
_HOSTS = ["127.0.0.1", "localhost"]
_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; img-src data:; style-src 'unsafe-inline'; "
    "script-src 'self'; connect-src 'self'; base-uri 'none'; form-action 'self'; "
    "frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}
_MEDIA_TYPES = {"csv": "text/csv", "m3u8": "audio/x-mpegurl"}
_MAX_FILE_NAME = 50
_PAGE = "_page"  # In an address, this follows the name of a list.
_SUGGESTIONS = 8


def create_app(db: Database, *, max_age: str | timedelta | None = None) -> Flask:
    """Return the dashboard as a WSGI application. It has no login, so keep it on loopback."""
    environment = templates(PackageLoader("segue.dashboard"))
    environment.globals.update(
        layout="dashboard.html",
        match_link=_match_link,
        is_live=True,
        link=_link,
        download=_download_link,
        page_link=_page_link,
    )
    app = Flask(__name__)
    views = _Views(db, db.inspector(), environment, as_max_age(max_age))
    app.config["TRUSTED_HOSTS"] = _HOSTS
    routes: dict[str, Callable[..., ResponseReturnValue]] = {
        "/": views.overview,
        "/search": views.search,
        "/suggest": views.suggest,
        "/<any(playlist, listener):unit>": views.profile,
        "/song": views.song,
        "/artist": views.artist,
        "/try": views.new_playlist,
        "/runs": views.runs,
        "/run": views.run,
        "/evaluation": views.evaluation,
        "/learned": views.learned,
    }
    for route, view in routes.items():
        app.get(route)(view)
    app.before_request(_refuse_nul)
    app.after_request(_add_headers)
    app.register_error_handler(SecurityError, lambda error: ("This host name is refused.", 400))
    for kind in (HTTPException, SegueError):
        app.register_error_handler(kind, views.error)
    return app


@dataclass(frozen=True)
class _Views:
    db: Database
    inspector: Inspector
    environment: Environment
    max_age: timedelta | None

    def overview(self) -> str:
        return self._render("page", **self.inspector.overview(max_age=self.max_age))

    def search(self) -> str:
        typed = request.args.get("q", "")
        matches = self.inspector.search(typed, pages=_pages())
        return self._render("search", typed=typed, matches=matches)

    def suggest(self) -> ResponseReturnValue:
        """Return a few matches as JSON. The kinds take turns, so that the best of each is there."""
        typed, kind = request.args.get("q", ""), request.args.get("kind")
        matches = self.inspector.search(typed, top=_SUGGESTIONS, kind=kind)
        by_kind = [matches.where(kind=each) for each in ("artist", "song", "playlist", "listener")]
        in_turns = [match for turn in zip_longest(*by_kind) for match in turn if match]
        in_turns.sort(key=lambda match: match.is_near)
        return [*map(_suggestion, in_turns[:_SUGGESTIONS])]

    def profile(self, unit: str) -> ResponseReturnValue:
        look_up = self.inspector.playlist if unit == "playlist" else self.inspector.listener
        profile = look_up(_required("key"), source=request.args.get("source"), pages=_pages())
        whose = {"playlist_source": profile.source, "playlist_key": profile.key}
        lists = {
            f"model:{model}": [Row(song, model=model, **whose) for song in songs]
            for model, songs in profile.lists.items()
        }
        for shelf in profile.shelves:
            lists[f"shelf:{shelf.shelf}"] = [Row(song, **whose) for song in shelf.songs]
        served = {"model": profile.model, "run_id": profile.run_id, **whose}
        lists["served"] = [Row(song, **served) for song in profile.served]
        return self._file(profile.name or profile.key, lists) or self._render(
            "unit", profile=profile
        )

    def song(self) -> ResponseReturnValue:
        found = self.inspector.song(
            _required("key"), source=request.args.get("source"), pages=_pages()
        )
        name = found.song.title or found.song.song_key
        return self._file(name, {"similar": found.similar}) or self._render("song", **found)

    def artist(self) -> str:
        apart = request.args.get("apart") == "1"
        found = self.inspector.artist(_required("name"), apart=apart, pages=_pages())
        return self._render("artist", **found)

    def new_playlist(self) -> ResponseReturnValue:
        form = {field: request.args.get(field, "") for field in ("songs", "name")}
        try:
            found = self.inspector.recommend(form["songs"].splitlines(), name=form["name"].strip())
        except BadInputError as error:  # The form comes back with what was typed.
            return self._render("try", form=form, found=None, problem=str(error)), 400
        file = self._file(form["name"] or "a new playlist", {"songs": found.songs})
        return file or self._render("try", form=form, found=found, problem=None)

    def runs(self) -> str:
        return self._render("runs", runs=self.inspector.runs())

    def run(self) -> str:
        return self._render("run", run=self.inspector.run(_run_id()))

    def evaluation(self) -> str:
        return self._render("evaluation", **self.inspector.evaluation(_run_id()))

    def learned(self) -> str:
        return self._render("learned", weights=self.inspector.learned())

    def error(self, error: Exception) -> ResponseReturnValue:
        if isinstance(error, HTTPException):
            return self._render("error", problem=error.description), error.code or 500
        codes = {NotFoundError: 404, BadInputError: 400, SegueError: 503}
        code = next(code for kind, code in codes.items() if isinstance(error, kind))
        typed = request.args.get("key") or request.args.get("name", "")
        return self._render("error", problem=str(error), typed=typed[:200]), code

    def _file(self, name: str, lists: Mapping[str, Sequence[Row]]) -> Response | None:
        """Return one of the view's lists as a file, if the address asks for that."""
        if (which := request.args.get("download")) is None:
            return None
        suffix, file = request.args.get("format", ""), BytesIO()
        if not lists.get(which) or suffix not in _MEDIA_TYPES:
            abort(404, "There is no such list to download.")
        self.db.export_list(lists[which], file, format=suffix, name=name)
        file.seek(0)
        words = " ".join(re.findall(r"\w+", name))[:_MAX_FILE_NAME]
        return send_file(file, _MEDIA_TYPES[suffix], True, f"Songs for {words}.{suffix}")

    def _render(self, template: str, /, **variables: Any) -> str:
        return self.environment.get_template(f"{template}.html").render(variables)


def _link(view: str, /, **arguments: object) -> str:
    return f"/{view}?{urlencode(arguments)}"


def _download_link(which: str, suffix: str) -> str:
    return _link(request.path[1:], **request.args.to_dict() | {"download": which, "format": suffix})


def _page_link(name: str, number: int) -> str:
    return _link(request.path[1:], **request.args.to_dict() | {name + _PAGE: str(number)})


def _match_link(match: Row) -> str:
    if match.kind != "artist":
        return _link(match.kind, source=match.source, key=match.key)
    return _link("artist", name=match.name, **({"apart": 1} if match.has_namesakes else {}))


def _suggestion(match: Row) -> dict[str, str]:
    """`line` is what names the match on a line of /try."""
    name = match.name or match.key
    detail = match.artist if match.song else counted(match.size, "song")
    return {
        "name": name,
        "detail": " · ".join(filter(None, [match.kind.title(), detail])),
        "address": _match_link(match),
        "line": song_label(match.artist, match.name, match.key),
    }


def _pages() -> dict[str, int]:
    return {
        name.removesuffix(_PAGE): request.args.get(name, 1, int)
        for name in request.args
        if name.endswith(_PAGE)
    }


def _required(name: str) -> str:
    return request.args.get(name) or abort(400, f"The address lacks its {name}.")


def _run_id() -> int:
    if (run_id := request.args.get("id", type=int)) is None:
        abort(400, "The address needs the id of a run, which is a number.")
    return run_id


def _refuse_nul() -> None:
    if any("\0" in value for value in request.args.values()):
        abort(400, "The address holds a NUL character, which no name has.")


def _add_headers(response: Response) -> Response:
    response.headers.update(_HEADERS)
    return response
