import csv
import io

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.warehouse.importers.formats.reading import case, notes, pick, read
from warehouse.importers.reading.amending import Occurrences
from warehouse.importers.reading.quotes import mend_lines

EXPORTIFY = "Track Name,Artist Name(s),Album Name\n"


def test_a_table_between_tabs_may_have_no_quoting():
    assert pick(case("unquoted.tsv"), "title") == [('"Odd Ed" Quay',), ("Pier",)]
    assert "1 row" in notes("unquoted.tsv")[0]


def test_a_quote_that_never_closes_takes_no_other_line_with_it():
    rows = read("a.tsv", 'song_id\ttitle\n1\t"Odd\n2\tPier\n3\t"Ed" Quay\n')
    assert pick(rows, "title") == [('"Odd',), ("Pier",), ('"Ed" Quay',)]


def test_a_table_with_a_quoted_header_must_quote_properly():
    assert "fault" in read("a.tsv", '"song_id"\t"title"\n"1"\t"Odd "Ed" Quay"\n')[0]


@pytest.mark.parametrize("title", ['Pier 12"', '"Pier"', 'Say "Hi", Ada', '12", 7"', 'A "B",C "D"'])
def test_exportifys_stray_quotes_stay_in_the_text(title):
    rows = read("a.csv", f'{EXPORTIFY}"{title}","Milo","A ""B"""\n"Mast","Ada","{title}"\n')
    assert pick(rows, "title", "album") == [(title, 'A "B"'), ("Mast", title)]


def test_a_line_that_could_be_split_in_several_ways_is_a_bad_row():
    assert "fault" in read("a.csv", f'{EXPORTIFY}"Say "A","B"","Milo","Tides"\n')[0]


@given(st.lists(st.lists(st.text('a", \t\n'), min_size=3, max_size=3)), st.booleans())
def test_valid_records_are_never_changed(rows, is_quoted):
    text = io.StringIO(newline="")
    csv.writer(text, delimiter="\t", quoting=csv.QUOTE_ALL).writerows(rows)
    lines = text.getvalue().splitlines(keepends=True)
    assert list(mend_lines(lines, "\t", {3}, is_quoted=is_quoted, mended=Occurrences())) == lines
