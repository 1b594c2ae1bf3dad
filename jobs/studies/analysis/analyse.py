"""Analyse a study's real and simulated participants separately, leaving out excluded ones."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

import pandas as pd

from jobs.studies.analysis.completion import analyse_completion
from jobs.studies.analysis.preferences import analyse_preferences
from jobs.studies.analysis.ratings import analyse_ratings
from jobs.studies.attendance import attendance, idle_minutes_of
from jobs.studies.design import Analysis
from jobs.studies.study_file import frozen_design
from warehouse.db.database import SqlDatabase
from warehouse.db.query import Rows, rows_where
from warehouse.errors import BadInputError
from warehouse.studies import store
from warehouse.studies.participants import DROPPED_OUT, IN_PROGRESS, Attendance
from warehouse.studies.store import Statistic
from warehouse.wording import call


def analyse(database: SqlDatabase, name: str) -> Rows:
    """Replace the study's rows of `study_results`, and return them."""
    study = store.find_study(database, name)
    with database.read() as connection:
        fingerprint = store.fingerprint_of_responses(connection, study)
        groups = attendance(connection, study, idle_minutes_of(study))
        responses, preferences = (
            _included(rows_where(connection, view, study=study.name))
            for view in (store.RESPONSE_VIEWS[study.task], "study_preferences")
        )
        trials, fits = (
            store.read_trials(connection, study.id),
            store.read_fits(connection, study.id),
        )
    if not groups:
        raise BadInputError(
            f"Nobody has taken part in {name} yet. "
            f"To pilot it, run {call('studies.simulate', name)}."
        )
    settings = frozen_design(study).analysis if study.design else Analysis()

    found = {}
    for simulated in sorted({group.simulated for group in groups}):
        found[simulated] = list(_head_count([g for g in groups if g.simulated == simulated]))
        if not (own := responses[responses["simulated"] == simulated]).empty:
            if study.task == "rating":
                found[simulated] += analyse_ratings(own)
            else:
                found[simulated] += analyse_completion(own, trials, fits, settings)
        if not (own := preferences[preferences["simulated"] == simulated]).empty:
            found[simulated] += analyse_preferences(own)
    store.save_statistics(database, study.id, found, fingerprint)
    with database.read() as connection:
        return rows_where(connection, "study_results", study=study.name)


def digest(results: Rows) -> Rows:
    """Return a summary that fits a terminal: only the statistics over all cue counts and ranks."""
    rows: list[Any] = [*results.values]
    shown = [
        row
        for row in rows
        if row.cues is None and row.rank is None and row.statistic != "selection_probability"
    ]
    names = "statistic model segment value sem n df1 df2 p_value reason".split()  # noqa: SIM905
    names = [name for name in names if any(getattr(row, name) is not None for row in shown)]
    return Rows(
        ["participants", *names],
        [
            ("simulated" if row.simulated else "real", *(getattr(row, name) for name in names))
            for row in shown
        ],
    )


def _included(rows: Rows) -> pd.DataFrame:
    responses = pd.DataFrame(rows.values, columns=rows.columns).astype({"simulated": bool})
    return responses[responses["excluded"].isna()]


def _head_count(groups: Sequence[Attendance]) -> Iterator[Statistic]:
    """Yield participant counts, keeping the unfinished separate from those a rule excludes."""
    everyone, reasons = sum(group.people for group in groups), Counter[str]()
    for group in groups:
        if group.is_excluded:
            reasons[str(group.excluded)] += group.people
    yield Statistic("participants", sum(g.people for g in groups if not g.excluded), everyone)
    yield Statistic("excluded", reasons.total(), everyone)
    for reason, count in sorted(reasons.items()):
        yield Statistic("excluded", count, everyone, segment=reason)
    for state in (IN_PROGRESS, DROPPED_OUT):
        yield Statistic(state, sum(g.people for g in groups if g.state == state), everyone)
