import gzip
import json

import pytest

from tests.warehouse.importers.formats.reading import read, sample
from warehouse.errors import BadInputError
from warehouse.importers.reading import documents

MIXES = sample("aotm2011.json")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_encodings_and_gzip_change_nothing(encoding):
    assert read("a.json.gz", gzip.compress(MIXES.encode(encoding))) == read("a.json", MIXES)


BROKEN = {
    "at its end: not well-formed": MIXES[:-9],
    "lines 1 to 5: not well-formed.*near.*101 ": MIXES.replace("101,", "101 "),
    "integer overflow": MIXES.replace("101", "9" * 5000),
    "overflow": MIXES.replace("101", "1e999999999"),
    "nested more than 64": '[{"mix_id":' + "[" * 10**6,
    "a value is over 1,000,000": '[{"mix_id":"' + "a" * 2 * 10**6,
}


@pytest.mark.parametrize("message", BROKEN)
def test_broken_json_is_refused_with_its_place(message):
    with pytest.raises(BadInputError, match=message):
        read("a.json", BROKEN[message])


def test_a_record_is_limited_but_not_their_number(monkeypatch):
    monkeypatch.setattr(documents, "MAX_RECORD_LENGTH", 20_000)
    [mix] = json.loads(MIXES)
    assert len(read("a.json", [mix] * 300)) == 600
    with pytest.raises(BadInputError, match="record 2 is over 20,000"):
        read("a.json", [mix, {**mix, "playlist": mix["playlist"] * 1000}])


def test_a_record_of_countless_tiny_values_is_refused(monkeypatch):
    monkeypatch.setattr(documents, "MAX_RECORD_TOKENS", 20_000)
    with pytest.raises(BadInputError, match="has over 20,000 keys, values and brackets"):
        read("a.json", [{"artist": "Milo", "title": "Pier", "more": [0] * 50_000}])


@pytest.mark.parametrize("levels", [65, 100, 40_000])
@pytest.mark.parametrize(("name", "wrap"), [("a.jsonl", "{}"), ("a.json", "[{}]")])
def test_nesting_has_one_limit_and_one_message(name, wrap, levels):
    record = '{"song_id": 1, "more": ' + "[" * (levels - 1) + "]" * (levels - 1) + "}"
    with pytest.raises(BadInputError, match="nested more than 64 levels"):
        read(name, wrap.format(record))


def test_brackets_in_a_text_are_no_nesting():
    line = json.dumps({"song_id": '\\"' + "[" * 99})[:-1] + ', "more": ' + "[" * 63 + "]" * 63 + "}"
    assert read("a.jsonl", line) == [{"song_id": '\\"' + "[" * 99}]
