"""Store and read a study's frozen trials, its models' scores and its analysis."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, NamedTuple

from sqlalchemy import Connection, Row, delete, func, insert, select, text

from warehouse.analyses import AnalysisRecord, read_record, record_analysis
from warehouse.db.database import SqlDatabase, add_row, add_rows
from warehouse.errors import BadInputError, NotFoundError
from warehouse.schema.studies import (
    CUE,
    participants,
    studies,
    study_analyses,
    study_figures,
    study_fits,
    study_statistics,
    trial_scores,
    trial_songs,
    trials,
)
from warehouse.wording import call, option

RESPONSE_VIEWS = {"completion": "study_choices", "rating": "study_ratings"}


class Study(NamedTuple):
    id: int
    name: str
    task: str
    design: str | None
    fingerprint: str | None
    created_at: datetime
    file: str | None


class TrialSong(NamedTuple):
    song_key: str
    level: str
    song_source: str
    artist: str | None
    title: str | None


class Trial(NamedTuple):
    trial: int
    item: int
    playlist_key: str
    other_playlist_key: str | None
    genre: str
    cues: list[TrialSong]
    songs: list[TrialSong]  # These are the songs to choose among, or to rate.


class Score(NamedTuple):
    trial: int
    song_key: str
    rank: int | None
    score: float | None
    explanation: str | None = None


class StudyFit(NamedTuple):
    model: str
    params: str
    stated: bool
    scores: list[Score]


class Statistic(NamedTuple):
    statistic: str
    value: float | None
    n: int
    model: str | None = None
    segment: str = "all"
    cues: int | None = None
    rank: int | None = None
    sem: float | None = None
    df1: float | None = None
    df2: float | None = None
    p_value: float | None = None
    params: str | None = None
    reason: str | None = None


def add_study(connection: Connection, name: str, task: str, **columns: str) -> int:
    require_free_name(connection, name)
    now = datetime.now(UTC)
    return add_row(connection, studies, name=name, task=task, created_at=now, **columns)


def require_free_name(connection: Connection, name: str) -> None:
    if study_named(connection, name):
        raise BadInputError(
            f"There is a study {name!r} already, and a study never changes. "
            f"Choose another name, or first run {call('studies.delete', name)}."
        )


def freeze(
    connection: Connection, study_id: int, made: Sequence[Trial], fits: Iterable[StudyFit]
) -> None:
    """Store a new study's trials, their songs, and each model's scores for them."""
    described = (
        {name: value for name, value in trial._asdict().items() if name != "songs"}
        | {"cues": len(trial.cues)}
        for trial in made
    )
    add_rows(connection, trials, described, study_id=study_id)
    songs = (
        {"trial": trial.trial, "place": place, **song._asdict()}
        for trial in made
        for place, song in enumerate([*trial.cues, *trial.songs], 1)
    )
    add_rows(connection, trial_songs, songs, study_id=study_id)
    for model, params, stated, scores in fits:
        fit_id = add_row(
            connection, study_fits, study_id=study_id, model=model, params=params, stated=stated
        )
        add_rows(connection, trial_scores, map(Score._asdict, scores), study_fit_id=fit_id)


def study_named(connection: Connection, name: str) -> Study | None:
    row = connection.execute(select(studies).where(studies.c.name == name)).first()
    return Study(*row) if row else None


def find_study(database: SqlDatabase, name: str) -> Study:
    with database.read() as connection:
        if study := study_named(connection, name):
            return study
    raise NotFoundError(
        f"There is no study {name!r}. {call('studies.list')} shows those there are."
    )


def all_studies(connection: Connection) -> list[Study]:
    return [Study(*row) for row in connection.execute(select(studies).order_by(studies.c.id))]


def delete_study(database: SqlDatabase, study: Study, *, force: bool) -> None:
    """Delete a study. If it has real participants, refuse unless `force` is set."""
    people = select(func.count()).where(
        participants.c.study_id == study.id, ~participants.c.simulated
    )
    with database.erase() as connection:
        if not force and connection.scalar(people):
            raise BadInputError(
                f"{study.name} has real participants. "
                f"To delete their answers too, add {option('force', True)}."
            )
        connection.execute(delete(studies).where(studies.c.id == study.id))


def read_trials(connection: Connection, study_id: int) -> dict[int, Trial]:
    query = select(trials).where(trials.c.study_id == study_id).order_by(trials.c.trial)
    found = {row.trial: Trial._make([*row[1:6], [], []]) for row in connection.execute(query)}
    songs = select(trial_songs).where(trial_songs.c.study_id == study_id)
    for row in connection.execute(songs.order_by(trial_songs.c.place)):
        song = TrialSong._make(getattr(row, name) for name in TrialSong._fields)
        (found[row.trial].cues if song.level == CUE else found[row.trial].songs).append(song)
    return found


def read_fits(connection: Connection, study_id: int) -> list[StudyFit]:
    ours = study_fits.c.study_id == study_id
    scores = defaultdict(list)
    for fit_id, *score in connection.execute(select(trial_scores).join(study_fits).where(ours)):
        scores[fit_id].append(Score(*score))
    fits = connection.execute(select(study_fits).where(ours).order_by(study_fits.c.id))
    return [StudyFit(fit.model, fit.params, fit.stated, scores[fit.id]) for fit in fits]


def read_participants(connection: Connection, study_id: int) -> Sequence[Row[Any]]:
    query = select(participants).where(participants.c.study_id == study_id)
    return connection.execute(query.order_by(participants.c.id)).all()


def save_statistics(
    database: SqlDatabase,
    study_id: int,
    by_simulated: Mapping[bool, Iterable[Statistic]],
    fingerprint: str,
) -> None:
    """Replace the study's stored analysis with these statistics."""
    rows = [
        {"study_id": study_id, "simulated": simulated, **statistic._asdict()}
        for simulated, statistics in by_simulated.items()
        for statistic in statistics
    ]
    with database.write() as connection:
        connection.execute(delete(study_statistics).where(study_statistics.c.study_id == study_id))
        connection.execute(insert(study_statistics), rows)
        record_analysis(connection, study_analyses, study_id, fingerprint=fingerprint)


