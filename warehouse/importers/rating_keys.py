"""A file of ratings, read and checked as for an import, but not stored."""

from pathlib import Path

from warehouse.db.workspace import open_workspace
from warehouse.files.outputs import ProtectedFiles
from warehouse.importers.formats import read_files
from warehouse.importers.mentions import find_mentions
from warehouse.importers.options import ImportOptions
from warehouse.importers.staging import stage
from warehouse.importers.summary import Summary


def read_rating_keys(path: Path, options: ImportOptions) -> list[tuple[str, str, float]]:
    """(listener key, song key, rating) in the file's order. Of two for one pair, the later stands.

    A row without a `song_id` gives a shared song's identifier: its key, or one of its aliases.
    """
    summary = Summary()
    with open_workspace() as workspace:
        stage(workspace, read_files("ratings", [path], options), options, summary, ProtectedFiles())
        find_mentions(workspace, summary)
        return workspace.run("import/rating_keys").fetchall()
