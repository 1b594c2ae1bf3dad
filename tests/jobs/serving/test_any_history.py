"""Whatever is done to a database, in whatever order, no way to a list breaks a rule.

After a night or a refresh, all of those ways give the same lists.
"""

import csv
import io
import os
import random
from collections import defaultdict
from contextlib import suppress

import pytest

import segue
from tests.jobs.serving.conftest import song
from tests.sql import column, execute, rows

HISTORIES = int(os.environ.get("SEGUE_TEST_HISTORIES", 1))
STEPS, ASKED = 30, 3
MODELS = ["noisy_bayes", "taste"]
HELD = {
    "playlist": "SELECT p.key, song_id FROM playlists p JOIN playlist_songs ON playlist_id = p.id",
    "listener": """
        SELECT l.key, song_id FROM listeners l JOIN plays ON listener_id = l.id
        UNION SELECT l.key, song_id FROM listeners l JOIN ratings ON listener_id = l.id
        UNION SELECT l.key, song_id FROM listeners l JOIN playlists p ON owner = l.key
        JOIN playlist_songs ON playlist_id = p.id
    """,
}


class History:
    """Each method whose name starts with `do_` makes one random change."""

    def __init__(self, db, database, seed):
        self.db, self.database, self.random = db, database, random.Random(seed)
        self.new_songs = iter(range(1000, 2000))

    def any(self, table):
        return self.random.choice(column(self.database, f"SELECT key FROM {table} ORDER BY 1"))

    def listed_song(self):
        """Changes to songs that are being served are the ones that could break a rule."""
        query = "SELECT song_key FROM served_recommendations ORDER BY playlist_key, rank"
        return self.random.choice(column(self.database, query))

    def new_song(self):
        new, key = song(self.random.randrange(80)), f"n{next(self.new_songs)}"
        title = self.random.choice([f"{new['title']} - Remastered", f"Single {key}"])
        return new | {"song_id": key, "title": title}

    def do_import_playlist(self):
        songs = [{"song_id": self.any("songs")} for _ in range(3)] + [self.new_song()]
        key = self.random.choice([self.any("playlists"), f"new {next(self.new_songs)}"])
        self.db.import_playlists([{"playlist_id": key, **s} for s in songs], replace=True)

    def do_import_plays(self):
        who = self.random.choice([self.any("listeners"), f"new {next(self.new_songs)}"])
        songs = [{"song_id": self.listed_song()}, self.new_song()]
        self.db.import_plays([{"listener_id": who, **each} for each in songs])

    def do_import_rating(self):
        rating = {"user": self.any("listeners"), "song_id": self.listed_song()}
        self.db.import_ratings([rating | {"rating": self.random.randint(1, 5)}], scale=(1, 5))

    def do_accept_a_suggestion(self):
        statement = """
            INSERT INTO playlist_songs (playlist_id, position, song_id)
            SELECT playlist_id, :place, song_id FROM served_recommendations
            WHERE playlist_key = :key AND rank = 1
        """
        execute(self.database, statement, key=self.any("playlists"), place=next(self.new_songs))

    def do_delete_a_song(self):
        execute(self.database, "DELETE FROM songs WHERE key = :key", key=self.listed_song())

    def do_flag(self):
        flags = self.random.choice(["explicit", "Banned", "explicit|live", None, None])
        statement = f"UPDATE songs SET flags = :flags WHERE id % 9 = {self.random.randrange(3)}"
        execute(self.database, statement, flags=flags)

    def do_avoid(self):
        table = self.random.choice(["playlists", "listeners"])
        statement = f"UPDATE {table} SET avoid = :avoid WHERE id % 2 = {self.random.randrange(2)}"
        execute(self.database, statement, avoid=self.random.choice(["Explicit", "live", None]))

    def do_block(self):
        where = self.random.choice([None, self.any("playlists")])
        what = self.random.choice(
            [{"songs": self.listed_song()}, {"artists": f"Band {self.random.randrange(20)}"}]
        )
        self.db.block(**what, playlist=where)

    def do_change_blocks(self):
        change = self.random.choice(["with_versions = true", "expires_at = '2020-01-01'"])
        execute(
            self.database, f"UPDATE blocks SET {change} WHERE id % 2 = {self.random.randrange(2)}"
        )

    def do_rollback(self):
        with suppress(segue.BadInputError):  # There may be no earlier night.
            self.db.rollback()

    def do_forget(self):
        if len(column(self.database, "SELECT id FROM listeners")) > ASKED:
            self.db.forget(listener=self.any("listeners"))

    def do_night(self):
        self.db.run(MODELS, force=True)

    def do_refresh(self):
        self.db.refresh()


