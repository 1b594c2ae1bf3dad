"""PostgreSQL-specific code: Segue's settings, table locks and error messages.

Every setting and lock ends with its transaction, and no statement is prepared. So nothing is left
on a server connection that a pool such as PgBouncer hands to another client next.
"""

import logging
from collections.abc import Iterable
from math import inf
from time import monotonic, sleep

from sqlalchemy import Connection, text
from sqlalchemy.exc import DBAPIError

from warehouse.errors import DatabaseFailedError
from warehouse.text import listed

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
# Whatever the role's level, a writer that waited for a lock must see what was written meanwhile.
LATEST_COMMITS = "ISOLATION LEVEL READ COMMITTED"
ONE_MOMENT = "ISOLATION LEVEL REPEATABLE READ, READ ONLY"

_SECONDS_BETWEEN_LOOKS = 0.05
_SECONDS_BEFORE_NOTICE = 1
# This is below the default `deadlock_timeout` of one second, so Segue backs off before PostgreSQL
# would abort another transaction.
_SECONDS_IN_QUEUE = 0.5
# This is above it, because autovacuum gives way to a lock that has been awaited for that long.
_SECONDS_FOR_AUTOVACUUM = 2
_SECONDS_WHILE_HOLDING = 3
# The other transactions that have locked the tables or rows in them. Readers count only if asked.
_HOLDERS = text("""
    SELECT virtualtransaction, relation::regclass::text FROM pg_locks
    WHERE granted AND pid IS DISTINCT FROM pg_backend_pid()
    AND database = (SELECT oid FROM pg_database WHERE datname = current_database())
    AND relation = ANY (CAST(:tables AS text[])::regclass[])
    AND mode NOT IN ('ShareUpdateExclusiveLock', 'SIReadLock')
    AND (mode <> 'AccessShareLock' OR :readers)
""")

_LOCK_NOT_AVAILABLE = "55P03"
_DEADLOCK = "40P01"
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
    """Lock all the tables until the transaction ends, and hold none of them while waiting.

    PostgreSQL makes later transactions queue behind a lock that is only awaited. So this watches
    from outside the queue until the transactions that hold the tables, or rows in them, have ended.
    If short ones keep taking their place, it joins the queue for a moment to get its turn.

    Name all the tables in one call, because the locks of an earlier call stay held during the wait.
    The role's `lock_timeout` limits the whole wait.
    """
    names = [*map(str, tables)]
    holders = _holders(connection, names, mode)
    if not holders and try_lock_tables(connection, names, mode):
        return
    limit, has_warned = _lock_timeout(connection), False
    start = last_try = monotonic()
    first_seen = dict.fromkeys(holders, start)
    while True:
        sleep(_SECONDS_BETWEEN_LOOKS)
        holders, now = _holders(connection, names, mode), monotonic()
        first_seen = {holder: first_seen.get(holder, now) for holder in holders}
        if all(seen > max(last_try, now - _SECONDS_IN_QUEUE) for seen in first_seen.values()):
            if not (busy := _queue_briefly(connection, names, mode)):
                return
            # Its holder may have been waiting for a table that Segue took first, so swap the order.
            names.insert(0, names.pop(names.index(busy)))
            sleep(_SECONDS_IN_QUEUE)  # Let the transactions that queued behind Segue catch up.
            holders, last_try = _holders(connection, names, mode), monotonic()
            first_seen = dict.fromkeys(holders, last_try)
        waited, awaited = monotonic() - start, listed(sorted({*holders.values()}) or names[:1])
        if waited > min(limit or inf, _SECONDS_BEFORE_NOTICE) and not has_warned:
            log.warning("Waiting for another transaction to finish with %s.", awaited)
            has_warned = True
        if limit and waited > limit:
            raise DatabaseFailedError(
                f"Gave up after waiting {limit:g} seconds for another transaction to finish with "
                f"{awaited}. Try again, or raise the PostgreSQL setting lock_timeout for this role."
            )


def limit_later_waits(connection: Connection) -> None:
    """Make this transaction fail if it has to wait long for a lock, as others are waiting for it.

    Another transaction can still lock a row after Segue has locked the table. A `lock_timeout` that
    is already set is kept.
    """
    _set_lock_timeout(connection, _lock_timeout(connection) or _SECONDS_WHILE_HOLDING)


def _holders(connection: Connection, tables: list[str], mode: str) -> dict[str, str]:
    """Map each transaction that is in the way of this lock to one of the tables that it holds."""
    rows = connection.execute(_HOLDERS, {"tables": tables, "readers": mode == "ACCESS EXCLUSIVE"})
    return {row[0]: row[1] for row in rows}


def _queue_briefly(connection: Connection, tables: list[str], mode: str) -> str | None:
    """Lock all the tables within a moment. Otherwise lock none, and return the one that is busy."""
    usual_timeout, table = _lock_timeout(connection), tables[0]
    try:
        with connection.begin_nested():
            # This mode stops autovacuum, and neither readers nor writers queue behind it.
            _set_lock_timeout(connection, _SECONDS_FOR_AUTOVACUUM)
            for table in tables:
                connection.exec_driver_sql(f"LOCK {table} IN SHARE UPDATE EXCLUSIVE MODE")
            deadline = monotonic() + _SECONDS_IN_QUEUE
            for table in tables:
                _set_lock_timeout(connection, max(deadline - monotonic(), 0.001))
                connection.exec_driver_sql(_statement_to_lock(connection, table, mode))
            _set_lock_timeout(connection, usual_timeout)
    except DBAPIError as error:
        if getattr(error.orig, "sqlstate", None) not in (_LOCK_NOT_AVAILABLE, _DEADLOCK):
            raise
        return table
    return None


def _statement_to_lock(connection: Connection, name: str, mode: str) -> str:
    """Return the statement that locks this one table or view.

    LOCK on a view would take its tables too, in an order that may never succeed. An ALTER that
    changes nothing takes only the view, in the mode ACCESS EXCLUSIVE.
    """
    is_view = text("SELECT relkind = 'v' FROM pg_class WHERE oid = to_regclass(:name)")
    if connection.scalar(is_view, {"name": name}):
        return f"ALTER VIEW {name} RESET (check_option)"
    return f"LOCK {name} IN {mode} MODE"


def _lock_timeout(connection: Connection) -> float:
    """Return the seconds for which the transaction may wait for a lock, or 0 for no limit."""
    query = "SELECT extract(epoch FROM current_setting('lock_timeout')::interval)"
    return float(connection.exec_driver_sql(query).scalar_one())


def _set_lock_timeout(connection: Connection, seconds: float) -> None:
    connection.exec_driver_sql(f"SET LOCAL lock_timeout = {round(seconds * 1000)}")


def describe_failure(error: BaseException) -> str:
    """Return the server's message, with a hint if a timeout setting or a full disk caused it."""
    message = str(error).strip()
    if getattr(error, "sqlstate", None) == _DISK_FULL:
        return f"{message} The disk of the PostgreSQL server is full."
    if getattr(error, "sqlstate", None) == _LOCK_NOT_AVAILABLE:
        message += ". Another transaction held a lock that Segue needed, so trying again may help"
    for words, setting in _SETTING_BEHIND.items():
        if words in message:
            return f"{message}. Raise the PostgreSQL setting {setting} for this role."
    return message
