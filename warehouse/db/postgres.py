"""PostgreSQL-specific code: Segue's settings, table locks and error messages.

Every setting and lock ends with its transaction, and no statement is prepared. So nothing is left
on a server connection that a pool such as PgBouncer hands to another client next.
"""

import logging
from collections.abc import Iterable

from sqlalchemy import Connection
from sqlalchemy.exc import DBAPIError

log = logging.getLogger(__name__)

SCHEMA = "segue"
CONNECT_ARGUMENTS = {"prepare_threshold": None, "client_encoding": "UTF8"}
# These settings fix the format of dates and times in any database that Segue reads.
FORMAT_SETTINGS = "SET LOCAL TIME ZONE 'UTC'; SET LOCAL datestyle = 'ISO'"
# Turn off the role's timeouts. They suit an application, but a job copies whole tables and computes
# between statements. Compiling a query takes longer than any of Segue's takes to run.
OWN_SETTINGS = (
    f"SET LOCAL search_path = {SCHEMA}; {FORMAT_SETTINGS}; SET LOCAL jit = off; "
    "SET LOCAL statement_timeout = 0; SET LOCAL idle_in_transaction_session_timeout = 0"
)

_LOCK_NOT_AVAILABLE = "55P03"
_DISK_FULL = "53100"
_SETTING_BEHIND = {
    "statement timeout": "statement_timeout",
    "lock timeout": "lock_timeout",
    "idle-in-transaction timeout": "idle_in_transaction_session_timeout",
    "idle-session timeout": "idle_session_timeout",
    "due to transaction timeout": "transaction_timeout",
}


def try_lock_tables(connection: Connection, tables: Iterable[object], mode: str) -> bool:
    """Lock the tables until the transaction ends, or return False if that would mean waiting."""
    try:
        with connection.begin_nested():
            connection.exec_driver_sql(f"LOCK {', '.join(map(str, tables))} IN {mode} MODE NOWAIT")
    except DBAPIError as error:
        if getattr(error.orig, "sqlstate", None) != _LOCK_NOT_AVAILABLE:
            raise
        return False
    return True


def lock_tables(connection: Connection, tables: Iterable[object], mode: str) -> None:
    """Lock the tables until the transaction ends, logging a warning if that means waiting."""
    names = [*map(str, tables)]
    if not try_lock_tables(connection, names, mode):
        log.warning("Waiting for another transaction to finish writing to %s.", ", ".join(names))
        connection.exec_driver_sql(f"LOCK {', '.join(names)} IN {mode} MODE")


def describe_failure(error: BaseException) -> str:
    """Return the server's message, with a hint if a timeout setting or a full disk caused it."""
    message = str(error).strip()
    if getattr(error, "sqlstate", None) == _DISK_FULL:
        return f"{message} The disk of the PostgreSQL server is full."
    for words, setting in _SETTING_BEHIND.items():
        if words in message:
            return f"{message}. Raise the PostgreSQL setting {setting} for this role."
    return message
