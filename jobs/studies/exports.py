"""A study's data for other programs: tidy rows under pseudonyms, and what to pay whom."""

from collections import Counter
from decimal import Decimal
from operator import itemgetter
from typing import Any, Literal

from jobs.studies.study_file import frozen_design
from warehouse import studies as store
from warehouse.database import Database
from warehouse.query import Rows, rows_where
from warehouse.schema.studies import LEVELS
from warehouse.studies import Study, TrialSong

Part = Literal["responses", "pages", "trials"]


def export(database: Database, study: Study, part: Part) -> Rows:
    with database.read() as connection:
        if part == "trials":
            songs = [
                (study.name, trial.trial, trial.genre, len(trial.cues), *song)
                for trial in store.read_trials(connection, study.id).values()
                for song in [*trial.cues, *trial.songs]
            ]
            return Rows(["study", "trial", "genre", "cues", *TrialSong._fields], songs)
        view = "study_pages" if part == "pages" else store.RESPONSE_VIEWS[study.task]
        columns, values = rows_where(connection, view, study=study.name)
    kept = [name for name in columns if name != "pseudonym"]
    rows = [dict(zip(columns, row, strict=True)) for row in values]
    for row in rows:
        row["participant"] = row.get("pseudonym", row["participant"])
    # Booleans become 0 and 1, as they are on SQLite.
    tidy = [[int(v) if isinstance(v, bool) else v for v in map(row.get, kept)] for row in rows]
    return Rows(kept, sorted(tidy, key=itemgetter(kept.index("participant"))))


def bonuses(database: Database, study: Study) -> Rows:
    """For each real participant, excluded or not, under the id that their platform knows."""
    rule = frozen_design(study).bonus
    with database.read() as connection:
        people = store.read_participants(connection, study.id)
        rows: Any = rows_where(connection, "study_choices", study=study.name).values
    correct = Counter((r.pseudonym, r.trial) for r in rows if r.chosen and r.level == LEVELS[0])
    earned: Counter[str] = Counter()
    for (pseudonym, _), count in correct.items():
        earned[pseudonym] += count // rule.per_correct
    amount = Decimal(str(rule.amount))
    return Rows(
        ["participant_id", "bonus", "assignment_id", "code", "excluded"],
        [
            (p.key, f"{amount * earned[p.pseudonym]:.2f}", p.assignment_id, p.code, p.excluded)
            for p in people
            if not p.simulated
        ],
    )