def forbidden(database, unit):
    """Return each one's forbidden song keys, and each song's work, from the tables alone."""
    query = "SELECT s.id, key, name, title, flags FROM songs s JOIN artists a ON a.id = artist_id"
    songs = {song_id: rest for song_id, *rest in rows(database, query)}
    work = {i: (artist, title.split(" - ")[0]) for i, (_, artist, title, _) in songs.items()}
    query = """
        SELECT p.key, song_id, name, with_versions FROM blocks
        LEFT JOIN (SELECT id, key FROM playlists) p ON p.id = playlist_id
        LEFT JOIN artists a ON a.id = artist_id WHERE expires_at IS NULL
    """
    blocks, held, found = rows(database, query), defaultdict(set), {}
    for key, song_id in rows(database, HELD[unit]):
        held[key].add(work[song_id])
    for key, avoid in rows(database, f"SELECT key, avoid FROM {unit}s"):
        theirs = [block for at, *block in blocks if at is None or (unit, at) == ("playlist", key)]
        found[key] = {
            song_key
            for i, (song_key, artist, _, flags) in songs.items()
            if work[i] in held[key]
            or {"banned", (avoid or "-").lower()} & {*(flags or "").lower().split("|")}
            or any(
                i == b or artist == name or (wide and b and work[b] == work[i])
                for b, name, wide in theirs
            )
        }
    return found, {songs[i][0]: work[i] for i in songs}


def by_key(found, unit):
    lists = defaultdict(list)
    for row in found:
        lists[row[f"{unit}_key"]].append(row["song_key"])
    return lists


def check(history, warm, must_agree):
    db = history.db
    for unit, infix in {"playlist": "", "listener": "listener_"}.items():
        ruled_out, work = forbidden(history.database, unit)
        query = f"SELECT * FROM {{}}_{infix}recommendations ORDER BY rank"
        ways = {view: by_key(db.sql(query.format(view)), unit) for view in ("served", "current")}
        if unit == "playlist":
            db.export(file := io.BytesIO())
            ways["export"] = by_key(csv.DictReader(file.getvalue().decode().splitlines()), unit)
            assert ways["export"] == ways["served"]
        some = sorted(ruled_out) if must_agree else history.random.sample(sorted(ruled_out), ASKED)
        ways["warm"] = {key: warm.recommend(**{unit: key})["song_key"] for key in some}
        cold = history.random.choice(some)
        ways["cold"] = {cold: db.recommend(**{unit: cold})["song_key"]}
        for way, lists in ways.items():
            for key, songs in lists.items():
                assert not ruled_out[key] & {*songs}, (way, key)
                assert len({work[each] for each in songs}) == len(songs), (way, key)
                assert not must_agree or songs == ways["served"][key], (way, key)


@pytest.mark.parametrize("seed", range(HISTORIES))
def test_no_list_breaks_a_rule_and_all_agree_after_a_night_or_a_refresh(connect, database, seed):
    db = connect(**{"rules.avoid": ["banned"]})
    history = History(db, database, f"{seed} {database.is_sqlite}")
    history.do_night()
    warm = db.recommender()
    names = [name for name in dir(History) if name.startswith("do_")]
    steps = names + history.random.choices(names, k=STEPS - len(names) - 5) + ["do_refresh"] * 4
    history.random.shuffle(steps)
    for step in [*steps, "do_refresh"]:
        print(step)
        getattr(history, step)()
        check(history, warm, must_agree=step in ("do_night", "do_refresh"))
