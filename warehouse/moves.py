"""Where released modules live now. Their old paths still import, as other names for the new ones.

When you move a module that a release had, add a line here and leave no file behind.
"""

import sys
from collections.abc import Sequence
from importlib import import_module
from importlib.machinery import ModuleSpec
from importlib.util import find_spec
from types import CodeType, ModuleType

MOVES = {
    "jobs.attempt": "jobs.scheduling.attempt",
    "jobs.audiences": "jobs.planning.audiences",
    "jobs.charts": "jobs.report.charts",
    "jobs.cli": "segue.cli",
    "jobs.cli.__main__": "segue.__main__",
    "jobs.clock": "jobs.config.times",
    "jobs.cluster": "jobs.compute.cluster",
    "jobs.digests": "jobs.report.digests",
    "jobs.evaluation.accuracy": "jobs.evaluation.metrics.accuracy",
    "jobs.evaluation.coverage": "jobs.evaluation.metrics.coverage",
    "jobs.evaluation.discovery": "jobs.evaluation.metrics.discovery",
    "jobs.evaluation.draws": "jobs.evaluation.splitting.draws",
    "jobs.evaluation.errors": "jobs.evaluation.metrics.rating_errors",
    "jobs.evaluation.libraries": "jobs.evaluation.paper.choice_sets",
    "jobs.evaluation.lift": "jobs.ab_tests.lift",
    "jobs.evaluation.measurement": "jobs.evaluation.metrics.estimates",
    "jobs.evaluation.measures": "jobs.evaluation.metrics.registry",
    "jobs.evaluation.protocols": "jobs.evaluation.splitting.protocols",
    "jobs.evaluation.rating_splits": "jobs.evaluation.splitting.ratings",
    "jobs.evaluation.selection": "jobs.evaluation.paper.selection",
    "jobs.evaluation.splits": "jobs.evaluation.splitting.playlists",
    "jobs.fitted": "jobs.serving.stored_fits",
    "jobs.gate": "jobs.night.gate",
    "jobs.models.factors": "jobs.models.parts.factors",
    "jobs.models.groups": "jobs.models.kernels.groups",
    "jobs.models.heaps": "jobs.models.kernels.heaps",
    "jobs.models.neighbourhood": "jobs.models.kernels.neighbourhood",
    "jobs.models.parallel": "jobs.compute.threads",
    "jobs.models.prefetch": "jobs.models.kernels.prefetch",
    "jobs.models.product_kernels": "jobs.models.kernels.products",
    "jobs.models.products": "jobs.models.parts.products",
    "jobs.models.reach": "jobs.models.parts.reach",
    "jobs.models.reuse": "jobs.models.parts.reuse",
    "jobs.models.similar_songs": "jobs.models.parts.similar_songs",
    "jobs.models.words": "jobs.models.parts.words",
    "jobs.plan": "jobs.planning.plan",
    "jobs.progress": "jobs.compute.progress",
    "jobs.reasons": "jobs.serving.reasons",
    "jobs.settings": "jobs.config.settings",
    "jobs.stages": "jobs.night.stages",
    "jobs.studies.analyse": "jobs.studies.analysis.analyse",
    "jobs.studies.completion_analysis": "jobs.studies.analysis.completion",
    "jobs.studies.create": "jobs.studies.making.create",
    "jobs.studies.experiments": "jobs.ab_tests.experiments",
    "jobs.studies.figures": "jobs.report.study_figures",
    "jobs.studies.itinerary": "jobs.studies.site.itinerary",
    "jobs.studies.materials": "jobs.studies.making.materials",
    "jobs.studies.pages": "jobs.studies.site.pages",
    "jobs.studies.participation": "jobs.studies.site.participation",
    "jobs.studies.pretest": "jobs.studies.making.pretest",
    "jobs.studies.rating_analysis": "jobs.studies.analysis.ratings",
    "jobs.studies.serve": "jobs.studies.site.serve",
    "jobs.studies.summaries": "jobs.studies.analysis.summaries",
    "jobs.studies.web": "jobs.studies.site.web",
    "jobs.synthetic": "jobs.evaluation.synthetic",
    "jobs.tuned": "jobs.config.winners",
    "jobs.workers": "jobs.compute.workers",
    "warehouse.baseline": "warehouse.results.baseline",
    "warehouse.blocks": "warehouse.results.blocks",
    "warehouse.database": "warehouse.db.database",
    "warehouse.drafts": "warehouse.files.outputs",
    "warehouse.experiments": "warehouse.results.experiments",
    "warehouse.factors": "warehouse.results.factors",
    "warehouse.importers.bulk": "warehouse.importers.saving.bulk",
    "warehouse.importers.cells": "warehouse.importers.parsing.cells",
    "warehouse.importers.documents": "warehouse.importers.parsing.documents",
    "warehouse.importers.events": "warehouse.importers.saving.events",
    "warehouse.importers.files": "warehouse.importers.parsing.files",
    "warehouse.importers.footers": "warehouse.importers.parsing.footers",
    "warehouse.importers.headers": "warehouse.importers.parsing.headers",
    "warehouse.importers.ids": "warehouse.db.ids",
    "warehouse.importers.labels": "warehouse.importers.parsing.labels",
    "warehouse.importers.markup": "warehouse.importers.parsing.markup",
    "warehouse.importers.merging": "warehouse.importers.saving.merging",
    "warehouse.importers.playlists": "warehouse.importers.saving.playlists",
    "warehouse.importers.ratings": "warehouse.importers.saving.ratings",
    "warehouse.importers.records": "warehouse.importers.parsing.records",
    "warehouse.importers.responses": "warehouse.importers.saving.responses",
    "warehouse.importers.rewriting": "warehouse.importers.parsing.rewriting",
    "warehouse.importers.scales": "warehouse.importers.saving.scales",
    "warehouse.importers.songs": "warehouse.importers.saving.songs",
    "warehouse.importers.store": "warehouse.importers.saving.store",
    "warehouse.importers.syncing": "warehouse.importers.saving.syncing",
    "warehouse.importers.twins": "warehouse.importers.saving.near_duplicates",
    "warehouse.importers.typed_tables": "warehouse.importers.parsing.typed_tables",
    "warehouse.lists": "warehouse.results.lists",
    "warehouse.location": "warehouse.db.location",
    "warehouse.locks": "warehouse.db.locks",
    "warehouse.lookup": "warehouse.db.lookup",
    "warehouse.migrations": "warehouse.db.migrations",
    "warehouse.names": "warehouse.text.names",
    "warehouse.participants": "warehouse.studies.participants",
    "warehouse.publishing": "warehouse.results.publishing",
    "warehouse.query": "warehouse.db.query",
    "warehouse.reports": "warehouse.results.reports",
    "warehouse.resources": "warehouse.files.resources",
    "warehouse.retention": "warehouse.results.retention",
    "warehouse.runs": "warehouse.results.runs",
    "warehouse.samples": "warehouse.results.samples",
    "warehouse.schema.catalogue": "warehouse.schema.inputs",
    "warehouse.slots": "warehouse.operations.slots",
    "warehouse.status": "warehouse.operations.status",
    "warehouse.views": "warehouse.db.views",
    "warehouse.winners": "warehouse.results.winners",
    "warehouse.workspace": "warehouse.db.workspace",
}


class _OldPaths:
    """An import hook that finds and loads the modules in `MOVES`."""

    def find_spec(
        self, name: str, _path: Sequence[str] | None = None, _target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if name not in MOVES:
            return None
        new = find_spec(MOVES[name])
        is_package = new is not None and new.submodule_search_locations is not None
        return ModuleSpec(name, self, is_package=is_package)  # type: ignore[arg-type]

    def create_module(self, _spec: ModuleSpec) -> None:
        """Let Python make an empty module, which `exec_module` then replaces."""

    def exec_module(self, module: ModuleType) -> None:
        sys.modules[module.__name__] = import_module(MOVES[module.__name__])

    def get_code(self, name: str) -> CodeType:
        """What `python -m` runs for an old path."""
        source = f"import runpy; runpy.run_module({MOVES[name]!r}, run_name='__main__')"
        return compile(source, name, "exec")


def keep_old_paths() -> None:
    """Install the hook. It goes first, or Python would load a moved package's files again."""
    sys.meta_path.insert(0, _OldPaths())
