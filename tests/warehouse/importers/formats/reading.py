"""A file's streams, with no database."""

import json
from pathlib import Path

from warehouse.importers import ImportOptions
from warehouse.importers.formats import read_files

SAMPLES = Path(__file__).parent / "samples"


def sample(name):
    return (SAMPLES / name).read_text(encoding="utf-8")


def save(name, content):
    if isinstance(content, list | dict):
        content = json.dumps(content)
    path = Path(name)
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def read(name, content, kind="playlists", **options):
    """The rows of that kind, each as its cells that are not empty."""
    return [
        {name: cell for name, cell in zip(["fault", *s.columns], row[1:], strict=True) if cell}
        for s in read_files(kind, [save(name, content)], ImportOptions(**options))
        if s.kind == kind
        for row in s.rows
    ]


def notes(path, **options):
    streams = read_files("playlists", [Path(path)], ImportOptions(**options))
    return [note for stream in streams for note in stream.notes]


def pick(rows, *columns):
    return [tuple(row.get(column) for column in columns) for row in rows]
