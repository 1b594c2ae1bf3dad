import pytest

from tests.warehouse.importers.formats.reading import read, save
from warehouse.errors import BadInputError


def xspf(title, doctype=""):
    track = f"<track><title>{title}</title></track>"
    return f"{doctype}<playlist><trackList>{track}</trackList></playlist>"


@pytest.mark.parametrize("definition", ['"text"', 'SYSTEM "other.txt"'])
def test_declared_entities_are_refused(definition):
    save("other.txt", "text")
    with pytest.raises(BadInputError, match="declares XML entities"):
        read("a.xspf", xspf("&e;", f"<!DOCTYPE playlist [<!ENTITY e {definition}>]>"))


def test_a_dtd_is_not_loaded():
    save("other.dtd", '<!ENTITY e "text">')
    [row] = read("a.xspf", xspf("a &e; b", '<!DOCTYPE playlist SYSTEM "other.dtd">'))
    assert row["title"] == "a &e; b"


@pytest.mark.parametrize("title", ["<a>" * 300 + "</a>" * 300, "R&B"], ids=["deep", "unescaped"])
def test_broken_xml_is_refused_with_its_line(title):
    with pytest.raises(BadInputError, match=r"not well-formed XML.*line 1"):
        read("a.xspf", xspf(title))
