"""Stream XML without expanding entities or fetching anything."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import IO, cast

from lxml import etree

from warehouse.errors import BadInputError
from warehouse.importers.reading.notices import Tally

Element = etree._Element

# XML forbids these characters, both as they are and as references such as "&#4;".
_CONTROL = re.compile(
    rb"[\x01-\x08\x0b\x0c\x0e-\x1f]"
    rb"|&#(?:0{0,3}(?:[1-8]|1[124-9]|2\d|3[01])|x0{0,3}(?:[1-8bcef]|1[\da-f]));",
    re.IGNORECASE,
)
_UNFINISHED_REFERENCE = re.compile(rb"&(?:#\w{0,6})?\Z")


def elements(path: Path, binary: IO[bytes], *tags: str) -> Iterator[Element]:
    """Yield each complete element that has one of these tags, and clear it before the next.

    libxml2 itself refuses nesting deeper than 256 levels and text longer than 10 MB.
    """
    events = etree.iterparse(
        binary,
        tag=tags,
        resolve_entities=False,
        load_dtd=False,
        no_network=True,
        remove_comments=True,
    )
    try:
        for number, (_, element) in enumerate(events):
            if number == 0:
                _refuse_entities(path, element)
            yield element
            element.clear()
            while (parent := element.getparent()) is not None and parent[0] is not element:
                del parent[0]
    except etree.XMLSyntaxError as error:
        raise BadInputError(f"{path} is not well-formed XML: {error.msg}.") from None


def without_control_characters(binary: IO[bytes], replaced: Tally) -> IO[bytes]:
    """Return the file with a space for each control character, and count those in `replaced`."""
    start = binary.read(4)
    binary.seek(0)
    is_utf_16 = b"\0" in start  # There the same bytes are halves of ordinary characters.
    return binary if is_utf_16 else cast(IO[bytes], _CleanedFile(binary, replaced))


class _CleanedFile:
    def __init__(self, binary: IO[bytes], replaced: Tally) -> None:
        self._binary, self._replaced = binary, replaced
        self._held_back = b""  # The start of a reference that the next chunk completes.

    def read(self, size: int) -> bytes:
        chunk, self._held_back = self._held_back + self._binary.read(size), b""
        if unfinished := _UNFINISHED_REFERENCE.search(chunk, pos=1):
            chunk, self._held_back = chunk[: unfinished.start()], unfinished[0]
        return _CONTROL.sub(self._space, chunk)

    def _space(self, found: re.Match[bytes]) -> bytes:
        before = found.string[max(found.start() - 40, 0) : found.end()].rpartition(b">")[2]
        self._replaced.add(before.decode(errors="ignore"))
        return b" "


def text_of(element: Element) -> str:
    """Return all of the element's text. `.text` would stop at the first entity reference."""
    return "".join(map(str, element.itertext()))


def _refuse_entities(path: Path, element: Element) -> None:
    declarations = element.getroottree().docinfo.internalDTD
    if declarations is not None and declarations.entities():
        raise BadInputError(f"{path} declares XML entities, which are never expanded.")
