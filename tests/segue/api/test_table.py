import copy
import pickle
from decimal import Decimal

import pytest

from segue import Table

HOSTILE = "<img src=x onerror=alert(1)> $a$ \x1b[2J"


def test_rows_are_dicts_with_attributes_and_plain_numbers():
    table = Table(["id", "n", "id"], [("a", Decimal("1.5"), None)])
    assert list(table) == [{"id": "a", "n": 1.5, "id_2": None}]
    assert pickle.loads(pickle.dumps(table))[-1].n == copy.deepcopy(table[0]).n == 1.5
    assert table.to_pandas().to_dict("records") == table
    assert table.to_polars().to_dicts() == table
    assert (len(table.where(id=["a", "b"])), len(table.where(id="ab"))) == (1, 0)
    assert list(table[:0].to_pandas().columns) == ["id", "n", "id_2"]
    with pytest.raises(KeyError, match="There are: id, n, id_2"):
        table["m"]


def test_a_long_table_shows_its_start_and_its_length():
    lines = repr(Table(["n"], zip(range(5000)), ["A note."])).splitlines()
    assert (len(lines), lines[-2:]) == (64, ["The first 60 of 5,000 rows.", "A note."])


def test_users_text_stays_text_in_a_notebook_and_a_terminal(chromium):
    table = Table([HOSTILE], [[HOSTILE]], [HOSTILE])
    assert "\x1b" not in repr(table)
    with chromium.new_page() as page:
        page.set_content(table._repr_html_())
        assert page.locator("img").count() == 0
        assert page.locator("td").inner_text() == HOSTILE.replace("\x1b", "\\x1b")
