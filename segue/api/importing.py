"""Bring data into the database."""

from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import fields
from typing import Any, TypeVar

from jobs.compute import Progress, no_progress
from segue.api.base import ApiBase, File, as_path
from segue.api.results import GenreSearch
from segue.api.table import Table
from warehouse.errors import BadInputError
from warehouse.importers import Count, ImportOptions
from warehouse.importers.stream import RowKind
from warehouse.wording import option

Method = TypeVar("Method", bound=Callable[..., Any])

DRY_RUN = "This was a dry run: nothing was stored."

_HOW_TO_IMPORT = """

        All rows are imported or, if one is bad, none. The database is created if need be. The
        result counts what was added, replaced, unchanged and removed; read its `notes` too.

        Args:
            data: A pandas, Polars or Arrow table, a list of dicts, or paths of files, folders or
                zip archives.
            url: In place of `data`, another database to query. The default is `SEGUE_FROM`.
            query: The file that holds the SELECT statement for that database.
""" + "".join(
    f"            {each.name}: {each.metadata['help']}\n" for each in fields(ImportOptions)
)


def _with_options_in_help(method: Method) -> Method:
    method.__doc__ = (method.__doc__ or "").rstrip() + _HOW_TO_IMPORT
    return method


class Importing(ApiBase):
    @_with_options_in_help
    def import_playlists(self, data: object = None, **options: Any) -> Table:
        """Import playlists, from a row for each song of each playlist.

        The columns are `playlist_id` or `playlist_name`, and `song_id` or `artist` and `title`.
        """
        return self._import("playlists", data, **options)

    @_with_options_in_help
    def import_songs(self, data: object = None, **options: Any) -> Table:
        """Import the details of songs, from the columns `song_id`, `artist`, `title`, `genres`."""
        return self._import("songs", data, **options)

    @_with_options_in_help
    def import_ratings(self, data: object = None, **options: Any) -> Table:
        """Import ratings, from the columns `listener_id`, `song_id`, `rating`, `rated_at`."""
        return self._import("ratings", data, **options)

    @_with_options_in_help
    def import_plays(self, data: object = None, **options: Any) -> Table:
        """Import listening history: a table, or an export of a music service or a scrobbler.

        A row is one play or a count. The columns are `listener_id`, a song, and optionally
        `played_at`, `plays`, `ms_played`, `skipped` and `liked`. No play is counted twice.
        """
        return self._import("plays", data, **options)

    @_with_options_in_help
    def import_responses(self, data: object = None, **options: Any) -> Table:
        """Import the responses of a user study that was run elsewhere."""
        return self._import("responses", data, **options)

    @_with_options_in_help
    def import_events(self, data: object = None, **options: Any) -> Table:
        """Import the clicks, saves and purchases by which an A/B test is judged."""
        return self._import("events", data, **options)

    def add_genres(
        self,
        dump: File | None = None,
        *,
        api: bool = False,
        limit: int | None = None,
        infer: bool = False,
        dry_run: bool = False,
        progress: Progress = no_progress,
    ) -> GenreSearch:
        """Give songs genres from Discogs.

        Args:
            dump: Discogs' monthly dump of releases, gzipped or not.
            api: Ask Discogs' API about the songs that remain. It needs `DISCOGS_TOKEN`.
            limit: Ask the API about this many songs at most.
            infer: Give songs that still have no genre those of their artist.
            dry_run: Count what would change, but store nothing and ask the API nothing.
            progress: Called with what is being done, and the fraction of it that is done.
        """
        from warehouse.songs.genres import routes
        from warehouse.songs.genres.store import Outcome

        if limit is not None and not (api and limit > 0):
            raise BadInputError(
                f"{option('limit')} counts searches of the API, so it needs {option('api', True)} "
                "and a number from 1."
            )
        if not (dump or api or infer):
            raise BadInputError(
                f"Give a {option('dump')}, {option('api', True)} or {option('infer', True)}."
            )
        with routes.open_api() if api else nullcontext() as client:
            report = routes.add_genres(
                self._storage,
                dump=as_path(dump),
                api=client,
                limit=limit,
                infer=infer,
                dry_run=dry_run,
                progress=progress,
            )
        return GenreSearch(
            Table(Outcome._fields, report.outcomes, [DRY_RUN] * dry_run), report.failed
        )

    def genre_coverage(self) -> Table:
        """Count the songs that have a genre, by where it came from."""
        from warehouse.songs.genres.store import Coverage, genre_coverage

        return Table(Coverage._fields, genre_coverage(self._storage))

    def _import(
        self,
        kind: RowKind,
        data: object,
        /,
        *,
        url: str | None = None,
        query: File | None = None,
        **options: Any,
    ) -> Table:
        from jobs.settings.schedules import ImportSettings
        from jobs.validation import validated
        from warehouse.importers import import_data

        checked = ImportOptions(**dict(validated(ImportSettings, options)))
        summary = import_data(self._unchecked, kind, data, checked, url, as_path(query))
        return Table(Count._fields, summary.counts, summary.notes + [DRY_RUN] * checked.dry_run)
