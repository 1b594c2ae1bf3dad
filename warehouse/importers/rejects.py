"""Stop an import that has bad rows or, with `skip_bad_rows`, set them aside in a file."""

from collections.abc import Callable, Sequence
from pathlib import Path

from warehouse.db.workspace import Workspace
from warehouse.errors import BadInputError
from warehouse.files.archives import file_on_disk
from warehouse.files.outputs import ProtectedFiles, whole_file
from warehouse.files.spreadsheets import write_csv
from warehouse.importers.options import ImportOptions
from warehouse.importers.stream import COLUMNS, Stream
from warehouse.importers.summary import Summary
from warehouse.links import without_credentials
from warehouse.text import counted
from warehouse.wording import option

RejectBadRows = Callable[[], int]

DEFAULT_REJECTS = Path("segue-rejects.csv")
_SHOWN = 5


def reject_bad_rows(
    workspace: Workspace,
    streams: Sequence[Stream],
    options: ImportOptions,
    summary: Summary,
    protected: ProtectedFiles,
) -> int:
    """Refuse the import if it has bad rows, or move them to a file and return their number."""
    inputs = (path for stream in streams for path in (stream.path, *stream.other_files))
    protected = protected.including("being imported", map(file_on_disk, inputs))
    if options.rejects:  # Check the path now, so it does not fail only once a row is bad.
        protected.check(options.rejects)
    orders = " or ".join(option("date_order", order) for order in ("dmy", "mdy"))
    workspace.duck.execute("SET VARIABLE date_orders = ?", [orders])
    workspace.run("import/staging/faults")
    if not (total := workspace.count("FROM bad_rows")):
        return 0
    if not options.skip_bad_rows:
        raise BadInputError(_refusal(workspace, streams, total))
    path = options.rejects or DEFAULT_REJECTS
    with whole_file(path, protected) as draft:
        _write_rejects(workspace, streams, draft)
    workspace.duck.execute("DELETE FROM cells WHERE rowid IN (SELECT row_id FROM bad_rows)")
    summary.notes.append(f"Skipped {counted(total, 'bad row')}: see {path}.")
    return total


def _refusal(workspace: Workspace, streams: Sequence[Stream], total: int) -> str:
    first = f"SELECT stream, line, cause FROM bad_rows ORDER BY row_id LIMIT {_SHOWN}"
    lines = [
        f"{streams[stream].path}, {streams[stream].unit} {line}: {cause}."
        for stream, line, cause in workspace.stream(first)
    ]
    if total > _SHOWN:
        lines.append(f"And {total - _SHOWN:,} more.")
    return "\n  ".join([f"Nothing was imported, because of {counted(total, 'bad row')}:", *lines])


def _write_rejects(workspace: Workspace, streams: Sequence[Stream], path: Path) -> None:
    columns = [name for name in COLUMNS if any(name in stream.columns for stream in streams)]
    rejects = workspace.stream(f"""
        SELECT bad.stream, bad.line, cause, {", ".join(columns)}
        FROM bad_rows bad JOIN cells ON cells.rowid = row_id ORDER BY row_id
    """)
    with path.open("w", encoding="utf-8", errors="replace", newline="") as file:
        write_csv(file, [["file", "line", "cause", *columns]])
        for stream, line, cause, *cells in rejects:
            safe = (cell and without_credentials(cell) for cell in cells)
            write_csv(file, [[str(streams[stream].path), line, cause, *safe]])
