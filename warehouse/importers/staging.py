"""Load streams into DuckDB and check them there, before the database is changed."""

from collections.abc import Iterable, Mapping, Sequence
from functools import partial

from warehouse.db.workspace import Workspace
from warehouse.errors import BadInputError
from warehouse.files.outputs import ProtectedFiles
from warehouse.importers.doubts import note_missing_positions, settle_copies
from warehouse.importers.listeners import name_listeners
from warehouse.importers.options import ImportOptions
from warehouse.importers.rejects import RejectBadRows, reject_bad_rows
from warehouse.importers.saving.scales import agreed_scale
from warehouse.importers.settling import settle_cells
from warehouse.importers.stream import (
    CATALOGUE_COLUMNS,
    COLUMNS,
    DETAILS,
    Listener,
    Scale,
    Stream,
    StreamKind,
)
from warehouse.importers.summary import Summary
from warehouse.links import without_credentials
from warehouse.schema.inputs import (
    DEFAULT_SOURCE,
    MAX_PLAYS,
    MAX_RATING,
    SHARED_SOURCE,
    SHORTEST_LISTEN_MS,
)
from warehouse.songs.names import MAX_KEY_LENGTH
from warehouse.text import counted, listed

_NAME_A_SONG = [
    *("song_id", "track_id", "spotify_id", "isrc", "mbid"),
    *("artist", "title", "link_name"),
]
_DESCRIBE_A_SONG = [
    *_NAME_A_SONG,
    *("credit", "artist_list", "other_credits", "genres", "location"),
    *(name for name in DETAILS if name != "avoid"),
]
# Ids are stored unchanged. Of a service's link, only the id in it is stored.
_IDS = {"playlist_id", "listener_id", "username", "owner", "song_id", "track_id", "spotify_id"}
# This finds a superset of the cells that need a change, far faster than Python could.
_MAY_HAVE_CREDENTIALS = "contains({0}, '=') OR contains({0}, '@') OR contains({0}, '://')"


def stage(
    workspace: Workspace,
    streams: Iterable[Stream],
    options: ImportOptions,
    summary: Summary,
    protected: ProtectedFiles,
    stored_scales: Mapping[str, Scale] | None = None,
) -> set[StreamKind]:
    """Create the view `staged` of all rows, reject bad rows, and return the kinds of rows found."""
    loaded = _load_all(workspace, streams)
    _remove_credentials(workspace, loaded)
    filled = [loaded[number] for (number,) in workspace.stream("SELECT DISTINCT stream FROM cells")]
    source = options.source or _own_source(filled, summary)
    scale = options.scale or agreed_scale(
        source, [(stored_scales or {}).get(source), *(stream.scale for stream in filled)]
    )
    _save_settings(workspace, options, source, scale, filled)
    workspace.duck.execute(f"SET VARIABLE shortest_listen_ms = {SHORTEST_LISTEN_MS}")
    workspace.run("import/staging/cell_values")
    settle_cells(workspace, options, summary)
    _complete_columns(workspace, CATALOGUE_COLUMNS)
    name_listeners(workspace, loaded, options, summary)
    workspace.run("import/staging/dates")
    workspace.run("import/staging/playlist_keys")
    workspace.run("import/staging/staged")
    if reject_bad_rows(workspace, loaded, options, summary, protected):
        workspace.run("import/staging/playlist_keys")  # Drop playlists that had only bad rows.
    skipped = workspace.stream(
        "SELECT skip, count(*) FROM all_cells WHERE skip IS NOT NULL GROUP BY skip ORDER BY skip"
    )
    _add_notes(summary, loaded, [f"Skipped {counted(rows, noun)}." for noun, rows in skipped])
    settle_copies(workspace, loaded, summary)
    note_missing_positions(workspace, loaded, summary)
    return {stream.kind for stream in loaded}


def stage_records(
    workspace: Workspace,
    streams: Iterable[Stream],
    options: ImportOptions,
    summary: Summary,
    protected: ProtectedFiles,
) -> RejectBadRows:
    """Load responses or events into the view `all_cells`.

    Return a function that rejects the bad rows. Call it once `row_faults` has been created.
    """
    loaded = _load_all(workspace, streams)
    _save_settings(workspace, options, options.source or DEFAULT_SOURCE, options.scale, [])
    _complete_columns(workspace, COLUMNS)
    workspace.run("import/staging/dates")
    _add_notes(summary, loaded, [])
    return partial(reject_bad_rows, workspace, loaded, options, summary, protected)


def _load_all(workspace: Workspace, streams: Iterable[Stream]) -> list[Stream]:
    workspace.run("import/staging/setup")
    return [_load(workspace, number, stream) for number, stream in enumerate(streams)]


def _add_notes(summary: Summary, streams: Sequence[Stream], skipped: list[str]) -> None:
    summary.notes += [*dict.fromkeys(note for stream in streams for note in stream.notes), *skipped]
    if unread := dict.fromkeys(column for stream in streams for column in stream.unread_columns):
        summary.notes.append(f"Did not read {counted(len(unread), 'column')}: {listed([*unread])}.")


