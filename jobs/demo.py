"""Fill a demo database with a synthetic catalogue and a simulated study."""

from jobs.evaluation.synthetic import SOURCE, write_catalogue
from jobs.settings import Settings
from jobs.studies.analysis.analyse import analyse
from jobs.studies.attendance import list_studies
from jobs.studies.making.create import create_study
from jobs.studies.simulate import simulate
from jobs.studies.study_file import read_design
from warehouse.db.database import SqlDatabase
from warehouse.db.query import Rows
from warehouse.files.scratch import scratch_folder
from warehouse.importers import ImportOptions, import_files
from warehouse.importers.stream import RowKind

_STUDY, _PARTICIPANTS = "demo", 30
_KINDS: list[RowKind] = ["songs", "playlists", "plays"]


def import_synthetic(
    database: SqlDatabase, playlists: int = 5000, songs: int = 3000, listeners: int = 0
) -> None:
    with scratch_folder() as folder:
        files = write_catalogue(folder, playlists, songs, listeners=listeners)
        for kind, file in zip(_KINDS, files, strict=False):
            import_files(database, kind, [file], ImportOptions(source=SOURCE))


def simulate_study(database: SqlDatabase, settings: Settings) -> Rows:
    """Simulate the demo study unless it already exists, and return each model's mean rating."""
    if not any(row[0] == _STUDY for row in list_studies(database).values):
        models = ["noisy_bayes", "item_knn", "nmf", "popularity"]
        create_study(database, settings, _STUDY, read_design(None, task="rating", models=models))
        simulate(database, _STUDY, _PARTICIPANTS, prefer="noisy_bayes")
    results = analyse(database, _STUDY)
    wanted = ["statistic", "simulated", "cues", "rank", "model", "value", "sem", "n"]
    means = [
        row[4:]
        for row in results.only(wanted).values
        if [*row[:4]] == ["mean_rating", True, None, None]
    ]
    return Rows(["model", "mean_rating", "sem", "ratings"], means)
