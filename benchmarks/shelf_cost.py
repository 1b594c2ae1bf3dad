"""What the default shelves add to a default night of listeners: python -m benchmarks.shelf_cost.

Each synthetic listener has played the songs of three synthetic playlists, on days within 150. One
song in fifty is a new release. The playlists are then deleted, so the night is for listeners alone.
"""

from pathlib import Path
from tempfile import TemporaryDirectory

import typer

from benchmarks.timing import print_table, run_module
from jobs.evaluation.synthetic import write_catalogue
from jobs.settings.shelves import DEFAULT_SHELVES, DISCOVER
from warehouse.db.database import SqlDatabase

_WARM_UP = 2000
_AS_LISTENERS = """
    INSERT INTO listeners (id, key) SELECT id, key FROM playlists;
    INSERT INTO plays (listener_id, song_id, played_at, plays)
    SELECT l.id, song_id, datetime('2025-01-01', (position * 37 + l.id * step) % 150 || ' days',
                                   step * 60 + position * 4 || ' minutes'), 1 + song_id % 3
    FROM listeners l CROSS JOIN (SELECT 1 AS step UNION SELECT 7 UNION SELECT 13)
    CROSS JOIN playlist_songs ON playlist_id = 1 + l.id * step % (SELECT max(id) FROM listeners);
    UPDATE songs SET released = '2025-05-01' WHERE id % 50 = 0;
    DELETE FROM playlists
"""


def main(listeners: int = 100_000) -> None:
    _nights(_WARM_UP)  # This compiles the kernels.
    off, on = _nights(listeners)
    rows = [
        [name, f"{without:.2f}", f"{with_:.2f}", f"{with_ / without:.2f}"]
        for name, without, with_ in zip(["Seconds", "GB"], off, on, strict=True)
    ]
    print_table([f"{listeners:,} synthetic listeners", "Shelves off", "On", "Ratio"], rows)


def _nights(listeners: int) -> list[list[float]]:
    with TemporaryDirectory() as folder:
        segue = ["segue", "--db", url := f"sqlite:///{folder}/benchmark.db"]
        files = write_catalogue(Path(folder), listeners, listeners // 2)
        for kind, file in zip(("songs", "playlists"), files, strict=True):
            run_module(*segue, "import", kind, file)
        with SqlDatabase(url).write() as connection:
            for statement in _AS_LISTENERS.split(";"):
                connection.exec_driver_sql(statement)
        off = [
            f"--set=shelves.{name}.enabled=false" for name in DEFAULT_SHELVES if name != DISCOVER
        ]
        return [[*run_module(*segue, *options, "run").values()] for options in (off, [])]


if __name__ == "__main__":
    typer.run(main)