def _own_source(streams: Sequence[Stream], summary: Summary) -> str:
    sources = sorted({stream.source or DEFAULT_SOURCE for stream in streams})
    if len(sources) > 1:
        raise BadInputError(
            f"These files belong to the sources {listed(sources)}. Import one set at a time."
        )
    source = sources[0] if sources else DEFAULT_SOURCE
    if source != DEFAULT_SOURCE:
        summary.notes.append(f"Used the source {source!r}.")
    return source


def _save_settings(
    workspace: Workspace,
    options: ImportOptions,
    source: str,
    scale: Scale | None,
    streams: Sequence[Stream],
) -> None:
    # A sync clears a column only if every file has it. A file without it says nothing about it.
    columns = [set(stream.columns) for stream in streams]
    clearable = sorted(set.intersection(*columns)) if options.sync and columns else []
    workspace.duck.execute("SET VARIABLE clearable = ?::VARCHAR[]", [clearable])
    low, high = scale or (None, None)
    settings = {
        "source": source,
        "only_source": options.source is not None,
        "low": low,
        "high": high,
        "shared_source": SHARED_SOURCE,
        "date_order": options.date_order,
        "all_are_libraries": options.library,
        "sync": options.sync,
        "max_key_length": MAX_KEY_LENGTH,
        "max_rating": MAX_RATING,
        "max_plays": MAX_PLAYS,
        "max_lengths": COLUMNS,
        "details": DETAILS,
    }
    values = ", ".join(f"${name} AS {name}" for name in settings)
    workspace.duck.execute(f"INSERT INTO settings BY NAME SELECT {values}", settings)


def _load(workspace: Workspace, number: int, stream: Stream) -> Stream:
    duck = workspace.duck
    names_playlists = "playlist_id" in stream.columns or "playlist_name" in stream.columns
    name = stream.name.encode(errors="replace").decode()  # A file's name need not be valid text.
    facts = [stream.kind, name, names_playlists, stream.has_whole_playlists, stream.exported_at]
    duck.execute(
        "INSERT INTO streams VALUES (?, ?, ?, ?, ?, ?, ?, NULL)",
        [number, *facts, stream.is_in_memory],
    )
    text_columns = dict.fromkeys(["fault", *stream.columns], "VARCHAR")
    workspace.load("incoming", {"line": "BIGINT", **text_columns}, stream.rows)
    for column in stream.columns:
        duck.execute(f"ALTER TABLE cells ADD COLUMN IF NOT EXISTS {column} VARCHAR")
    duck.execute(f"""
        INSERT INTO cells BY NAME
        SELECT {number} AS stream, line, trimmed(COLUMNS(* EXCLUDE line)) AS '\\0' FROM incoming;
        DROP TABLE incoming;
    """)
    if stream.listeners:
        workspace.load("incoming", dict.fromkeys(Listener._fields, "VARCHAR"), stream.listeners)
        duck.execute("INSERT INTO listener_details FROM incoming; DROP TABLE incoming")
    return stream


def _complete_columns(workspace: Workspace, names: Iterable[str]) -> None:
    """Create the view `all_cells`. A column that no file has is a constant NULL, at no cost."""
    present = workspace.duck.table("cells").columns
    cells = {name: name if name in present else "NULL::VARCHAR" for name in names}
    if "skip" in present:
        cells |= {name: f"if(skip IS NULL, {cells[name]}, NULL)" for name in _NAME_A_SONG}
    columns = [f"{cell} AS {name}" for name, cell in cells.items()]
    about_the_song = ", ".join(name for name in _DESCRIBE_A_SONG if name in present)
    workspace.duck.execute(f"""
        CREATE VIEW all_cells AS
        SELECT *, coalesce({", ".join(_NAME_A_SONG)}) IS NOT NULL AS has_song,
               [{about_the_song}]::VARCHAR AS song_text  -- The cast quotes what needs it.
        FROM (SELECT rowid AS row_id, stream, line, fault, {", ".join(columns)} FROM cells)
    """)


def _remove_credentials(workspace: Workspace, streams: Sequence[Stream]) -> None:
    """Remove the credentials from every link in `cells`, before anything reads or quotes it."""
    columns = sorted({column for stream in streams for column in stream.columns} - _IDS)
    if not columns:
        return
    checks = ", ".join(f"bool_or({_MAY_HAVE_CREDENTIALS.format(name)})" for name in columns)
    [found] = workspace.stream(f"SELECT {checks} FROM cells")
    for column in (name for name, has_any in zip(columns, found, strict=True) if has_any):
        cells = workspace.stream(
            f"SELECT DISTINCT {column} FROM cells WHERE {_MAY_HAVE_CREDENTIALS.format(column)}"
        )
        changes = ((old, new) for (old,) in cells if (new := without_credentials(old)) != old)
        workspace.load("safe_links", {"old": "VARCHAR", "new": "VARCHAR"}, changes)
        workspace.duck.execute(f"""
            UPDATE cells SET {column} = safe_links.new FROM safe_links WHERE {column} = old;
            DROP TABLE safe_links;
        """)
