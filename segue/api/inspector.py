"""Search the catalogue, and look into any playlist, listener, song, artist or run."""

from collections.abc import Iterable, Sequence
from datetime import timedelta
from typing import Any

from segue.api.base import ApiBase, Key, as_key, as_max_age
from segue.api.recommender import as_table
from segue.api.table import Row, Table
from warehouse.errors import BadInputError

MAX_TYPED_SONGS = 100


class Inspector:
    """What the dashboard shows, as rows and tables. Get one from `Database.inspector`.

    It never writes to the database. It keeps the served models and an index of names in memory, so
    only the first call of each kind is slow. Several threads may call it at once.
    """

    def __init__(self, db: ApiBase) -> None:
        from jobs.serving.inspection import Inspection

        storage = db._storage.pooled()
        storage.is_read_only = True
        self._db = db  # A temporary database lasts for as long as this does.
        self._engine = Inspection(storage, db._settings)

    def search(self, text: str, *, top: int = 20) -> Table:
        """Find playlists, listeners, songs and artists that have all these words in a name or key.

        Case, accents and punctuation do not count. There are up to `top` rows of each `kind`, best
        first, and `total` is the number of all matches of that kind.
        """
        from warehouse.inspection.search import Match

        found = self._engine.index.search(text, top)
        rows = ((*match, each.total) for each in found for match in each.best)
        return Table([*Match._fields, "total"], rows)

    def playlist(self, key: Key, *, source: str | None = None) -> Row:
        """Return a playlist's songs, its served list with reasons, its other lists and rules.

        `songs` is what it holds, and `added` and `removed` are its changes since the night.
        `served` is its list, from `model` and `run_id`, and `entered` and `left` are that list's
        changes since `earlier_run_id`. `lists` has every model's list, by name. `caveat` says why
        reasons are missing. It also has `blocks`, `arms`, `is_outdated` and the playlist's columns.
        """
        from warehouse.units import Unit

        return _row(self._engine.profile(Unit.PLAYLIST, str(as_key(key)), source))

    def listener(self, key: Key, *, source: str | None = None) -> Row:
        """Return the same for a listener."""
        from warehouse.units import Unit

        return _row(self._engine.profile(Unit.LISTENER, str(as_key(key)), source))

    def song(self, key: Key, *, source: str | None = None) -> Row:
        """Return a song's details, versions and similar songs, and how often it is recommended."""
        return _row(self._engine.song(str(as_key(key)), source))

    def artist(self, name: str) -> Row:
        """Return an artist's songs and similar artists, and how often the songs are recommended."""
        return _row(self._engine.artist(name))

    def recommend(self, typed: Iterable[str], *, name: str = "") -> Row:
        """Return a list with reasons for songs that are typed loosely, as for `search`.

        `cues` has the song that each line was taken for, and `unknown` the lines that match none.
        """
        from jobs.serving.recommend import Request
        from warehouse.inspection.search import Match

        lines = [*dict.fromkeys(filter(None, map(str.strip, typed)))]
        if len(lines) > MAX_TYPED_SONGS:
            raise BadInputError(f"Type at most {MAX_TYPED_SONGS} songs.")
        found = {line: self._engine.index.search(line, 1, ["song"]) for line in lines}
        cues = {line: match for line in lines for each in found[line] for match in each.best}
        songs = Table([], [])
        if cues or name:
            sources = {cue.source for cue in cues.values()}
            request = Request(
                songs=[str(cue.key) for cue in cues.values()],
                name=name,
                source=sources.pop() if len(sources) == 1 else None,
                explain=True,
            )
            songs = as_table(self._engine.recommender.recommend(request), explain=True)
        unknown = [line for line in lines if line not in cues]
        return Row(cues=Table(Match._fields, cues.values()), unknown=unknown, songs=songs)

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
        """Return the weights of the published models that learn some, as in `model_weights`."""
        from warehouse.operations.run_log import read_learned

        return _table(read_learned(self._engine.database))

    def overview(self, *, max_age: str | timedelta | None = None) -> dict[str, object]:
        """Return what `write_report` shows, as the variables of the page's template."""
        from jobs.report.page import page_contents

        return page_contents(self._engine.database, self._db._settings, as_max_age(max_age))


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
    rows = [*map(_row, records)]
    return Table([*rows[0]] if rows else [], ([*row.values()] for row in rows))
