"""Rewrite a stream's cells, for formats that are ordinary tables except for some cells' meaning."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from warehouse.importers.stream import COLUMNS, Row, Stream

Cells = dict[str, str]


def rewritten(stream: Stream, change: Callable[[Cells], Cells], adds: Sequence[str] = ()) -> Stream:
    """Return a stream in which `change` is applied to each row's trimmed cells.

    `adds` names the columns that `change` adds. Columns that are not canonical are dropped
    afterwards.
    """
    columns = [column for column in dict.fromkeys([*stream.columns, *adds]) if column in COLUMNS]

    def rows() -> Iterator[Row]:
        for line, fault, *texts in stream.rows:
            given = zip(stream.columns, texts, strict=True)
            cells = change({column: str(text or "").strip() for column, text in given})
            yield (line, fault, *map(cells.get, columns))

    return replace(stream, columns=columns, rows=rows())
