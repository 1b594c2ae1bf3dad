"""Record a release, so that the tests can hold every later version to it.

A release's folder here is named after its commit. With that release's source first on the path,
this writes its commands, the Python names and examples that its docs show, and a dump of each kind
of database as the release filled it with synthetic data:

    PYTHONPATH=CHECKOUT_OF_THE_RELEASE python tests/released/record.py tests/released/COMMIT
"""

import gzip
import json
import os
import re
import sqlite3
import subprocess
import sys
from contextlib import chdir, closing
from datetime import UTC, datetime, timedelta
from pathlib import Path
from tempfile import TemporaryDirectory

import surface
from sqlalchemy import text

import segue
from jobs.evaluation.synthetic import write_catalogue
from tests.postgres import Cluster, find_programs
from warehouse.db.migrations import open_database

FILES = {
    "named.csv": "playlist_name,owner,artist,title,isrc\n"
    "Liked Songs,ann,Amber Kite feat. Mara,Slow Ferry,ZZA012400001\n"
    "Früh,ann,The Paper Lanterns,Harbour Lights,\n",
    "songs.csv": "artist,title,flags,album,year\n"
    "Amber Kite feat. Milo,Slow Ferry,explicit,Tides,1981\nSalt & Rope,Slow Ferry,,,\n",
    "plays.csv": "listener_id,song_id,played_at\n"
    + "".join(
        f"u{who},{(who * 7 + day * 3) % 40 + 1},2024-04-{day:02} 10:00\n"
        for who in range(1, 31)
        for day in range(1, 11)
    ),
    "ratings.csv": "listener_id,song_id,rating,rated_at\n"
    + "".join(
        f"u{who},{song},{1 + who * song % 5},2024-03-{song:02}\n"
        for who in range(1, 7)
        for song in range(who, 20, 2)
    ),
    "events.csv": "playlist_id,kind,song_id\n"
    + "".join(f"{playlist},click,3\n" for playlist in range(1, 40, 3)),
    "study.toml": """
        models = ["item_knn", "popularity"]
        trials = 2
        cues = [2, 4]
        pool = { playlists_per_genre = 2 }
        pretest = { per_genre = 2, pass_mark = 0.5 }
        rating = { top = 2 }
        analysis = { grid = {}, folds = 2 }
    """,
}
FILES["pairs.toml"] = FILES["study.toml"].replace("trials = 2", "trials = 1\ncomparison.trials = 1")
FILLING = [
    "import songs synthetic-songs.csv --source synthetic",
    "import playlists synthetic-playlists.csv --source synthetic",
    "import playlists named.csv",
    "import ratings ratings.csv --source synthetic --scale 1-5",
    "import songs songs.csv",
    "import plays plays.csv --source synthetic",
    "correct-credit 'Salt & Rope' --artist 'Salt & Rope'",
    "forget --playlist 120 --yes",
    "--set nmf.factors=2 run --models blend,noisy_bayes,nmf,biases,listener_popularity --top 3",
    "tune --models playlist_knn --vary playlist_knn.neighbours=2,3",
    "block --song 5 --reason takedown",
    "block --artist 'Amber Kite' --playlist 2 --until 2999-01-01",
    "experiment create split --models noisy_bayes,nmf",
    "import events events.csv",
    "experiment analyse split",
    *(
        command
        for task in ("completion", "rating")
        for command in (
            f"study create {task} --task {task} --file study.toml",
            f"study simulate {task} --participants 3",
            f"study analyse {task} --figures figures",
        )
    ),
    "study create pairs --task rating --file pairs.toml",
    "study simulate pairs --participants 3",
]
# Commands that only read, whose output must keep its columns.
READING = [
    "status",
    "block",
    "genres",
    "recommend --playlist 2",
    "recommend --playlist 2 --explain",
    "recommend --listener u1",
    "import playlists named.csv --dry-run",
    "experiment list",
    "study list",
    "study export completion",
    "study export rating",
    "study export rating pages",
    "study export rating trials",
]


def main(folder):
    checkout = Path(segue.__file__).parents[1]
    docs = "".join(
        page.read_text() for page in [checkout / "README.md", *checkout.glob("docs/*.md")]
    )
    (folder / "examples.json").write_text(json.dumps(surface.examples(checkout), indent=1))
    (folder / "commands.txt").write_text(
        "".join(
            " ".join([name, *sorted(f for f in surface.flags(command) if f[:2] == "--")]) + "\n"
            for name, command in surface.commands().items()
        )
    )
    with TemporaryDirectory() as scratch, chdir(scratch), Cluster(find_programs()) as cluster:
        write_catalogue(Path(), playlists=120, songs=200)
        for name, content in FILES.items():
            Path(name).write_text(content)
        for url in ("sqlite:///filled.db", cluster.url):
            os.environ["SEGUE_DB"] = url
            _fill(open_database(url))
        with closing(sqlite3.connect("filled.db")) as connection:
            _save(folder / "sqlite.sql.gz", "\n".join(connection.iterdump()))
        dump = [cluster.programs / "pg_dump", "--rows-per-insert=1000", "--no-owner", cluster.url]
        statements = subprocess.check_output(dump, text=True)
        _save(folder / "postgres.sql.gz", re.sub(r"(?m)^\\.*", "", statements))
        reports = [f"report {row['name']}" for row in json.loads(_segue("report --json"))]
        interface = {
            "commands": {n: surface.command_inputs(c) for n, c in surface.commands().items()},
            "python": surface.documented_names(docs),
            "relations": surface.relations(open_database(cluster.url)),
            "columns": {
                command: _segue(f"{command} --csv").partition("\n")[0].split(",")
                for command in READING + reports
            },
        }
    lines = (
        f'"{part}": {{\n'
        + ",\n".join(f"  {json.dumps(key)}: {json.dumps(each)}" for key, each in entries.items())
        for part, entries in interface.items()
    )
    (folder / "interface.json").write_text("{\n" + "\n},\n".join(lines) + "\n}\n}\n")


def _fill(database):
    for command in FILLING:
        _segue(command)
    with database.write() as connection:
        connection.execute(
            text("""
                INSERT INTO slots (schedule, due_at, not_before, status, attempts, run_id)
                VALUES ('nightly', :due, :due, 'done', 1, 1)
            """),
            {"due": f"{datetime.now(UTC) - timedelta(hours=1):%F %T}"},
        )
        connection.execute(text("INSERT INTO genre_lookups VALUES (1, '2024-03-05 10:00:00')"))
        connection.execute(text("UPDATE runs SET process = '1 on example'"))


def _segue(command):
    return subprocess.check_output(f"{sys.executable} -m segue {command}", shell=True, text=True)


def _save(path, statements):
    path.write_bytes(gzip.compress(statements.encode(), mtime=0))


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
