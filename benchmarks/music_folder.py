"""Time scans of a music folder: python -m benchmarks.music_folder.

The first scan is compared with its two parts done apart: reading the tags with tinytag alone, and
importing the same rows from CSV. All times are of calls in one process, with the files in the
system's cache. The files are tiny, so a real disk adds its seeks to every reading of tags.
"""

import csv
import os
import uuid
from collections import defaultdict
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from time import perf_counter

import typer
from tinytag import TinyTag

import segue
from benchmarks.databases import Postgres, empty_databases
from benchmarks.timing import print_table
from tests.audio import SUFFIXES, audio_file

_TAGS, _CSV, _FIRST = "Tags alone", "The same rows from CSV", "First scan"


def main(files: int = 20_000, repeats: int = 3, postgres: Postgres = None) -> None:
    times: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    with TemporaryDirectory() as scratch:
        music, table = Path(scratch, "music"), Path(scratch, "songs.csv")
        paths = _make_folder(music, table, files)
        for _ in range(repeats + 1):
            with (
                empty_databases(Path(scratch), postgres) as for_tables,
                empty_databases(Path(scratch), postgres) as for_scans,
            ):
                for kind in for_scans:
                    works = _works(for_tables[kind], for_scans[kind], music, table, paths)
                    for name, work in works.items():
                        start = perf_counter()
                        work()
                        times[kind][name].append(perf_counter() - start)
    for kind, runs in times.items():
        seconds = {name: median(each[1:]) for name, each in runs.items()}  # The first warms up.
        print_table(
            [f"{files:,} files, {kind}", "Seconds", "Share of the first scan"],
            ([name, f"{s:.2f}", f"{s / seconds[_FIRST]:.0%}"] for name, s in seconds.items()),
        )
        ratio = seconds[_FIRST] / (seconds[_TAGS] + seconds[_CSV])
        print(f"\nThe first scan takes {ratio:.2f} times as long as its parts.")


def _works(
    for_table: str, for_scan: str, music: Path, table: Path, paths: list[Path]
) -> dict[str, Callable[[], object]]:
    plain, scanned = segue.connect(for_table), segue.connect(for_scan)
    plain.upgrade()
    scanned.upgrade()
    scan = partial(scanned.import_songs, music, sync=True)

    def scan_after_changes() -> None:
        for path in paths[:100]:
            os.utime(path)
        scan()

    return {
        _TAGS: lambda: [TinyTag.get(path) for path in paths],
        _CSV: partial(plain.import_songs, table),
        _FIRST: scan,
        "Second scan": scan,
        "Scan after 100 files changed": scan_after_changes,
    }


def _make_folder(music: Path, table: Path, count: int) -> list[Path]:
    """Write albums of ten songs with a cover, in all formats, and the same songs as a table."""
    paths = []
    with table.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        header = ["artist", "title", "album", "released", "genre", "mbid", "isrc"]
        writer.writerow([*header, "duration", "location"])
        for number in range(count):
            album = number // 10
            tags = {
                "artist": f"Artist {album // 3}",
                "title": f"Song {number}",
                "album": f"Album {album}",
                "date": f"{1970 + album % 50}-03-05",
                "genre": f"Genre {album % 40}",
                "mbid": str(uuid.UUID(int=number)),
                "isrc": f"GBAAA{number:07}",
            }
            folder = music / tags["artist"] / tags["album"]
            paths.append(audio_file(folder / f"{number}{SUFFIXES[album % len(SUFFIXES)]}", **tags))
            (folder / "cover.jpg").touch()
            writer.writerow([*tags.values(), 2, paths[-1]])
    return paths


if __name__ == "__main__":
    typer.run(main)
