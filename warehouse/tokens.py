"""Create, check and revoke the tokens of the HTTP API.

A token has 256 random bits, so a plain hash of it can be neither reversed nor guessed.
"""

import re
import secrets
from hashlib import sha256
from typing import NamedTuple

from sqlalchemy import Connection, delete, select

from warehouse.db.database import SqlDatabase, add_row, fetch_all
from warehouse.db.query import Rows
from warehouse.errors import BadInputError, NotFoundError
from warehouse.lookup import find_unit
from warehouse.schema.inputs import DEFAULT_SOURCE, listeners
from warehouse.schema.serving import tokens
from warehouse.units import Unit
from warehouse.wording import call, option

_NAME = re.compile(r"\w[\w.@-]{0,99}")


class Holder(NamedTuple):
    """Who has a token: the listener with this source and key, or else an application."""

    token_id: int
    source: str | None
    listener: str | None


def create_token(database: SqlDatabase, name: str, listener: str | None, source: str | None) -> str:
    """Store a new token's hash, and return the token. A listener who is not stored yet is added."""
    if not _NAME.fullmatch(name):
        raise BadInputError("A token's name may have up to 100 letters, digits and _ . @ -")
    if source is not None and listener is None:
        raise BadInputError(f"{option('source')} applies only to a {option('listener')}.")
    token = secrets.token_hex(32)
    with database.write() as connection:
        if connection.scalar(select(tokens.c.id).filter_by(name=name)):
            raise BadInputError(
                f"There is a token {name!r} already. Revoke it, or choose another name."
            )
        listener_id = None if listener is None else _listener_id(connection, listener, source)
        add_row(connection, tokens, name=name, digest=_digest(token), listener_id=listener_id)
    return token


def find_holder(database: SqlDatabase, token: str) -> Holder | None:
    """Return who has this token, or None if it is not in force."""
    # A SQLite client with foreign keys off can delete a listener, and leave their token behind.
    query = f"""
        SELECT t.id, l.source, l.key FROM tokens t LEFT JOIN listeners l ON l.id = t.listener_id
        WHERE digest = '{_digest(token)}' AND (t.listener_id IS NULL OR l.id IS NOT NULL)
    """
    with database.read() as connection:
        return next(map(Holder._make, fetch_all(connection, query)), None)


def list_tokens(database: SqlDatabase) -> Rows:
    whose = listeners.c.source, listeners.c.key.label("listener")
    query = select(tokens.c.name, *whose, tokens.c.created_at).outerjoin(listeners)
    with database.read() as connection:
        return Rows.of(connection.execute(query.order_by(tokens.c.id)))


def revoke_token(database: SqlDatabase, name: str) -> None:
    with database.write() as connection:
        if not connection.execute(delete(tokens).filter_by(name=name)).rowcount:
            # The name is not repeated, as someone may have typed the token in its place.
            raise NotFoundError(f"No token has that name. See {call('tokens.list')}.")


def _listener_id(connection: Connection, key: str, source: str | None) -> int:
    try:
        return find_unit(connection, Unit.LISTENER, key, source)
    except NotFoundError:
        return add_row(connection, listeners, source=source or DEFAULT_SOURCE, key=key)


def _digest(token: str) -> str:
    return sha256(token.encode(errors="replace")).hexdigest()
