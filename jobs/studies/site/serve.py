"""Serve a study's pages under waitress."""

import logging
from typing import Any

from waitress.server import create_server

from jobs.studies.site.pages import LiveStudy
from jobs.studies.site.web import MAX_REQUEST_BYTES, create_app
from warehouse.db.database import SqlDatabase
from warehouse.errors import BadInputError

log = logging.getLogger(__name__)

_THREADS = 8
_CONNECTIONS = 500


def serve(database: SqlDatabase, name: str, host: str, port: int, *, https: bool) -> None:
    """Serve until interrupted. `https` assumes a proxy in front and marks the cookie Secure."""
    app = create_app(database, study := LiveStudy.load(database, name))
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)  # Brief queueing is normal.
    try:
        server: Any = create_server(
            app,
            host=host,
            port=port,
            threads=_THREADS,
            connection_limit=_CONNECTIONS,
            max_request_body_size=MAX_REQUEST_BYTES,
            url_scheme="https" if https else "http",
        )
    except (OSError, ValueError) as error:
        raise BadInputError(f"Cannot listen on {host}, port {port}: {error}.") from None
    port = getattr(server, "effective_port", port)
    log.info("Serving %s at http://%s:%s/?participant=ID until Ctrl-C.", name, host, port)
    if warning := study.design.dead_end():
        log.warning(warning)
    with database.connect():  # While this is open, SQLite keeps its log between requests.
        server.run()
