"""A file's streams, with no database."""

import io
import json
import zipfile
from pathlib import Path

from warehouse.importers import ImportOptions
from warehouse.importers.files import read_files

SAMPLES = Path(__file__).parent / "samples"
CASES = Path(__file__).parent / "cases"  # Made-up files with the quirks of real ones.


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


def case(name, kind="playlists", **options):
    return read(name, (CASES / name).read_bytes(), kind, **options)


def streams(path, kind="playlists", **options):
    """The streams, after their rows have been read."""
    found = []
    for stream in read_files(kind, [Path(path)], ImportOptions(**options)):
        list(stream.rows)
        found.append(stream)
    return found


def notes(path, kind="playlists", **options):
    return [note for stream in streams(path, kind, **options) for note in stream.notes]


def pick(rows, *columns):
    return [tuple(row.get(column) for column in columns) for row in rows]


def zipped(files, method=zipfile.ZIP_DEFLATED):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", method) as archive:
        for name, text in files.items():
            archive.writestr(name, json.dumps(text) if isinstance(text, list | dict) else text)
    return content.getvalue()
