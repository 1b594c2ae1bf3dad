"""Stream JSON, so that only one record is in memory however large the file is."""

import re
from collections.abc import Iterable, Iterator
from contextlib import closing
from itertools import accumulate
from pathlib import Path

import ijson

from warehouse.errors import BadInputError
from warehouse.files.text import read_chunks
from warehouse.importers.stream import RowKind

MAX_DEPTH = 64
MAX_VALUE_LENGTH = 1_000_000
MAX_RECORD_LENGTH = 32_000_000
MAX_RECORD_TOKENS = 2_000_000  # Each key, value and bracket is one. A song takes 10 to 25.
_BACKEND = ijson.get_backend(ijson.backend)
_DEPTH_CHANGE = {"start_map": 1, "start_array": 1, "end_map": -1, "end_array": -1}
_ALL_BUT_BRACKETS = re.compile(r'"(?:[^"\\]|\\.)*+"?|[^"\[\]{}]+')


def records(
    path: Path, encoding: str | None, prefix: str, kind: RowKind = "playlists"
) -> Iterator[object]:
    """Yield the values at an ijson prefix, such as `playlists.item`. There must be at least one."""
    found = ijson.sendable_list()
    builder = _BACKEND.parse_basecoro(_BACKEND.items_basecoro(found, prefix))
    count = length = tokens = 0
    with closing(read_chunks(path, encoding)) as chunks:
        # A listening history holds addresses and devices, which an error must not quote.
        for characters, events in _parse(path, chunks, may_quote=kind != "plays"):
            for event in events:
                builder.send(event)
            length, tokens = (0, 0) if found else (length + characters, tokens + len(events))
            if length > MAX_RECORD_LENGTH or tokens > MAX_RECORD_TOKENS:
                raise BadInputError(
                    f"{path}: record {count + 1:,} is over {MAX_RECORD_LENGTH:,} characters long, "
                    f"or has over {MAX_RECORD_TOKENS:,} keys, values and brackets."
                )
            count += len(found)
            yield from found
            found.clear()
    if not count:
        raise BadInputError(f"{path} holds no {kind} in this format.")


def is_too_deep(text: str) -> bool:
    """Check how deeply a text of JSON is nested, without parsing it."""
    if text.count("[") + text.count("{") <= MAX_DEPTH:
        return False
    changes = (1 if bracket in "[{" else -1 for bracket in _ALL_BUT_BRACKETS.sub("", text))
    return max(accumulate(changes, initial=0)) > MAX_DEPTH


def _parse(
    path: Path, chunks: Iterable[str], *, may_quote: bool
) -> Iterator[tuple[int, list[tuple[str, object]]]]:
    """Yield each chunk's length and parser events, after checking them against the limits.

    The depth is checked before records are built, because building them takes memory that is
    quadratic in the depth.
    """
    events = ijson.sendable_list()
    parser = ijson.basic_parse_coro(events, use_float=True)  # A Decimal could have any size.
    depth = pending = 0
    line = 1
    try:
        for chunk in chunks:
            first_line, line = line, line + chunk.count("\n")
            where = f"{path}, line {line:,}"
            if first_line < line:
                where = f"{path}, within lines {first_line:,} to {line:,}"
            may_quote &= "://" not in chunk  # The text near an error may be a link's password.
            parser.send(chunk.encode())
            changes = [_DEPTH_CHANGE[event] for event, _ in events if event in _DEPTH_CHANGE]
            if max(accumulate(changes, initial=depth)) > MAX_DEPTH:
                raise BadInputError(f"{where}: nested more than {MAX_DEPTH} levels deep.")
            depth += sum(changes)
            pending = 0 if events else pending + len(chunk)
            if pending > MAX_VALUE_LENGTH:
                raise BadInputError(f"{where}: a value is over {MAX_VALUE_LENGTH:,} characters.")
            yield len(chunk), events
            events.clear()
        where = f"{path}, at its end"
        parser.close()
    except ijson.JSONError as error:
        cause = f" ({_cause(error)})" if may_quote else ""
        raise BadInputError(f"{where}: not well-formed JSON{cause}.") from None


def _cause(error: Exception) -> str:
    """Return the parser's message and the text near the error, which is on its second line."""
    cause, *context = str(error).splitlines()
    near = context[0].strip() if context else ""
    return cause.rstrip(".") + (f", near {near!r}" if near else "")
