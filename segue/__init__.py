"""Segue recommends songs for playlists and listeners, from a database and back into it.

    import segue

    db = segue.connect("sqlite:///segue.db")
    db.import_playlists(frame)
    db.run().leaderboard
    db.lists(playlist="p-17")

`help(segue.Database)` lists all that a database can do. `segue.models` has Segue's models and the
base classes for your own, and `segue.testing` checks a model of your own.
"""

from importlib import import_module

from segue import _name_clashes  # noqa: F401  It must come before any use of `jobs` or `warehouse`.

# isort: split
from segue.api.database import Database, connect, temporary
from segue.api.inspector import Inspector
from segue.api.recommender import Recommender
from segue.api.results import Evaluation, GenreSearch, Run, Status, StudyAnalysis, Tuning
from segue.api.table import Row, Table
from warehouse.errors import (
    AmbiguousError,
    BadInputError,
    BrokenModelError,
    ClusterFailedError,
    DatabaseFailedError,
    DiskFullError,
    LockHeldError,
    ModelsFailedError,
    NightNeededError,
    NotFoundError,
    RunRejectedError,
    SchemaMismatchError,
    SegueError,
)

__all__ = [
    "AmbiguousError",
    "BadInputError",
    "BrokenModelError",
    "ClusterFailedError",
    "Database",
    "DatabaseFailedError",
    "DiskFullError",
    "Evaluation",
    "GenreSearch",
    "Inspector",
    "LockHeldError",
    "ModelsFailedError",
    "NightNeededError",
    "NotFoundError",
    "Recommender",
    "Row",
    "Run",
    "RunRejectedError",
    "SchemaMismatchError",
    "SegueError",
    "Status",
    "StudyAnalysis",
    "Table",
    "Tuning",
    "connect",
    "temporary",
]


def __getattr__(name: str) -> object:
    """Load `segue.models` and `segue.testing` on first use, because they import NumPy and Numba."""
    if name not in ("models", "testing"):
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return import_module(f"{__name__}.{name}")
