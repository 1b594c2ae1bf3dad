"""Lay rows out for a document, as Markdown or LaTeX in which no text becomes markup."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import Any

from segue.api.layout import ROWS_MEASURED, is_number, shown

# An underscore between two letters or digits, as in item_knn, never starts an emphasis.
_IN_MARKDOWN = re.compile(r"[\\`*\[\]<>|~&$]|(?<![^\W_])_|_(?![^\W_])")
_IN_LATEX = str.maketrans(
    {sign: f"\\{sign}" for sign in "&%$#_{}"}
    # At the start of a row, LaTeX would take [ or * as part of the line break before it.
    | {sign: f"{{{sign}}}" for sign in "[*"}
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "`": r"\textasciigrave{}",
    }
)
_LIGATURE = re.compile(r"([-',])(?=\1)")


def as_markdown(columns: Sequence[str], rows: Iterable[Sequence[Any]]) -> Iterator[str]:
    """Yield the lines of a table in GitHub's Markdown."""
    numeric, header, lines = _cells(columns, rows, _markdown_text)
    rule = ["---:" if is_right else "---" for is_right in numeric]
    for cells in chain([header, rule], lines):
        yield f"| {' | '.join(cells)} |"


def as_latex(columns: Sequence[str], rows: Iterable[Sequence[Any]]) -> Iterator[str]:
    """Yield the lines of a `tabular`, with the rules of the package booktabs."""
    numeric, header, lines = _cells(columns, rows, _latex_text)
    yield rf"\begin{{tabular}}{{{''.join('r' if is_right else 'l' for is_right in numeric)}}}"
    yield from (r"\toprule", rf"{' & '.join(header)} \\", r"\midrule")
    yield from (rf"{' & '.join(cells)} \\" for cells in lines)
    yield from (r"\bottomrule", r"\end{tabular}")


def _cells(
    columns: Sequence[str], rows: Iterable[Sequence[Any]], escaped: Callable[[str], str]
) -> tuple[list[bool], list[str], Iterator[list[str]]]:
    """Return which columns hold numbers, the header, and the rows as escaped text."""
    rest = iter(rows)
    first = list(islice(rest, ROWS_MEASURED))
    numeric = [any(map(is_number, cells)) for cells in zip(columns, *first, strict=True)]
    lines = ([escaped(shown(value)) for value in row] for row in chain([columns], first, rest))
    return numeric, next(lines), lines


def _markdown_text(text: str) -> str:
    return _IN_MARKDOWN.sub(r"\\\g<0>", text)


def _latex_text(text: str) -> str:
    return _LIGATURE.sub(r"\1{}", text.translate(_IN_LATEX))
