"""Analyse a study: real and simulated participants apart, and without those who are excluded."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

import pandas as pd
from sqlalchemy import Row

from jobs.studies.completion_analysis import analyse_completion
from jobs.studies.design import Analysis
from jobs.studies.rating_analysis import analyse_ratings
from jobs.studies.study_file import frozen_design
from warehouse import studies as store
from warehouse.database import Database
from warehouse.errors import BadInputError
from warehouse.query import Rows, rows_where
from warehouse.studies import Statistic


def analyse(database: Database, name: str) -> Rows:
    """Replace the study's rows of `study_results`, and return them."""
    study = store.find_study(database, name)
    with database.read() as connection:
        people = store.read_participants(connection, study.id)
        columns, values = rows_where(connection, store.RESPONSE_VIEWS[study.task], study=study.name)
        trials, fits = (
            store.read_trials(connection, study.id),
            store.read_fits(connection, study.id),
        )
    if not people:
        raise BadInputError(
            f"Nobody has taken part in {name} yet. To pilot it: segue study simulate {name}"
        )
    responses = pd.DataFrame(values, columns=columns)
    responses = responses[responses["excluded"].isna()]
    settings = frozen_design(study).analysis if study.design else Analysis()

    found = {}
    for simulated in sorted({person.simulated for person in people}):
        found[simulated] = list(_head_count([p for p in people if p.simulated == simulated]))
        if (own := responses[responses["simulated"].astype(bool) == simulated]).empty:
            continue
        if study.task == "rating":
            found[simulated] += analyse_ratings(own)
        else:
            found[simulated] += analyse_completion(own, trials, fits, settings)
    store.save_statistics(database, study.id, found)
    with database.read() as connection:
        return rows_where(connection, "study_results", study=study.name)


def digest(results: Rows) -> Rows:
    """What fits a terminal: the figures over all cue counts and ranks."""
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


def _head_count(people: Sequence[Row[Any]]) -> Iterator[Statistic]:
    reasons = Counter(person.excluded for person in people)
    yield Statistic("participants", reasons.pop(None, 0), len(people))
    yield Statistic("excluded", reasons.total(), len(people))
    for reason, count in sorted(reasons.items()):
        yield Statistic("excluded", count, len(people), segment=reason)
