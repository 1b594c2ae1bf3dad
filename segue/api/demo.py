"""The steps of the demo that no ordinary call covers."""

from segue.api.database import Database
from segue.api.table import Table

DEMO_URL = "sqlite:///segue-demo.db"
DEMO_PAGE = "segue-demo.html"
_LISTENERS = 60


def import_synthetic(database: Database) -> str:
    """Import a synthetic catalogue, and return the name of its source."""
    from jobs import demo
    from jobs.evaluation.synthetic import SOURCE

    demo.import_synthetic(database._unchecked, listeners=_LISTENERS)
    return SOURCE


def simulate_study(database: Database) -> Table:
    """Run a rating study with simulated participants, and return each model's mean rating."""
    from jobs import demo

    return Table(*demo.simulate_study(database._storage, database._settings))
