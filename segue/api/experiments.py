"""A/B tests."""

from collections.abc import Sequence

from segue.api.base import ApiBase, given
from segue.api.table import Table


class Experiments:
    """A/B tests, which serve models side by side. Reach them as `db.experiments`."""

    def __init__(self, db: ApiBase) -> None:
        self._db = db

    def create(
        self,
        name: str,
        models: str | Sequence[str],
        *,
        weights: str | Sequence[float] | None = None,
        unit: str | None = None,
        share: str | float | None = None,
        metric: str | None = None,
        salt: str | None = None,
    ) -> Table:
        """Split playlists or listeners among models, and return the arms. It applies at once.

        Args:
            name: The experiment's name.
            models: One published model or variant for each arm, with the control first.
            weights: The relative sizes of the arms, as in `[95, 5]`. The default is equal sizes.
            unit: "playlist" or "listener". The default is what the models recommend for.
            share: The fraction of all units that take part. The default is all.
            metric: What decides: "clicks" (the default), "clicked", "saves", "purchases",
                "revenue", "seconds", "click_rate", or one shelf's, as in "click_rate:discover".
            salt: The text that the assignment is hashed with. The default is the name.
        """
        from jobs.experiments.experiments import ExperimentDesign, create_experiment
        from jobs.validation import validated
        from warehouse.experiments import list_arms

        storage, unit = self._db._storage, unit and unit.removesuffix("s")
        options = given(weights=weights, unit=unit, share=share, metric=metric, salt=salt)
        registry, values = self._db._settings.registry, {"name": name, "models": models, **options}
        create_experiment(
            storage, validated(ExperimentDesign, values, models=registry.own_names), registry
        )
        return Table(*list_arms(storage, name))

    def analyse(self, name: str, *, effect: str | float | None = None) -> Table:
        """Return each arm's lift over the control, and store it in `experiment_results`.

        Args:
            name: The experiment's name.
            effect: The relative lift that the column `units_needed` is for. The default is 0.05.
        """
        from jobs.experiments.cautions import cautions
        from jobs.experiments.experiments import Power, analyse_experiment
        from jobs.validation import validated
        from warehouse.db.query import read_view

        storage = self._db._storage
        sought = validated(Power, given(effect=effect)).effect
        what_counted = analyse_experiment(storage, name, sought)
        note = f"units_needed is for a lift of {100 * sought:g}%, with 80% power."
        stored = Table(*read_view(storage, "experiment_results", experiment=name))
        # The count is stored as a float, because it can pass the largest integer of a database.
        rows = (r | {"units_needed": r.units_needed and int(r.units_needed)} for r in stored)
        results = Table(stored.columns, ([*row.values()] for row in rows))
        results.notes = [*cautions(results), *what_counted, note]
        return results

    def stop(self, name: str) -> None:
        """Serve the default model to its units again, and analyse its whole period."""
        from jobs.experiments.experiments import update_analysis
        from warehouse.experiments import stop_experiment

        stop_experiment(self._db._storage, name)
        update_analysis(self._db._storage, name)

    def list(self) -> Table:
        """Return the experiments, with each arm's model and size."""
        from warehouse.experiments import list_arms

        return Table(*list_arms(self._db._storage))
