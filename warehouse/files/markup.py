"""Stream XML without expanding entities or fetching anything."""

from collections.abc import Iterator
from pathlib import Path
from typing import IO

from lxml import etree

from warehouse.errors import BadInputError

Element = etree._Element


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


def text_of(element: Element) -> str:
    """Return all of the element's text. `.text` would stop at the first entity reference."""
    return "".join(map(str, element.itertext()))


def _refuse_entities(path: Path, element: Element) -> None:
    declarations = element.getroottree().docinfo.internalDTD
    if declarations is not None and declarations.entities():
        raise BadInputError(f"{path} declares XML entities, which are never expanded.")
