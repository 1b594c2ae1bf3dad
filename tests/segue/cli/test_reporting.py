import re
from pathlib import Path

from tests.nights import night
from tests.sql import execute, insert_playlists
from warehouse.files.resources import report_names


def test_without_a_name_the_reports_are_listed_and_no_database_is_made(segue):
    listed = segue("report", "--json").rows
    assert [row["name"] for row in listed] == report_names()
    assert all(row["shows"].endswith(".") for row in listed)
    assert segue("report", "nonsense").code == 2
    assert segue("report", "trend", "--sql").out.startswith("-- ")
    assert not Path("segue.db").exists()


def test_a_title_like_a_formula_stays_text_in_csv_and_exact_in_json(segue, sqlite):
    insert_playlists(sqlite, {"p": "a", "q": "ab"})
    execute(sqlite, "UPDATE songs SET title = '=1+1'")
    night(sqlite)
    assert ",'=1+1," in segue("report", "top-songs", "--csv").out
    assert segue("report", "top_songs", "--json").rows[0]["title"] == "=1+1"


def test_the_page_takes_no_name(segue, sqlite):
    assert segue("report", "trend", "--html", "report.html").code == 2
    assert segue("report", "--html", "report.html").code == 0
    assert "Segue report" in Path("report.html").read_text()


def test_an_empty_report_says_what_it_needs(segue, sqlite):
    assert "segue study analyse" in segue("report", "studies").err


def test_numbers_print_alike_on_both_databases(segue, url, database):
    insert_playlists(database, {"p": "a"})
    assert (
        "\r\nsongs in no playlist,0,0.0\r\n"
        in segue("--db", url, "report", "catalogue_health", "--csv").out
    )
    assert re.search(r"^playlists +1$", segue("--db", url, "report", "catalogue_health").out, re.M)


def test_an_option_of_segue_itself_after_the_command_gets_a_hint(segue):
    assert "segue --db ... COMMAND" in segue("report", "--db", "sqlite:///x.db").err
