import csv
import io

from hypothesis import example, given
from hypothesis import strategies as st

from warehouse.files.spreadsheets import write_csv


def written(*rows):
    file = io.StringIO(newline="")
    write_csv(file, rows)
    return file.getvalue()


@given(st.lists(st.text("x=@+-;,\t\r\n\" '", max_size=8), min_size=1, max_size=3))
@example(["a", "x;=1+1"])
@example(["a", 'x;"=x'])
def test_no_separator_uncovers_a_formula(row):
    text = written(row)
    for separator in ",;\t":
        for cells in csv.reader(io.StringIO(text, newline=""), delimiter=separator):
            assert not [cell for cell in cells if cell.lstrip().startswith(("=", "@", "+"))]
    [cells] = csv.reader(io.StringIO(text, newline=""))
    assert [cell.replace("'", "") for cell in cells] == [cell.replace("'", "") for cell in row]


def test_plain_text_and_numbers_stay_as_they_are():
    assert written(["a", -1.5, "-7", None], ["a;b", 2]) == 'a,-1.5,-7,\r\n"a;b",2\r\n'
