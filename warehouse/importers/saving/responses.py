"""Save the responses to a study that was run elsewhere.

If a participant already has stored responses to a trial, the imported ones replace them.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from itertools import groupby
from operator import itemgetter
from typing import Any

from sqlalchemy import Connection, Table, delete, select

from warehouse.db.database import add_rows
from warehouse.db.store import Store
from warehouse.errors import BadInputError
from warehouse.importers.rejects import RejectBadRows
from warehouse.importers.summary import Count, Summary
from warehouse.schema.studies import choices, judgements
from warehouse.studies.participants import add_participant, update_participant
from warehouse.studies.store import Trial, add_study, read_participants, read_trials, study_named
from warehouse.text import counted
from warehouse.wording import call

Response = dict[str, Any]

_TABLES = {"completion": choices, "rating": judgements}


def save_responses(store: Store, reject_bad_rows: RejectBadRows, summary: Summary) -> None:
    workspace = store.workspace
    workspace.run("import/records/responses")
    reject_bad_rows()
    columns = workspace.duck.sql("FROM wanted_responses").columns
    rows = (
        dict(zip(columns, row, strict=True)) for row in workspace.stream("FROM wanted_responses")
    )
    outcomes: Counter[str] = Counter()
    for (name, task), responses in groupby(rows, itemgetter("study", "task")):
        _save_study(store.connection, name, task, responses, outcomes)
        summary.notes.append(f"Next, run {call('studies.analyse', name)}.")
    counts = (outcomes[outcome] for outcome in ("added", "replaced", "unchanged"))
    summary.counts.append(Count("responses", *counts))
    if simulated := workspace.count("FROM wanted_responses WHERE simulated"):
        summary.notes.append(f"{counted(simulated, 'response')} came marked as simulated.")
    if own := outcomes["taken here"]:
        summary.notes.append(f"Skipped {counted(own, 'response')} of people who took part here.")


def _save_study(
    connection: Connection, name: str, task: str, rows: Iterable[Response], outcomes: Counter[str]
) -> None:
    study = study_named(connection, name)
    if study and study.task != task:
        raise BadInputError(f"{name!r} is a {study.task} study, but has rows of a {task} study.")
    study_id = study.id if study else add_study(connection, name, task)
    known = {
        (person.simulated, called): person
        for person in read_participants(connection, study_id)
        for called in (person.pseudonym, person.key)
    }
    rows = _completed(rows, read_trials(connection, study_id))
    for (simulated, key), group in groupby(rows, itemgetter("simulated", "participant")):
        person, theirs = known.get((simulated, key)), list(group)
        if person and not person.imported:
            outcomes["taken here"] += len(theirs)
            continue
        flags = {"simulated": simulated, "imported": True}
        id_ = person.id if person else add_participant(connection, study_id, key, **flags)
        if excluded := next(filter(None, (row["excluded"] for row in theirs)), None):
            update_participant(connection, id_, excluded=excluded)
        _save_trials(connection, _TABLES[task], id_, theirs, outcomes)


def _completed(rows: Iterable[Response], trials: dict[int, Trial]) -> Iterator[Response]:
    """Fill in a missing `cues` or `level` from the stored trial, if Segue generated that trial."""
    frozen = {
        (str(trial.trial), song.song_key): {"cues": len(trial.cues), "level": song.level}
        for trial in trials.values()
        for song in trial.songs
    }
    for row in rows:
        facts = frozen.get((row["trial"], row["song_key"]), {})
        yield row | {name: fact for name, fact in facts.items() if row[name] is None}


def _save_trials(
    connection: Connection, table: Table, person: int, rows: list[Response], outcomes: Counter[str]
) -> None:
    names = [name for name in table.c.keys() if name not in ("id", "participant_id")]  # noqa: SIM118
    stored: dict[str, Counter[tuple[Any, ...]]] = defaultdict(Counter)
    for row in connection.execute(select(*table.c[*names]).filter_by(participant_id=person)):
        stored[row.trial][tuple(row)] += 1
    fresh = []
    for trial, group in groupby(rows, itemgetter("trial")):
        given = [{name: row[name] for name in names} for row in group]
        if trial not in stored:
            outcomes["added"] += len(given)
        elif stored[trial] == Counter(tuple(row.values()) for row in given):
            outcomes["unchanged"] += len(given)
            continue
        else:
            outcomes["replaced"] += len(given)
            connection.execute(delete(table).filter_by(participant_id=person, trial=trial))
        fresh += given
    add_rows(connection, table, fresh, participant_id=person)
