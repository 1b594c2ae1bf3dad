from tests.warehouse.importers.formats.reading import CASES, case, notes, save


def test_one_stray_byte_gives_a_notice_with_a_garbled_name():
    assert notes(CASES / "one-stray-byte.csv") == [
        "Read one-stray-byte.csv as Windows-1252, because it is not UTF-8. That affects 3 rows, as "
        "in 'RenÃ©e Quay'. If that is garbled, name the right encoding with `encoding=`."
    ]


def test_cyrillic_gives_the_notice_until_its_encoding_is_named():
    assert "'ßíòàðíûé çìåé'" in notes(CASES / "m3u-cp1251.m3u")[-1]
    assert case("m3u-cp1251.m3u", encoding="cp1251")[0]["artist"] == "Янтарный змей"
    assert not any("encoding=" in note for note in notes("m3u-cp1251.m3u", encoding="cp1251"))


def test_utf_16_gives_a_notice_and_utf_8_none():
    table = "artist,title\nNoël,Pier\n"
    assert "as UTF-16" in notes(save("a.csv", table.encode("utf-16")))[0]
    assert notes(save("a.csv", table)) == []
