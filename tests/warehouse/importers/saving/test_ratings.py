from tests.sql import execute
from tests.warehouse.importers.catalogue import ratings

HEADER = "listener_id,song_id,rating,rated_at\n"


def test_of_two_ratings_the_later_row_stands(database, load):
    summary = load("ratings", f"{HEADER}u,a,2\nu,a,5\n")
    assert ratings(database) == {("u", "a"): 5}
    assert summary.counts == [
        ("ratings", 1, 0, 0, 0),
        ("songs", 1, 0, 0, 0),
        ("listeners", 1, 0, 0, 0),
    ]
    assert summary.notes == ["Skipped 1 rating for which a later one stands."]


def test_dates_outrank_the_order_of_rows(database, load):
    load("ratings", f"{HEADER}u,a,5,2024-02-01\nu,a,2,2024-01-01\n")
    assert ratings(database) == {("u", "a"): 5}


def test_a_later_import_stands_unless_it_is_dated_earlier(database, load):
    load("ratings", HEADER + "".join(f"u,{song},3,2024-02-01\n" for song in "abcd"))
    summary = load("ratings", f"{HEADER}u,a,1,2024-01-01\nu,b,1,2024-03-01\nu,c,1\nu,d,3\n")
    assert ratings(database) == {("u", "a"): 3, ("u", "b"): 1, ("u", "c"): 1, ("u", "d"): 3}
    assert summary.counts[0] == ("ratings", 0, 2, 1, 0)


def test_a_time_from_a_plain_insert_is_compared_as_a_time(database, load):
    load("ratings", f"{HEADER}u,a,3\n")
    execute(database, "UPDATE ratings SET rated_at = '2024-02-01T01:00:00+02:00'")
    load("ratings", f"{HEADER}u,a,4,2024-01-31 23:30\n")
    assert ratings(database) == {("u", "a"): 4}
