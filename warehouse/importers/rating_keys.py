"""Read and check a ratings file as an import would, without storing it."""

from pathlib import Path

from warehouse.db.workspace import open_workspace
from warehouse.files.outputs import ProtectedFiles
from warehouse.importers.formats import read_files
from warehouse.importers.mentions import find_mentions
from warehouse.importers.options import ImportOptions
from warehouse.importers.staging import stage
from warehouse.importers.summary import Summary


def read_rating_keys(path: Path, options: ImportOptions) -> list[tuple[str, str, float]]:
    """Return (listener key, song key, rating) tuples in the file's order.

    If a listener rated a song twice, the later rating wins. For a row without a `song_id`, the song
    key is the key or an alias of a shared song.
    """
    summary = Summary()
    with open_workspace() as workspace:
        stage(workspace, read_files("ratings", [path], options), options, summary, ProtectedFiles())
        find_mentions(workspace, summary)
        return workspace.run("import/staging/rating_keys").fetchall()
