"""The one kind of table in which the API returns rows."""

from collections.abc import Iterable, Iterator, Sequence
from importlib import import_module
from typing import Any, TypeGuard, overload

from segue.api.layout import as_html, as_lines, distinct_names, plain, printable
from segue.api.markup import as_latex, as_markdown

_ROWS_SHOWN = 60


class Row(dict[str, Any]):
    """One row of a table: a dict, whose values can also be read as `row.title`."""

    __slots__ = ()

    def __getattr__(self, column: str) -> Any:
        if column not in self:
            raise AttributeError(f"There is no column {column!r}. There are: {', '.join(self)}.")
        return self[column]


class Table(Sequence[Row]):
    """Rows with named columns, which show as a table in a notebook and in a terminal.

    >>> table = Table(["model", "ndcg"], [("item_knn", 0.25), ("popularity", 0.05)])
    >>> table[0].model, table["ndcg"], len(table)
    ('item_knn', [0.25, 0.05], 2)
    >>> table.where(model="popularity").select("ndcg")
      ndcg
    ------
    0.0500

    Attributes:
        columns: The names of the columns. They are those that the command prints with `--json`.
        tuples: The rows as plain tuples.
        notes: What else the job has to say, such as which columns an import did not read.
    """

    def __init__(
        self, columns: Sequence[str], rows: Iterable[Sequence[Any]], notes: Iterable[str] = ()
    ) -> None:
        self.columns = distinct_names(columns)
        self.tuples: list[tuple[Any, ...]] = [tuple(map(plain, row)) for row in rows]
        self.notes = list(notes)

    def __len__(self) -> int:
        return len(self.tuples)

    def __iter__(self) -> Iterator[Row]:
        return map(self._row, self.tuples)

    @overload
    def __getitem__(self, which: int) -> Row: ...
    @overload
    def __getitem__(self, which: slice) -> "Table": ...
    @overload
    def __getitem__(self, which: str) -> list[Any]: ...
    def __getitem__(self, which: int | slice | str) -> "Row | Table | list[Any]":
        """Return a row by its number, a table by a slice, or a column's values by its name."""
        if isinstance(which, str):
            place = self._place(which)
            return [row[place] for row in self.tuples]
        if isinstance(which, slice):
            return Table(self.columns, self.tuples[which])
        return self._row(self.tuples[which])

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Table | list) and list(self) == list(other)

    def select(self, *columns: str) -> "Table":
        """Return a table of only these columns."""
        places = [*map(self._place, columns)]
        return Table(columns, ([row[place] for place in places] for row in self.tuples), self.notes)

    def where(self, **values: object) -> "Table":
        """Return a table of the rows that have these values. A list means any of its values."""
        wanted = [
            (self._place(column), list(value) if _is_several(value) else [value])
            for column, value in values.items()
        ]
        rows = (row for row in self.tuples if all(row[at] in allowed for at, allowed in wanted))
        return Table(self.columns, rows)

    def to_pandas(self) -> Any:
        """Return the rows as a pandas DataFrame."""
        import pandas

        return pandas.DataFrame(self.tuples, columns=self.columns)

    def to_polars(self) -> Any:
        """Return the rows as a Polars DataFrame. Polars must be installed."""
        polars = import_module("polars")
        return polars.DataFrame(self.tuples, self.columns, orient="row", infer_schema_length=None)

    def to_markdown(self) -> str:
        """Return all rows as a table in GitHub's Markdown, with any markup in them escaped."""
        return "".join(f"{line}\n" for line in as_markdown(self.columns, self._rows_in_brief()))

    def to_latex(self) -> str:
        """Return all rows as a LaTeX `tabular`, which needs the package booktabs."""
        return "".join(f"{line}\n" for line in as_latex(self.columns, self._rows_in_brief()))

    def __repr__(self) -> str:
        lines = as_lines(self.columns, self._rows_in_brief(_ROWS_SHOWN))
        return "\n".join([*lines, *map(printable, self._footer())])

    def _repr_html_(self) -> str:
        return as_html(self.columns, self._rows_in_brief(_ROWS_SHOWN), self._footer())

    def _rows_in_brief(self, most: int | None = None) -> list[list[object]]:
        return [[*map(_in_brief, row)] for row in self.tuples[:most]]

    def _footer(self) -> list[str]:
        is_cut = len(self) > _ROWS_SHOWN
        return [f"The first {_ROWS_SHOWN} of {len(self):,} rows."] * is_cut + self.notes

    def _row(self, values: Sequence[Any]) -> Row:
        return Row(zip(self.columns, values, strict=True))

    def _place(self, column: str) -> int:
        if column not in self.columns:
            raise KeyError(f"There is no column {column!r}. There are: {', '.join(self.columns)}.")
        return self.columns.index(column)


def _is_several(value: object) -> TypeGuard[Iterable[object]]:
    return isinstance(value, Iterable) and not isinstance(value, str | bytes)


def _in_brief(value: Any) -> object:
    """Show a song's reasons by their names and shares. Any other value stays as it is."""
    is_rows = isinstance(value, list | Table) and all(isinstance(each, Row) for each in value)
    if not (is_rows and all("share" in each for each in value)):
        return value
    return "; ".join(
        f"{reason.name} {reason.share:.0%}" for reason in value if reason.kind != "other"
    )
