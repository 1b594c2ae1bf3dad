"""The HTTP API: lists out, and events, plays and scrobbles in."""

import logging
import socket
from importlib.metadata import version

import uvicorn
from fastapi import FastAPI

from segue.api.access import Service
from segue.api.database import Database
from segue.server import errors, listenbrainz, routes
from segue.server.guard import Shared
from warehouse.errors import BadInputError
from warehouse.wording import use_spelling

__all__ = ["create_app", "serve"]

log = logging.getLogger(__name__)

_SECONDS_TO_STOP = 10
# These tell the person at a terminal about their own request. Here they would only fill the log.
_CHATTY = ("warehouse.lookup", "jobs.serving.recommend", "warehouse.db", "uvicorn")


def create_app(db: Database) -> FastAPI:
    """Return the ASGI application. Run it in one process, which keeps the models in memory."""
    app = FastAPI(
        title="Segue",
        version=version("segue"),
        docs_url=None,  # These two pages would load scripts from other hosts.
        redoc_url=None,
        redirect_slashes=False,
        responses=errors.RESPONSES,
        exception_handlers=errors.HANDLERS,
    )
    app.state.shared = Shared(Service(db))
    for router in (routes.public, routes.router, listenbrainz.router):
        app.include_router(router)
    return app


def serve(db: Database, host: str, port: int) -> None:
    """Serve until interrupted."""
    app = create_app(db)
    try:
        family, *_, address = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0]
        listening = socket.create_server(address, family=family)
    except OSError as error:
        raise BadInputError(f"Cannot listen on {host}, port {port}: {error.strerror}.") from None
    listening.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
    use_spelling(errors.FieldSpelling())
    for name in _CHATTY:
        logging.getLogger(name).setLevel(logging.ERROR)
    if not db.tokens.list():
        log.warning("There is no token yet. Create one with `segue token create NAME`.")
    shown = f"[{host}]" if ":" in host else host
    log.info("Serving at http://%s:%d/ until Ctrl-C.", shown, listening.getsockname()[1])
    # There is no access log, because a URL may hold a listener's key or a token.
    config = uvicorn.Config(
        app,
        http="h11",
        ws="none",
        log_config=None,
        access_log=False,
        timeout_graceful_shutdown=_SECONDS_TO_STOP,
    )
    with listening:
        uvicorn.Server(config).run([listening])
