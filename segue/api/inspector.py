"""Search the catalogue, and look into any playlist, listener, song, artist or run."""

from collections.abc import Iterable, Mapping, Sequence
from datetime import timedelta
from typing import Any

from segue.api.base import ApiBase, Key, as_key, as_max_age
from segue.api.table import Row, Table
from warehouse.errors import BadInputError

MAX_TYPED_SONGS = 100

Pages = Mapping[str, int] | None


class Inspector:
    """What the dashboard shows, as rows and tables. Get one from `Database.inspector`.

    It never writes to the database. It keeps the served models and an index of names in memory, so
    only the first call of each kind is slow. Several threads may call it at once.

    Long lists come in pages. A result's `pages` says, for each such list by name, which page it
    has and how many there are. Ask for another with an argument such as `pages={"songs": 2}`.
    """

    def __init__(self, db: ApiBase) -> None:
        from jobs.serving.inspection import Inspection

        storage = db._storage.pooled()
        storage.is_read_only = True
        self._db = db  # A temporary database lasts for as long as this does.
        self._engine = Inspection(storage, db._settings)

    def search(
        self, text: str, *, top: int = 20, kind: str | None = None, pages: Pages = None
    ) -> Table:
        """Find playlists, listeners, songs and artists that have all these words in a name or key.

        Case, accents and punctuation do not count, and a match that `is_near` has a typo corrected.
        The text may also be "Title by Artist", a numbered line or a Spotify link. There is a page
        of up to `top` rows of each `kind`, best first. `page.total` and `total` are the number of
        all matches of that kind.
        """
        from warehouse.inspection.paging import Pager
        from warehouse.inspection.search import KINDS, Match

        if kind not in (None, *KINDS):
            raise BadInputError(f"The kind must be one of: {', '.join(KINDS)}.")
        if top < 1:
            raise BadInputError("Ask for at least one match of each kind.")
        pager = Pager(pages)
        rows = [
            (*_row(match).values(), each.total, _row(pager.pages[each.kind]))
            for each in self._engine.index.search(text, top, [kind] if kind else KINDS, pager)
            for match in each.best
        ]
        return Table([*Match._fields, "total", "page"], rows)

    def playlist(self, key: Key, *, source: str | None = None, pages: Pages = None) -> Row:
        """Return a playlist's songs, its served list with reasons, its other lists and rules.

        `songs` is what it holds, and `added` and `removed` are its changes since the night.
        `served` is its list, from `model` and `run_id`, or popular songs if it `is_newcomer`.
        `entered` and `left` compare that with the list that it was served before, from
        `earlier_model` and `earlier_run_id`. `lists` has every model's list, by name. `caveat` says
        why reasons are missing. It also has `shelves`, `feedback`, `blocks`, `arms`, `is_outdated`
        and the playlist's columns.
        """
        from warehouse.inspection.paging import Pager
        from warehouse.units import Unit

        return _row(self._engine.profile(Unit.PLAYLIST, str(as_key(key)), source, Pager(pages)))

    def listener(self, key: Key, *, source: str | None = None, pages: Pages = None) -> Row:
        """Return the same for a listener."""
        from warehouse.inspection.paging import Pager
        from warehouse.units import Unit

        return _row(self._engine.profile(Unit.LISTENER, str(as_key(key)), source, Pager(pages)))

    def song(self, key: Key, *, source: str | None = None, pages: Pages = None) -> Row:
        """Return a song's details, versions, similar songs and blocks, and who has and gets it.

        `held_by` has the playlists that hold it, and `served_to` the playlists and listeners that
        the served views give it to. `recommended` counts those by model.
        """
        from warehouse.inspection.paging import Pager

        return _row(self._engine.song(str(as_key(key)), source, Pager(pages)))

    def artist(self, name: str, *, apart: bool = False, pages: Pages = None) -> Row:
        """Return an artist's songs, similar artists and blocks, and how often the songs are served.

        All `spellings` count as one artist. With `apart`, the songs, counts and blocks are only
        those of the songs that spell the name exactly so.
        """
        from warehouse.inspection.paging import Pager

        return _row(self._engine.artist(name, apart, Pager(pages)))

    def recommend(self, typed: Iterable[str], *, name: str = "") -> Row:
        """Return a list with reasons for songs that are typed loosely, as for `search`.

        `cues` has the song that each `line` was taken for, and `unknown` the lines that match none.
        """
        lines = [*dict.fromkeys(filter(None, map(str.strip, typed)))]
        if len(lines) > MAX_TYPED_SONGS:
            raise BadInputError(f"Type at most {MAX_TYPED_SONGS} songs.")
        found = {line: self._engine.index.search(line, 1, ["song"]) for line in lines}
        cues = {line: match for line in lines for each in found[line] for match in each.best}
        songs = [cue.song for cue in cues.values() if cue.song]
        listed = self._engine.new_playlist(songs, name) if songs or name else []
        return Row(
            cues=_of_rows([Row(_row(cue), line=line) for line, cue in cues.items()]),
            unknown=[line for line in lines if line not in cues],
            songs=_of_rows([Row(model=model, **_row(song)) for model, song in listed]),
        )

    def runs(self, *, top: int = 100) -> Table:
        """Return the latest runs, newest first, with how each ended."""
        from warehouse.operations.run_log import LoggedRun, read_runs

        return Table(LoggedRun._fields, read_runs(self._engine.database, top))

    def run(self, run_id: int) -> Row:
        """Return a run, with its `fits`: each model's parameters, timings and error."""
        from warehouse.operations.run_log import read_fits, read_run

        run = _row(read_run(self._engine.database, run_id))
        return Row(run, fits=_public(read_fits(self._engine.database, run_id)))

    def learned(self) -> Table:
        """Return the weights of the published models that learn some, as in `model_weights`.

        `signal_words`, `term_words` and `context_words` say in words what each weight is for.
        """
        from jobs.models.meanings import meaning_of
        from warehouse.operations.run_log import read_learned

        weights = map(_row, read_learned(self._engine.database))
        return _of_rows(
            [Row(w, **meaning_of(w.signal, w.term, w.context)._asdict()) for w in weights]
        )

    def overview(self, *, max_age: str | timedelta | None = None) -> dict[str, object]:
        """Return what `write_report` shows, as the variables of the page's template."""
        from jobs.report.page import page_contents

        return page_contents(self._engine.database, self._db._settings, as_max_age(max_age))

    def evaluation(self, run_id: int) -> dict[str, object]:
        """Return the same for the page of an evaluation or a tuning."""
        from jobs.report.evaluation_page import evaluation_contents
        from warehouse.results.reports import as_run_id

        return evaluation_contents(self._engine.database, as_run_id(run_id))


def _public(value: Any) -> Any:
    """Turn named tuples into rows, and lists of them into tables, at any depth."""
    if hasattr(value, "_asdict"):
        return _row(value)
    if isinstance(value, dict):
        return {key: _public(each) for key, each in value.items()}
    if isinstance(value, list | tuple) and all(hasattr(each, "_asdict") for each in value):
        return _table(value)
    return value


def _row(record: Any) -> Row:
    return Row(_public(record._asdict()))


def _table(records: Sequence[Any]) -> Table:
    return _of_rows([*map(_row, records)])


def _of_rows(rows: Sequence[Row]) -> Table:
    return Table([*rows[0]] if rows else [], ([*row.values()] for row in rows))
