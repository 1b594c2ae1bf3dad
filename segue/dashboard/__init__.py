"""The dashboard: the report page, live, with a search and a view of everything in it."""

import logging
from datetime import timedelta
from typing import Any

from waitress.server import create_server

from segue.api.database import Database
from segue.dashboard.app import create_app
from warehouse.errors import BadInputError
from warehouse.wording import option

__all__ = ["create_app", "serve"]

log = logging.getLogger(__name__)

_LOOPBACK = "127.0.0.1"
_MAX_REQUEST_BYTES = 1024  # No view takes a body.


def serve(db: Database, *, port: int = 8050, max_age: str | timedelta | None = None) -> None:
    """Serve the dashboard on loopback until interrupted.

    Args:
        db: The database to show.
        port: The port, or 0 for any free one.
        max_age: Show it as a problem if the served lists are older than this, as in "26h".
    """
    app = create_app(db, max_age=max_age)
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)  # Brief queueing is normal.
    try:
        server: Any = create_server(
            app, host=_LOOPBACK, port=port, max_request_body_size=_MAX_REQUEST_BYTES
        )
    except OSError as error:
        raise BadInputError(
            f"Cannot listen on port {port}: {error.strerror}. Choose another {option('port')}."
        ) from None
    log.info("The dashboard is at http://%s:%s/ until Ctrl-C.", _LOOPBACK, server.effective_port)
    server.run()