def last_analysis(database: SqlDatabase, name: str) -> AnalysisRecord:
    study = find_study(database, name)
    with database.read() as connection:
        fingerprint = fingerprint_of_responses(connection, study)
        return read_record(connection, study_analyses, study.id, fingerprint)


def fingerprint_of_responses(connection: Connection, study: Study) -> str:
    """Return totals that change when people join, or when the answers that count change."""
    answer = "rating" if study.task == "rating" else "CASE WHEN chosen THEN 1 ELSE 0 END"
    counted = "WHERE study = :name AND excluded IS NULL"
    totals = text(f"""
        SELECT count(*), sum(round(1000 * {answer})),
               (SELECT count(*) FROM study_preferences {counted}),
               (SELECT count(*) FROM participants WHERE study_id = :id)
        FROM {RESPONSE_VIEWS[study.task]} {counted}
    """)
    row = connection.execute(totals, {"name": study.name, "id": study.id}).one()
    return str([int(total or 0) for total in row])


def note_figures(database: SqlDatabase, study_id: int, paths: Iterable[Path]) -> None:
    """Record the paths of a study's figure files."""
    new = {path.resolve() for path in paths} - drawn_figures(database, study_id)
    with database.write() as connection:
        add_rows(connection, study_figures, ({"path": str(p)} for p in new), study_id=study_id)


def drawn_figures(database: SqlDatabase, study_id: int) -> set[Path]:
    """Return the paths that `note_figures` has recorded for a study."""
    with database.read() as connection:
        paths = connection.scalars(select(study_figures.c.path).filter_by(study_id=study_id))
        return set(map(Path, paths))
