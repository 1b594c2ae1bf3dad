"""Settle the cells whose meaning depends on other cells, rows or files, before they are checked."""

from warehouse.db.workspace import Workspace
from warehouse.importers.options import ImportOptions
from warehouse.importers.stream import PRIVATE_PLAY
from warehouse.importers.summary import Summary
from warehouse.text import listed

# Each statement runs if some file has the column that is its key, and needs the columns before it.
_STATEMENTS = {
    "time_of_day": (
        ["played_at", "rated_at"],
        """
        CREATE MACRO with_clock(day, clock) AS
            coalesce(regexp_replace(day, '[T ]0?0:00(:00)?$', '') || ' ' || clock, day);
        UPDATE cells SET
            played_at = with_clock(played_at, time_of_day),
            rated_at = with_clock(rated_at, time_of_day)
        """,
    ),
    # The option names the owner of one person's export, whatever their account is called.
    "username": (
        ["listener_id"],
        """
        UPDATE cells SET listener_id = username WHERE username IS NOT NULL
            AND (getvariable('listener') IS NULL
                OR (SELECT count(DISTINCT username) > 1 FROM cells))
        """,
    ),
    # One person's list of songs has some that they have not rated yet.
    "rating": (
        ["listener_id", "skip"],
        """
        UPDATE cells SET skip = 'unrated song'
        WHERE coalesce(rating, listener_id, skip) IS NULL
            AND stream IN (SELECT stream FROM streams WHERE kind = 'ratings')
        """,
    ),
    "incognito_mode": (
        ["skip"],
        f"UPDATE cells SET skip = '{PRIVATE_PLAY}' WHERE skip IS NULL AND truth_in(incognito_mode)",
    ),
    # ListenBrainz's feedback has no names, only an id that its listens of the song have too.
    "msid": (
        ["artist", "title", "mbid", "skip"],
        """
        UPDATE cells SET artist = listen.artist, title = listen.title
        FROM (SELECT DISTINCT ON (msid) msid, artist, title FROM cells WHERE title NOTNULL) listen
        WHERE cells.msid = listen.msid AND cells.title IS NULL;
        UPDATE cells SET skip = 'unidentified vote'
        WHERE msid IS NOT NULL AND coalesce(title, mbid, skip, fault) IS NULL
        """,
    ),
    # The file's other durations show whether 1.243 and 1,243 are thousands or a fraction.
    "duration": (
        [],
        r"""
        UPDATE cells SET duration = CASE
            WHEN has_commas THEN replace(duration, '.', '')
            WHEN contains(duration, ',') THEN replace(duration, ',', '')
            ELSE duration || '0'
        END
        FROM (
            SELECT stream, bool_or(regexp_matches(duration, ',(\d\d?|\d{4,})$')) AS has_commas,
                bool_or(regexp_full_match(duration, '\d+\.(\d\d?|\d{4,})|\d{3}\.\d+')) AS has_points
            FROM cells GROUP BY stream HAVING has_commas <> has_points
        ) habits
        WHERE cells.stream = habits.stream
            AND regexp_full_match(duration, '[1-9]\d?(\.\d{3}(,\d+)?|,\d{3}(\.\d+)?)')
        """,
    ),
}


def settle_cells(workspace: Workspace, options: ImportOptions, summary: Summary) -> None:
    duck = workspace.duck
    given = duck.table("cells").columns
    duck.execute("SET VARIABLE listener = ?", [options.listener])
    for column, (needed, statement) in _STATEMENTS.items():
        if column in given:
            for name in needed:
                duck.execute(f"ALTER TABLE cells ADD COLUMN IF NOT EXISTS {name} VARCHAR")
            duck.execute(statement)
    if "may_be_podcast" in given:
        shows = [name for (name,) in workspace.run("import/staging/podcasts").fetchall()]
        if shows:
            summary.notes.append(
                f"Took {listed(shows, 50)} for podcasts, going by their plays' lengths and titles. "
                'If they are music, put "music" in the names of the files and import them again.'
            )
