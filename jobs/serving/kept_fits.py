"""Keep a fitted model in memory, in step with the database's blocks and erasures."""

from collections.abc import Callable
from threading import Lock

from jobs.config import Config
from jobs.serving.fit import Fit
from jobs.serving.stored_fits import fit_anew, recall
from warehouse.blocking import read_blocks
from warehouse.db.database import Database
from warehouse.results.changes import Version, read_version


class KeptFit:
    """Holds one `Fit`, and replaces it when it is out of date. Threads may share it."""

    def __init__(self, database: Database, config: Config, unit: str, model: str) -> None:
        self._database, self._config, self.unit, self.model = database, config, unit, model
        self._lock = Lock()
        self._kept: tuple[Fit, Version] | None = None

    @property
    def is_fitted(self) -> bool:
        return self._kept is not None

    def at(self, version: Version, suffices: Callable[[Fit], bool]) -> Fit:
        """Return a fit that follows the blocks and erasures of this version, or of a later one.

        If the one in memory or the night's does not suffice, the model is fitted anew.
        """
        if (kept := self._kept) and kept[1] == version and suffices(kept[0]):
            return kept[0]
        return self.update(suffices)

    def update(self, suffices: Callable[[Fit], bool] = lambda fit: True) -> Fit:
        """Read the blocks again, and replace a model that does not suffice or holds erased data."""
        with self._lock:
            # This is read before the catalogue, so a change during the fit is noticed next time.
            with self._database.read() as connection:
                version, blocks = read_version(connection), read_blocks(connection)
            about = self._database, self._config, self.unit, self.model
            is_kept = self._kept and self._kept[1].last_erasure == version.last_erasure
            fit = self._kept[0] if self._kept and is_kept else recall(*about)
            if fit is None or not suffices(fit):
                fit = fit_anew(*about)
            fit = fit.under(self._config.rules.model_dump(), blocks, self.unit)
            self._kept = fit, version
            return fit
