"""Read results: by SQL, as named reports, as a page, or as files for other programs."""

import os
import shutil
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import timedelta
from pathlib import Path
from typing import IO, Any

from segue.api.base import ApiBase, File, Key, as_key, as_keys, as_max_age, as_python
from segue.api.inspector import Inspector
from segue.api.table import Table
from warehouse.errors import BadInputError
from warehouse.wording import option


class Reporting(ApiBase):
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
    def report_sql(name: str, *, run: int | None = None) -> str:
        """Return the query of a named report, to adapt. `run` is as for `report`."""
        from warehouse.results.reports import report_sql

        return report_sql(name, run)

    def report(self, name: str, *, run: int | None = None) -> Table:
        """Run a named report, such as "leaderboard". An empty one's note says what it needs.

        Args:
            name: One of the names that `reports` returns.
            run: Show the models of the evaluation, tuning or night with this id, in place of the
                published ones. Only the reports that compare models' measurements take it.
        """
        from warehouse.results.reports import report_sql, run_report, why_empty

        report_sql(name, run)  # A mistyped name is reported before a missing database.
        if run is not None:
            from jobs.report.measured_run import require_results
            from warehouse.operations.run_log import read_run

            require_results(read_run(self._storage, int(run)))
        columns, rows = run_report(self._storage, name, run)
        if not rows:
            return Table(columns, rows, [why_empty(self._storage, name, run)])
        if "analysed_at" not in columns:
            return Table(columns, rows, [])
        from jobs.report.findings import outdated_analyses

        return Table(columns, rows, [*outdated_analyses(self._storage, columns[0], rows)])

    def write_report(
        self,
        path: File,
        *,
        playlist: Key | Iterable[Key] | None = None,
        source: str | None = None,
        max_age: str | timedelta | None = None,
        run: int | None = None,
    ) -> Path:
        """Write the whole report as one HTML page with charts, and return its absolute path.

        Args:
            path: The file to write.
            playlist: One playlist or several, by key or name, to show with their lists' reasons.
            source: The source to look in, if a key is in several.
            max_age: Count it as a problem if the served lists are older than this, as in "26h".
            run: Write the page of the evaluation or tuning with this id instead.
        """
        from jobs.report.evaluation_page import write_evaluation_page
        from jobs.report.page import write_page
        from warehouse.results.reports import as_run_id

        limit, keys = as_max_age(max_age), as_keys(playlist)
        if run is None:
            write_page(self._storage, Path(path), self._settings, limit, keys, source)
        elif keys or source is not None or limit is not None:
            raise BadInputError(
                f"The page of a run shows no served lists, so {option('run')} cannot go with "
                f"{option('playlist')}, {option('source')} or {option('max_age')}."
            )
        else:
            write_evaluation_page(self._storage, Path(path), as_run_id(run))
        return Path(path).resolve()

    def write_figures(self, folder: File, *, run: int, figure_format: str = "png") -> list[Path]:
        """Save the charts of an evaluation's or a tuning's page as files, and return their paths.

        Args:
            folder: The folder to write in. It is made if it does not exist.
            run: The id of the evaluation or tuning.
            figure_format: "png", "svg" or "pdf".
        """
        from jobs.report.run_figures import save_run_figures
        from warehouse.results.reports import as_run_id

        return [*save_run_figures(self._storage, as_run_id(run), Path(folder), figure_format)]

    def inspector(self) -> Inspector:
        """Return an object that searches the catalogue and looks into any list. It only reads."""
        return Inspector(self)

    def export(
        self,
        to: File | IO[bytes],
        *,
        format: str | None = None,
        playlist: Key | None = None,
        listener: Key | None = None,
        shelf: str | None = None,
        shelves: bool = False,
        source: str | None = None,
        model: str | None = None,
    ) -> None:
        """Write published lists for a player or another program.

        By default these are the lists of all playlists or, if none has any, of all listeners.

        Args:
            to: A file, a folder for many M3U8 or JSPF files, or a file that is open for bytes.
            format: "csv", "parquet", "m3u8", "jspf" or "listenbrainz". The default is the suffix,
                or else CSV. For a folder of shelves it is M3U8.
            playlist: Write only this playlist's list.
            listener: Write only this listener's list.
            shelf: Write this shelf of that listener or playlist, in place of the list.
            shelves: Write all shelves of every listener, or of that listener or playlist. In a
                folder, this replaces or removes only the files that it wrote before.
            source: Write only the lists of this source's playlists or listeners.
            model: Write this model's lists, in place of those that are served.
        """
        from warehouse.exporters import PLAYLISTS, TABLES, export_lists
        from warehouse.exporters.selection import Selection

        which = Selection(as_key(playlist), as_key(listener), shelf, shelves, source, model)
        if isinstance(to, str | os.PathLike):
            name = (format or Path(to).suffix[1:]).lower()
            if shelves and not format and name not in {*TABLES, *PLAYLISTS}:
                name = "m3u8"
            export_lists(self._storage, Path(to), name, which)
            return
        name = (format or "csv").lower()
        if name == "parquet" or (name in PLAYLISTS and not which.is_one_list):
            raise BadInputError(f"Name a file or a folder to write {name} to.")
        with _draft_for(to) as draft:
            export_lists(self._storage, draft, name, which, is_draft=True)

    def export_list(
        self,
        songs: Sequence[Mapping[str, Any]],
        to: File | IO[bytes],
        *,
        format: str | None = None,
        name: str | None = None,
        source: str | None = None,
    ) -> None:
        """Write any one list, such as one from `recommend`, for a player or another program.

        Args:
            songs: Its rows in order, with the columns `song_source` and `song_key`.
            to: A file, or a file that is open for bytes.
            format: "csv", "m3u8", "jspf" or "listenbrainz". The default is the suffix, or else CSV.
            name: What the list is for. A player shows it as "Songs for" and this name. The default
                is the playlist or listener that the rows name. Otherwise the title is
                "Recommended songs".
            source: The source that the list is for, whose own file paths and links it may hold. The
                default is that of the playlist or listener that the rows name, or else the
                database's only source.
        """
        from warehouse.exporters import export_list

        if isinstance(to, str | os.PathLike):
            format_name = (format or Path(to).suffix[1:]).lower()
            export_list(self._storage, Path(to), format_name, name, songs, source)
            return
        with _draft_for(to) as draft:
            format_name = (format or "csv").lower()
            export_list(self._storage, draft, format_name, name, songs, source, is_draft=True)


@contextmanager
def _draft_for(to: IO[bytes]) -> Iterator[Path]:
    """Yield a path to write to, and copy that file to the open one once it is whole."""
    from warehouse.files.scratch import scratch_folder

    with scratch_folder() as folder:
        yield folder / "lists"
        with (folder / "lists").open("rb") as draft:
            shutil.copyfileobj(draft, to)
