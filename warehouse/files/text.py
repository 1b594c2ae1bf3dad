"""Read a file as text: in what its byte-order mark says, else the named encoding, else UTF-8."""

import codecs
from collections.abc import Generator
from contextlib import closing
from io import IncrementalNewlineDecoder, StringIO
from pathlib import Path
from typing import Literal

import webencodings

from warehouse.errors import BadInputError
from warehouse.files import inputs
from warehouse.wording import option

MAX_LINE_LENGTH = 100_000
_CHUNK_BYTES = 2**14

Errors = Literal["strict", "replace"]


def read_chunks(path: Path, encoding: str | None, errors: Errors = "strict") -> Generator[str]:
    """Yield the file's text in pieces. Line ends are kept, and a CRLF is never split."""
    codec = codecs.lookup(encoding or "utf-8")  # Python's names, since the web's lack "latin-1".
    decoder = webencodings.IncrementalDecoder(webencodings.Encoding(codec.name, codec), errors)
    newlines = IncrementalNewlineDecoder(None, translate=False)
    line = 1
    with inputs.open_binary(path, is_limited=True) as binary:
        is_last = False
        while not is_last:
            data = binary.read(_CHUNK_BYTES)
            is_last = not data
            try:
                chunk = newlines.decode(decoder.decode(data, is_last), is_last)
            except UnicodeError as error:
                name = decoder.encoding.codec_info.name if decoder.encoding else codec.name
                line += _line_ends(newlines.decode(_text_before(error, name), True))
                raise BadInputError(
                    f"{path}, line {line}: this is not {name} text. Save the file as UTF-8, or "
                    f"name its encoding, such as {option('encoding', 'cp1252')} for Excel's plain "
                    "CSV."
                ) from None
            if chunk:
                line += _line_ends(chunk)
                yield chunk


def read_lines(path: Path, encoding: str | None, errors: Errors = "strict") -> Generator[str]:
    """Yield the file's lines, refusing any that is longer than `MAX_LINE_LENGTH`."""
    number, unfinished = 1, ""
    with closing(read_chunks(path, encoding, errors)) as chunks:
        for chunk in chunks:
            lines = StringIO(unfinished + chunk, newline="").readlines()
            if len(lines[0]) > MAX_LINE_LENGTH:  # The others are shorter than a chunk.
                raise BadInputError(
                    f"{path}, line {number}: over {MAX_LINE_LENGTH:,} characters long."
                )
            unfinished = "" if chunk.endswith(("\n", "\r")) else lines.pop()
            number += len(lines)
            yield from lines
    if unfinished:
        yield unfinished


def _line_ends(text: str) -> int:
    return text.count("\n") + (text.count("\r") - text.count("\r\n") if "\r" in text else 0)


def _text_before(error: UnicodeError, encoding: str) -> str:
    """Return the part of a chunk that precedes its first bad byte."""
    if not isinstance(error, UnicodeDecodeError):  # "utf-16" was named, but there is no mark.
        return ""
    return error.object[: error.start].decode(encoding, "replace")
