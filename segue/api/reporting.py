"""Read results: by SQL, as named reports, as a page, or as files for other programs."""

import os
import shutil
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from segue.api.session import File, Key, Session, as_key, as_python
from segue.api.table import Table
from warehouse.errors import BadInputError


class Reporting(Session):
    def sql(self, query: str, parameters: Mapping[str, object] | None = None) -> Table:
        """Run one read-only statement, in the database's own dialect, and return its rows.

        Args:
            query: The statement. With `parameters`, `:name` in it stands for a value.
            parameters: The values by name. Pass users' text this way, never in the statement.
        """
        with self.stream(query, parameters) as (columns, rows):
            return Table(columns, rows)

    @contextmanager
    def stream(
        self, query: str, parameters: Mapping[str, object] | None = None
    ) -> Iterator[tuple[Sequence[str], Iterable[Sequence[Any]]]]:
        """Like `sql`, for more rows than fit in memory: `with db.stream(q) as (columns, rows)`."""
        from warehouse.db.query import read_only_query

        values = parameters and {name: as_python(value) for name, value in parameters.items()}
        with read_only_query(self._storage, query, values) as rows:
            yield rows

    @staticmethod
    def reports() -> Table:
        """Return the name of each report, and what it shows."""
        from warehouse.results.reports import list_reports

        return Table(*list_reports())

    @staticmethod
    def report_sql(name: str) -> str:
        """Return the query of a named report, to adapt."""
        from warehouse.results.reports import report_sql

        return report_sql(name)

    def report(self, name: str) -> Table:
        """Run a named report, such as "leaderboard". An empty one's note says what it needs."""
        from warehouse.results.reports import run_report, what_it_needs

        advice = what_it_needs(name)  # A mistyped name is reported before a missing database.
        columns, rows = run_report(self._storage, name)
        return Table(columns, rows, [] if rows else [f"No rows yet. {advice}"])

    def write_report(self, path: File) -> Path:
        """Write the whole report as one HTML page with charts, and return its absolute path."""
        from jobs.report.page import write_page

        write_page(self._storage, Path(path))
        return Path(path).resolve()

    def export(
        self,
        to: File | IO[bytes],
        *,
        format: str | None = None,
        playlist: Key | None = None,
        source: str | None = None,
        model: str | None = None,
    ) -> None:
        """Write published lists for a player or another program.

        Args:
            to: A file, a folder for many M3U8 or JSPF files, or a file that is open for bytes.
            format: "csv", "parquet", "m3u8" or "jspf". The default is the suffix, or else CSV.
            playlist: Write only this playlist's list.
            source: Write only the lists of this source's playlists.
            model: Write this model's lists, in place of those that are served.
        """
        from warehouse.exporters import PLAYLISTS, export_lists
        from warehouse.files.scratch import scratch_folder

        storage, which = self._storage, {"playlist": as_key(playlist), "source": source}
        if isinstance(to, str | os.PathLike):
            name = (format or Path(to).suffix[1:]).lower()
            export_lists(storage, Path(to), name, **which, model=model)
            return
        name = (format or "csv").lower()
        needs_folder = name in PLAYLISTS and playlist is None
        if name == "parquet" or needs_folder:
            raise BadInputError(f"Name a file or a folder to write {name} to.")
        with scratch_folder() as folder:
            export_lists(storage, folder / "lists", name, **which, model=model)
            with (folder / "lists").open("rb") as draft:
                shutil.copyfileobj(draft, to)
