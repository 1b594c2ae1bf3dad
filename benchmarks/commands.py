"""The everyday commands, in units of a plain script: python -m benchmarks.commands [PLAYLISTS].

Each round starts from empty databases, and runs the script and then every command as a process of
its own. A figure is the median of the rounds.
"""

import os
import shutil
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import Annotated, NamedTuple, Self
from unittest.mock import patch

import typer

from benchmarks.databases import Postgres, empty_databases
from benchmarks.timing import print_table, run_module
from warehouse.db.database import SqlDatabase

USUAL_PLAYLISTS = 100_000
_SCRIPT = "The script"
_WARM_UP_PLAYLISTS, _FEW_PLAYLISTS = 2000, 500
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
_FOUR_ROWS = """playlist_name,artist,title
Morning,Amber Kite,Slow Ferry
Morning,The Paper Lanterns,Harbour Lights
Evening,The Paper Lanterns,Harbour Lights
Evening,Velvet Compass,Northern Line
"""
# Each is a condition on `run_timings`. The first run has `item_knn` alone.
_STAGES = {
    "`item_knn` alone: fit and rank": "run_id = 1 AND stage IN ('fit', 'rank')",
    "`noisy_bayes`: every stage": "run_id = 2 AND model = 'noisy_bayes'",
    "`blend`: every stage": "run_id = 2 AND model = 'blend'",
}
_PEER = "similaripy: fit and rank, in memory"
_Cost = dict[str, float]


class _Files(NamedTuple):
    playlists: Path
    few_playlists: Path
    plays: Path

    @classmethod
    def synthetic(cls, folder: Path, size: int) -> Self:
        for name, count in (("few", _FEW_PLAYLISTS), ("many", size)):
            (folder / name).mkdir(exist_ok=True)
            run_module("benchmarks.data", folder / name, count, "plays")
        playlists = (folder / name / "synthetic-playlists.csv" for name in ("many", "few"))
        return cls(*playlists, folder / "many" / "synthetic-plays.csv")


def main(
    data: Annotated[Path | None, typer.Argument(help="Else a synthetic catalogue.")] = None,
    small: Annotated[Path | None, typer.Option(help="A few hundred playlists, likewise.")] = None,
    plays: Annotated[Path | None, typer.Option(help="Listening histories, likewise.")] = None,
    postgres: Postgres = None,
    rounds: int = 3,
) -> None:
    costs: dict[str, dict[str, list[_Cost]]] = defaultdict(lambda: defaultdict(list))
    with TemporaryDirectory() as folder:
        files = _Files.synthetic(Path(folder), _WARM_UP_PLAYLISTS)
        list(_round(files, None))  # This compiles the kernels.
        if not (data and plays):
            files = _Files.synthetic(Path(folder), USUAL_PLAYLISTS)
        files = _Files(data or files.playlists, small or files.few_playlists, plays or files.plays)
        for _ in range(rounds):
            for title, kind, cost in _round(files, postgres):
                costs[title][kind].append(cost)
    print(f"\n{', '.join(file.name for file in files)}; {rounds} rounds")
    stages = {title: costs.pop(title)["SQLite"] for title in [*_STAGES, _PEER]}
    columns = ["Command", "Seconds", "GB", "Units"]
    print_table(columns + ["PostgreSQL, s", "Times SQLite"] * bool(postgres), _rows(costs))
    seconds = {title: median(cost["seconds"] for cost in each) for title, each in stages.items()}
    print_table(["Within a night", "Seconds"], [(k, f"{v:.2f}") for k, v in seconds.items()])


def _round(files: _Files, postgres: str | None) -> Iterator[tuple[str, str, _Cost]]:
    with TemporaryDirectory() as name, empty_databases(Path(name), postgres) as urls:
        folder = Path(name)
        for kind, url in urls.items():
            for title, arguments in _commands(url, files.playlists, folder):
                yield title, kind, run_module(*arguments)
        with SqlDatabase(urls["SQLite"]).read() as connection:
            for title, condition in _STAGES.items():
                query = f"SELECT sum(seconds) FROM run_timings WHERE {condition}"
                yield title, "SQLite", {"seconds": connection.exec_driver_sql(query).scalar()}
        run_module("benchmarks.works", "catalog", folder, urls["SQLite"])
        yield _PEER, "SQLite", run_module("benchmarks.works", "similaripy_knn", folder)
        for title, cost in _on_other_data(files, folder):
            yield title, "SQLite", cost


def _on_other_data(files: _Files, folder: Path) -> Iterator[tuple[str, _Cost]]:
    few, plays, four = (["segue", "--db", f"sqlite:///{folder}/{n}.db"] for n in range(3))
    run_module(*few, "import", "playlists", files.few_playlists)
    yield f"`run` on {files.few_playlists.name}", run_module(*few, "run")
    yield (
        f"`import plays` of {files.plays.name}",
        run_module(*plays, "import", "plays", files.plays),
    )
    (folder / "four.csv").write_text(_FOUR_ROWS)
    run_module(*four, "import", "playlists", folder / "four.csv")
    with patch.dict(os.environ, NUMBA_CACHE_DIR=str(folder / "kernels")):
        for title in ("`run` on four rows, with nothing compiled", "`run` on four rows again"):
            yield title, run_module(*four, "run")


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
