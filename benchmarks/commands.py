"""The everyday commands, in units of a plain script: python -m benchmarks.commands [PLAYLISTS].

Each round starts from empty databases, and runs the script and then every command as a process of
its own. A figure is the median of the rounds.
"""

import shutil
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import Annotated

import typer

from benchmarks.databases import Postgres, empty_databases
from benchmarks.timing import print_table, run_module
from warehouse.db.database import SqlDatabase

USUAL_PLAYLISTS = 100_000
_SCRIPT = "The script"
_WARM_UP_PLAYLISTS = 2000
# The first 100 playlists come again under new keys, each without its first song.
_NEW_PLAYLISTS = [
    "INSERT INTO playlists (source, key) SELECT 'new', key FROM playlists ORDER BY id LIMIT 100",
    """
    INSERT INTO playlist_songs (playlist_id, position, song_id)
    SELECT copy.id, position, song_id FROM playlists copy
    JOIN playlists original ON original.key = copy.key AND original.source <> 'new'
    JOIN playlist_songs ON playlist_id = original.id
    WHERE copy.source = 'new' AND position > 1
    """,
]
_Cost = dict[str, float]


def main(
    data: Annotated[Path | None, typer.Argument(help="Else a synthetic catalogue.")] = None,
    postgres: Postgres = None,
    rounds: int = 3,
) -> None:
    costs: dict[str, dict[str, list[_Cost]]] = defaultdict(lambda: defaultdict(list))
    with TemporaryDirectory() as folder:
        synthetic = Path(folder, "synthetic-playlists.csv")
        run_module("benchmarks.data", folder, _WARM_UP_PLAYLISTS)
        list(_round(synthetic, None))  # This compiles the kernels.
        if data is None:
            run_module("benchmarks.data", folder, USUAL_PLAYLISTS)
        for _ in range(rounds):
            for title, kind, cost in _round(data or synthetic, postgres):
                costs[title][kind].append(cost)
    print(f"\n{(data or synthetic).name}, {rounds} rounds")
    columns = ["Command", "Seconds", "GB", "Units"]
    print_table(columns + ["PostgreSQL, s", "Times SQLite"] * bool(postgres), _rows(costs))


def _round(data: Path, postgres: str | None) -> Iterator[tuple[str, str, _Cost]]:
    with TemporaryDirectory() as name, empty_databases(Path(name), postgres) as urls:
        for kind, url in urls.items():
            for title, arguments in _commands(url, data, Path(name)):
                yield title, kind, run_module(*arguments)


def _commands(url: str, data: Path, folder: Path) -> Iterator[tuple[str, list[object]]]:
    """Yield each command's title and arguments. It must have run before the next is asked for."""
    segue, database = ["segue", "--db", url], SqlDatabase(url)
    yield "`import playlists`", [*segue, "import", "playlists", data]
    if database.file:
        yield _SCRIPT, ["benchmarks.script", shutil.copy(database.file, folder / "script.db")]
    for command in ("run --models item_knn --no-evaluate", "run"):
        yield f"`{command}`", [*segue, *command.split()]
    with database.read() as connection:
        key = connection.exec_driver_sql("SELECT min(key) FROM playlists").scalar()
    for title in ("`recommend --playlist KEY`, the first after a night", "`recommend` again"):
        yield title, [*segue, "recommend", "--playlist", key]
    with database.write() as connection:
        for statement in _NEW_PLAYLISTS:
            connection.exec_driver_sql(statement)
    for title in ("`refresh` after 100 new playlists", "`refresh` without changes"):
        yield title, [*segue, "refresh"]
    yield "`export all.parquet`", [*segue, "export", folder / "all.parquet"]
    for report in ("top_songs", "top_artists", "genre_mix"):
        yield f"`report {report}`", [*segue, "report", report]
    (folder / "two.csv").write_text("playlist_id,song_id\ntwo,1\ntwo,2\n")
    yield "`import playlists` of two rows", [*segue, "import", "playlists", folder / "two.csv"]


def _rows(costs: dict[str, dict[str, list[_Cost]]]) -> Iterator[list[str]]:
    def figure(title: str, kind: str = "SQLite", name: str = "seconds") -> float:
        return median(cost[name] for cost in costs[title][kind])

    for title in sorted(costs, key=lambda title: title != _SCRIPT):
        ours = figure(title)
        figures = [ours, figure(title, name="gigabytes"), ours / figure(_SCRIPT)]
        if "PostgreSQL" in costs[title]:
            figures += [figure(title, "PostgreSQL"), figure(title, "PostgreSQL") / ours]
        yield [title, *(f"{each:.2f}" for each in figures)]


if __name__ == "__main__":
    typer.run(main)
