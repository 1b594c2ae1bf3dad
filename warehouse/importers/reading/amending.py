"""Count the rows that were read in a doubtful way, and report them in a stream's notes."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace

from warehouse.importers.stream import Row, Stream
from warehouse.links import without_credentials

_EXAMPLE_LENGTH = 80


@dataclass
class Occurrences:
    """How often something happened, and the first text that it happened to, in quotes."""

    count: int = 0
    example: str = ""

    def add(self, text: str) -> None:
        if not self.count:
            text = without_credentials(text)
            is_long = len(text) > _EXAMPLE_LENGTH
            self.example = repr(f"{text[:_EXAMPLE_LENGTH]}…" if is_long else text)
        self.count += 1


def with_notes(stream: Stream, make_notes: Callable[[], Iterable[str]]) -> Stream:
    """Return a stream that gains the notes from `make_notes` once its last row has been read."""
    notes = list(stream.notes)

    def rows() -> Iterator[Row]:
        yield from stream.rows
        notes[:] = [*stream.notes, *make_notes()]

    return replace(stream, rows=rows(), notes=notes)
