"""User studies."""

import logging
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Literal, TypeAlias, get_args

from jobs.compute import Progress, no_progress
from segue.api.base import ApiBase, File, as_path
from segue.api.importing import DRY_RUN
from segue.api.results import StudyAnalysis
from segue.api.table import Table
from warehouse.errors import BadInputError
from warehouse.wording import option

if TYPE_CHECKING:
    from warehouse.db.database import SqlDatabase
    from warehouse.studies.store import Study

log = logging.getLogger(__name__)

Task: TypeAlias = Literal["completion", "rating"]
Part: TypeAlias = Literal["responses", "pages", "trials", "preferences"]
MAX_SIMULATED = 10_000


class Studies:
    """User studies, which ask people which model is better. Reach them as `db.studies`."""

    def __init__(self, db: ApiBase) -> None:
        self._db = db

    @staticmethod
    def template(task: Task | None) -> str:
        """Return a study file for the task, "completion" or "rating", with every default."""
        from jobs.studies.study_file import as_toml, read_design

        return as_toml(read_design(None, task=task))

    def create(
        self,
        name: str,
        *,
        task: Task | None = None,
        file: File | None = None,
        models: str | Sequence[str] | None = None,
        seed: int | None = None,
        dry_run: bool = False,
        progress: Progress = no_progress,
    ) -> Table:
        """Draw and freeze a study's trials, and return how each model does on them.

        Args:
            name: The study's name.
            task: What participants do: "completion" or "rating".
            file: A study file, as `template` gives. The other arguments override it.
            models: The names of the models to compare.
            seed: The seed of every random draw.
            dry_run: Check the design, but store nothing.
            progress: Called with what is being done, and the fraction of it that is done.
        """
        from jobs.studies.making.create import create_study
        from jobs.studies.making.scoring import ModelCheck
        from jobs.studies.study_file import read_design

        design = read_design(
            as_path(file),
            self._db._settings.registry.own_names,
            task=task,
            models=models,
            seed=seed,
        )
        settings = self._db._settings
        health = create_study(self._storage, settings, name, design, progress, dry_run=dry_run)
        return Table(ModelCheck._fields, health, [DRY_RUN] * dry_run)

    def show(self, name: str) -> str:
        """Return the frozen study file under its SHA-256, to preregister."""
        from jobs.studies.study_file import preregistration

        return preregistration(self._find(name))

    def serve(
        self, name: str, *, host: str = "127.0.0.1", port: int = 8000, https: bool = False
    ) -> None:
        """Serve the participants' pages until interrupted. Set `https` behind a proxy with it."""
        from jobs.studies.site.serve import serve

        serve(self._storage, name, host, port, https=https)

    def simulate(
        self,
        name: str,
        participants: int = 50,
        *,
        prefer: str | None = None,
        effect: float = 0.5,
        seed: int = 0,
    ) -> None:
        """Pilot a study with simulated participants. They are never pooled with real ones.

        Args:
            name: The study's name.
            participants: How many to add.
            prefer: Make them prefer this model or variant.
            effect: The size of that preference, in points of the rating scale.
            seed: The seed of their answers.
        """
        from jobs.studies.simulate import simulate

        if not 1 <= participants <= MAX_SIMULATED:
            raise BadInputError(f"{option('participants')} must be from 1 to {MAX_SIMULATED:,}.")
        simulate(self._storage, name, participants, seed=seed, prefer=prefer, effect=effect)

    def analyse(
        self, name: str, *, figures: File | None = None, figure_format: str = "png"
    ) -> StudyAnalysis:
        """Store a study's statistics, and draw its figures in `figures`, or in NAME-figures.

        `figure_format` is "png", "svg" or "pdf".
        """
        from jobs.report.charts import checked_format
        from jobs.report.study_figures import save_figures
        from jobs.studies.analysis.analyse import analyse, digest

        suffix = checked_format(figure_format)
        results = analyse(self._storage, name)
        drawn = save_figures(
            self._storage, self._find(name), results.values, as_path(figures), suffix
        )
        return StudyAnalysis(Table(*results), Table(*digest(results)), [*drawn])

    def export(self, name: str, part: Part = "responses") -> Table:
        """Return the "responses", "pages", "trials" or "preferences", under pseudonyms."""
        from jobs.studies.exports import export

        if part not in get_args(Part):
            raise BadInputError(f"The parts of a study are {', '.join(get_args(Part))}.")
        return Table(*export(self._storage, self._find(name), part))

    def bonuses(self, name: str, *, across_trials: bool = False) -> Table:
        """Return each participant's bonus. With `across_trials`, leftover ticks carry over."""
        from jobs.studies.exports import bonuses

        return Table(*bonuses(self._storage, self._find(name), across_trials=across_trials))

    def prolific_bonuses(self, name: str, *, across_trials: bool = False) -> str:
        """Return the bonuses as the `id,amount` lines that Prolific's bulk form takes."""
        from jobs.studies.exports import bonuses, prolific_lines

        payments = bonuses(self._storage, self._find(name), across_trials=across_trials)
        return "".join(f"{line}\n" for line in prolific_lines(payments))

    def forget(self, name: str, participant: str | None = None, *, simulated: bool = False) -> int:
        """Erase one participant, or all simulated ones, and the analysis. Return how many went."""
        from jobs.report.study_figures import existing_figures
        from warehouse.studies.participants import forget

        if simulated == (participant is not None):
            raise BadInputError(f"Name one participant, or give {option('simulated', True)}.")
        count = forget(self._storage, study := self._find(name), participant)
        _warn_of_stale(existing_figures(self._storage, study))
        return count

    def unlock(self, name: str, participant: str) -> None:
        """Let a participant who lost their cookie go on in another browser."""
        from warehouse.studies.participants import unlock

        unlock(self._storage, self._find(name), participant)

    def delete(self, name: str, *, force: bool = False) -> None:
        """Delete a study with all of its data. One with real participants needs `force`."""
        from jobs.report.study_figures import existing_figures
        from warehouse.studies.store import delete_study

        figures = existing_figures(self._storage, study := self._find(name))
        delete_study(self._storage, study, force=force)
        _warn_of_stale(figures)

    def list(self) -> Table:
        """Return the studies, and how many people have taken part in each."""
        from jobs.studies.attendance import list_studies

        return Table(*list_studies(self._storage))

    @property
    def _storage(self) -> "SqlDatabase":
        return self._db._storage

    def _find(self, name: str) -> "Study":
        from warehouse.studies.store import find_study

        return find_study(self._storage, name)


def _warn_of_stale(figures: Sequence[Path]) -> None:
    for path in figures:
        log.warning("%s was drawn before this and is stale. Delete or redraw it.", path)
