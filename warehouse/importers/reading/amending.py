"""Amend a stream as it is read: rewrite its cells, count doubtful rows, and add notes on them."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from warehouse.importers.stream import COLUMNS, Row, Stream
from warehouse.links import without_credentials

_EXAMPLE_LENGTH = 80
Cells = dict[str, str]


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


def rewritten(stream: Stream, change: Callable[[Cells], Cells], adds: Sequence[str] = ()) -> Stream:
    """Return a stream in which `change` is applied to each row's trimmed cells.

    `adds` names the columns that `change` adds. Columns that are not canonical are dropped
    afterwards.
    """
    return expanded(stream, lambda cells: [change(cells)], adds)


def expanded(stream: Stream, change: Callable[[Cells], list[Cells]], adds: Sequence[str]) -> Stream:
    """Do what `rewritten` does, for a format in which one row may stand for several."""
    columns = [column for column in dict.fromkeys([*stream.columns, *adds]) if column in COLUMNS]

    def rows() -> Iterator[Row]:
        for line, fault, *texts in stream.rows:
            given = zip(stream.columns, texts, strict=True)
            for cells in change({column: str(text or "").strip() for column, text in given}):
                yield (line, fault, *map(cells.get, columns))

    return replace(stream, columns=columns, rows=rows())
