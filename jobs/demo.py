"""Fill a database of its own with a synthetic catalogue, to show what Segue does."""

from pathlib import Path
from tempfile import TemporaryDirectory

from jobs.synthetic import SOURCE, write_catalogue
from warehouse.database import Database
from warehouse.importers import ImportOptions, import_files

DEMO_URL = "sqlite:///segue-demo.db"


def import_synthetic(database: Database, playlists: int = 5000, songs: int = 3000) -> None:
    with TemporaryDirectory() as folder:
        songs_file, playlists_file = write_catalogue(Path(folder), playlists, songs)
        import_files(database, "songs", [songs_file], ImportOptions(source=SOURCE))
        import_files(database, "playlists", [playlists_file], ImportOptions(source=SOURCE))
