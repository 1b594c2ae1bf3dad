"""Record when an A/B test or a study was analysed, and tell whether its data has changed since."""

from datetime import UTC, datetime
from typing import NamedTuple

from sqlalchemy import Connection, Table, delete, insert, select


class AnalysisRecord(NamedTuple):
    """An analysis that an earlier version stored has no date, and counts as out of date."""

    analysed_at: datetime | None
    is_current: bool
    notes: list[str]


def record_analysis(connection: Connection, table: Table, of_id: int, **columns: str) -> None:
    """Replace the row of `experiment_analyses` or `study_analyses` for this test or study."""
    [key] = table.primary_key
    connection.execute(delete(table).where(key == of_id))
    values = {key.name: of_id, "analysed_at": datetime.now(UTC), **columns}
    connection.execute(insert(table).values(values))


def read_record(
    connection: Connection, table: Table, of_id: int, fingerprint: str
) -> AnalysisRecord:
    """Return the record of the last analysis. `fingerprint` is that of the data as it is now."""
    [key] = table.primary_key
    if not (row := connection.execute(select(table).where(key == of_id)).first()):
        return AnalysisRecord(None, False, [])
    notes = getattr(row, "notes", "").splitlines()
    return AnalysisRecord(row.analysed_at, row.fingerprint == fingerprint, notes)
