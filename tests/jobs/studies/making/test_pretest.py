"""A pretest question has one right answer."""

import pytest

from jobs.settings import Settings
from jobs.studies.design import Design
from jobs.studies.making.create import create_study
from jobs.studies.site.pages import LiveStudy
from tests.sql import execute
from tests.stock import stock

ARTISTS = ["Ada Quill", "Odo Venn", "Milo Marsh", "The Herons"]


def options_for_adas_song(database, title, credit=None, *, rival="Odo Venn", other_song=None):
    """Each song is by one of four artists, so a question offers all who are not ruled out."""
    execute(stock(database, 400, 400), "UPDATE songs SET credit = NULL")
    for at, name in enumerate([ARTISTS[0], rival, *ARTISTS[2:]]):
        execute(
            database,
            "INSERT INTO artists (id, name) VALUES (9000 + :at, :name)",
            "UPDATE songs SET artist_id = 9000 + :at, title = 'Tune ' || id WHERE id % 4 = :at",
            at=at,
            name=name,
        )

    def question(name):
        design = Design(
            task="completion",
            models=["popularity"],
            trials=1,
            cues=[1],
            pool={"genres": ["Pop"], "playlists_per_genre": 1},
        )
        create_study(database, Settings(), name, design)
        questions = LiveStudy.load(database, name).design.pretest.questions
        return next(each for each in questions if each.answer == ARTISTS[0])

    before = question("before")
    execute(
        database,
        "UPDATE songs SET title = :title, credit = :credit WHERE instr(:text, title || '”')",
        title=title,
        credit=credit,
        text=before.text,
    )
    if other_song:
        execute(
            database,
            "INSERT INTO songs (key, artist_id, title, credit) VALUES ('x', :by, :title, :credit)",
            **{"by": 9000, "credit": None} | other_song,
        )
    after = question("after")
    assert title in after.text
    return set(after.options)


@pytest.mark.parametrize(
    "song",
    [
        {"title": "Salt (Odo Venn Remix)"},
        {"title": "Salt - ODO VÉNN's Late Dub"},
        {"title": "Salt (中田Remix)", "rival": "中田"},
        {"title": "Salt", "credit": "Ada Quill feat. Odo Venn"},
        {"title": "Salt", "rival": "Ada Quill & the Kites"},
        {"title": "Salt", "other_song": {"title": "Salt (Odo Venn Remix)"}},
        {"title": "Salt", "other_song": {"title": "Salt - Live", "credit": "Ada Quill; Odo Venn"}},
        {"title": "Salt - 2011 Remaster", "other_song": {"title": "Salt!", "by": 9001}},
    ],
    ids=["remix", "spelling", "no spaces", "guest", "band", "remixed", "live guest", "cover"],
)
def test_nobody_who_had_a_part_in_the_song_is_a_wrong_answer(sqlite, song):
    assert options_for_adas_song(sqlite, **song) == set(ARTISTS) - {"Odo Venn"}


def test_a_name_inside_a_longer_word_or_on_another_song_rules_nobody_out(sqlite):
    other_song = {"title": "Pepper (Milo Marsh Remix)"}
    assert options_for_adas_song(sqlite, "Dodo Venn", other_song=other_song) == set(ARTISTS)
