"""Export a study's data as tidy rows under pseudonyms, and list the bonuses to pay."""

import logging
import re
from collections import Counter, defaultdict
from operator import itemgetter
from typing import Any, Literal

from jobs.studies.bonus import Ticks
from jobs.studies.study_file import frozen_design
from warehouse.db.database import SqlDatabase
from warehouse.db.query import Rows, rows_where
from warehouse.schema.studies import LEVELS
from warehouse.studies import store
from warehouse.studies.store import Study, TrialSong
from warehouse.text import listed

log = logging.getLogger(__name__)

Part = Literal["responses", "pages", "trials", "preferences"]

_PROLIFIC_ID = re.compile(r"[0-9a-f]{24}")


def export(database: SqlDatabase, study: Study, part: Part) -> Rows:
    """Return one part of a study's data, with pseudonyms in place of participant ids."""
    with database.read() as connection:
        if part == "trials":
            songs = [
                (study.name, trial.trial, trial.genre, len(trial.cues), *song)
                for trial in store.read_trials(connection, study.id).values()
                for song in [*trial.cues, *trial.songs]
            ]
            return Rows(["study", "trial", "genre", "cues", *TrialSong._fields], songs)
        view = store.RESPONSE_VIEWS[study.task] if part == "responses" else f"study_{part}"
        columns, values = rows_where(connection, view, study=study.name)
    kept = [name for name in columns if name != "pseudonym"]
    rows = [dict(zip(columns, row, strict=True)) for row in values]
    for row in rows:
        row["participant"] = row.get("pseudonym", row["participant"])
    # Booleans become 0 and 1, as they are on SQLite.
    tidy = [[int(v) if isinstance(v, bool) else v for v in map(row.get, kept)] for row in rows]
    return Rows(kept, sorted(tidy, key=itemgetter(kept.index("participant"))))


def bonuses(database: SqlDatabase, study: Study, *, across_trials: bool = False) -> Rows:
    """Return the bonus of each real participant, excluded or not, under their platform's id.

    With `across_trials`, leftover ticks carry over from one trial to the next under any rule.
    """
    rule = frozen_design(study).bonus
    with database.read() as connection:
        people = store.read_participants(connection, study.id)
        rows: Any = rows_where(connection, "study_choices", study=study.name).values
    ticks: dict[str, dict[object, Counter[bool]]] = defaultdict(lambda: defaultdict(Counter))
    for row in (row for row in rows if row.chosen):
        ticks[row.pseudonym][across_trials or row.trial][row.level == LEVELS[0]] += 1

    def earned(pseudonym: str) -> str:
        return str(rule.payment(Ticks(n[True], n[False]) for n in ticks[pseudonym].values()))

    return Rows(
        ["participant_id", "bonus", "assignment_id", "code", "excluded"],
        [
            (p.key, earned(p.pseudonym), p.assignment_id, p.code, p.excluded)
            for p in people
            if not p.simulated
        ],
    )


def prolific_lines(payments: Rows) -> list[str]:
    """Return an `id,amount` line for each non-zero bonus, in Prolific's bulk payment format."""
    owed = [(key, bonus) for key, bonus, *_ in payments.values if float(bonus)]
    if unlike_prolific := [key for key, _ in owed if not _PROLIFIC_ID.fullmatch(key)]:
        log.warning(
            "These do not look like Prolific's ids: %s. Prolific refuses the whole payment if an "
            "id did not take part there, so take such lines out.", listed(unlike_prolific),
        )  # fmt: skip
    if left_out := [
        key for key, bonus, *_, excluded in payments.values if float(bonus) and excluded
    ]:
        log.warning(
            "These lines include people who are excluded or unfinished: %s.", listed(left_out)
        )
    return [f"{key},{bonus}" for key, bonus in owed]
