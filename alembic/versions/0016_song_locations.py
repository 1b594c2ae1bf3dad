"""Keep people's file paths and links for their own source, and remove credentials from links.

Until now every import wrote `songs.location`, and nothing recorded which one did. So a location's
origin is judged by its root, which is its server or its top folders:

- A root is a catalogue's if nobody has most of its songs in a playlist, a rating or a play.
- A song with a collection's own id keeps its location, except in a home folder that is no
  catalogue's. A shared song keeps it only in a catalogue outside home folders, if nobody has it.
- Otherwise it goes to the source that has the most songs under its root and, among equals, the
  largest share of songs with a location. Outside home folders, the sources that have the song
  itself come first.
- If that leaves a tie, it is kept under the source '', for which nothing is exported.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator

import sqlalchemy as sa
from alembic import op

from warehouse.db.views import drop_views
from warehouse.links import without_credentials

revision = "0016"
down_revision = "0015"

_HOME = re.compile(r"(?:^|[/\\:])(?:home|users|documents and settings)[/\\:][^/\\:]+|^~", re.I)
_ROOT = re.compile(r"(?!file:)\w+://[^/]+|(?:file:/*|\w:)?(?:[/\\]+[^/\\]+(?=[/\\])){0,2}", re.I)
_HOLDINGS = """
    SELECT source, song_id FROM playlist_songs JOIN playlists ON playlists.id = playlist_id
    UNION SELECT source, song_id FROM ratings JOIN listeners ON listeners.id = listener_id
    UNION SELECT source, song_id FROM plays JOIN listeners ON listeners.id = listener_id
"""
# A link could reach these columns as a location or as a label. Each table has its identifying
# column, and a condition on its rows: a collection's own keys are never changed.
_TEXTS = [
    ("songs", "id", "true", ["location", "title", "credit", "album"]),
    ("songs", "id", "source = 'shared'", ["key"]),
    ("artists", "id", "true", ["name"]),
    ("song_aliases", "alias", "true", ["alias"]),
    ("song_credits", "song_id", "true", ["credit"]),
    ("playlists", "id", "true", ["name"]),
    ("runs", "id", "true", ["error"]),
    ("slots", "id", "true", ["error"]),
]
_UNIQUE = {"songs.key", "artists.name", "song_aliases.alias", "song_credits.credit"}


def upgrade() -> None:
    table = op.create_table(
        "song_locations",
        sa.Column("song_id", sa.Integer, nullable=False),
        sa.Column("source", sa.Text, nullable=False),
        sa.Column("location", sa.Text, nullable=False),
        sa.Column("owner", sa.Text),
        sa.ForeignKeyConstraint(
            ["song_id"], ["songs.id"], op.f("fk_song_locations_song_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("song_id", "source", name=op.f("pk_song_locations")),
    )
    connection = op.get_bind()
    if connection.dialect.name == "sqlite":
        op.execute("PRAGMA secure_delete = ON")
    else:
        _grant_as_on_songs(connection)
    for name, key, condition, columns in _TEXTS:
        for column in columns:
            _remove_credentials(connection, name, key, condition, column)
    op.bulk_insert(table, list(_personal_locations(connection)))
    op.execute("UPDATE songs SET location = NULL WHERE id IN (SELECT song_id FROM song_locations)")


def downgrade() -> None:
    drop_views(op.get_bind())
    op.execute("""
        UPDATE songs
        SET location = (SELECT min(l.location) FROM song_locations l WHERE song_id = songs.id)
        WHERE location IS NULL AND id IN (SELECT song_id FROM song_locations)
    """)
    op.drop_table("song_locations")


def _remove_credentials(
    connection: sa.Connection, table: str, key: str, condition: str, column: str
) -> None:
    """Rewrite a column's links. If a unique value is then taken, the row's number is added."""
    signs = " OR ".join(f"{column} LIKE '%{sign}%'" for sign in ("://", "=", "@"))
    query = f"SELECT {key}, {column} FROM {table} WHERE {condition} AND ({signs}) ORDER BY 1"
    changes = [
        {"row": row, "old": old, "new": new}
        for row, old in connection.execute(sa.text(query))
        if isinstance(old, str) and (new := without_credentials(old)) != old
    ]
    if not changes:
        return
    if f"{table}.{column}" in _UNIQUE:
        taken = set(connection.scalars(sa.text(f"SELECT {column} FROM {table} WHERE {condition}")))
        for number, change in enumerate(changes, 2):
            if change["new"] in taken:
                change["new"] += f" ({number})"
            taken.add(change["new"])
    update = f"UPDATE {table} SET {column} = :new WHERE {key} = :row AND {column} = :old"
    connection.execute(sa.text(update), changes)


def _personal_locations(connection: sa.Connection) -> Iterator[dict[str, object]]:
    """Yield the rows of `song_locations`, by the rules at the top of this file."""
    query = "SELECT id, source = 'shared', location FROM songs WHERE location IS NOT NULL"
    by_root = defaultdict(list)
    for song_id, is_shared, location in connection.execute(sa.text(query)):
        home = _HOME.search(str(location))
        if home or is_shared:
            root = home or _ROOT.match(str(location))
            by_root[root[0] if root else "", bool(home)].append((song_id, is_shared, location))
    if not by_root:
        return
    holders, shares = _holders(connection)
    if not shares:  # Nobody has any playlist, rating or play that a location could have come from.
        return
    for (_, is_home), located in by_root.items():
        songs_of = Counter(source for song_id, *_ in located for source in holders[song_id])
        is_catalogue = 2 * sum(not holders[song_id] for song_id, *_ in located) > len(located)
        for song_id, is_shared, location in located:
            if is_catalogue and not (is_shared and (is_home or holders[song_id])):
                continue
            candidates = (not is_home and holders[song_id]) or songs_of or shares
            merits = {source: (songs_of[source], shares[source]) for source in candidates}
            highest = max(merits.values(), default=None)
            best = [source for source, merit in merits.items() if merit == highest]
            is_known = len(best) == 1 and (songs_of or len(shares) == 1)
            yield {"song_id": song_id, "source": best[0] if is_known else "", "location": location}


def _holders(connection: sa.Connection) -> tuple[dict[int, list[str]], dict[str, float]]:
    """Return the sources that have each located song, and each source's share of such songs."""
    query = f"""
        SELECT held.source, CASE WHEN location IS NOT NULL THEN song_id END, count(*)
        FROM ({_HOLDINGS}) held JOIN songs ON songs.id = song_id GROUP BY 1, 2
    """
    holders, located, held = defaultdict(list), Counter[str](), Counter[str]()
    for source, song_id, songs in connection.execute(sa.text(query)):
        held[source] += songs
        if song_id is not None:
            holders[song_id].append(source)
            located[source] += 1
    return holders, {source: located[source] / held[source] for source in held}


def _grant_as_on_songs(connection: sa.Connection) -> None:
    """A role that could read or import songs needs the same rights on the new table."""
    rights = sa.text("""
        SELECT privilege_type,
               CASE grantee WHEN 0 THEN 'PUBLIC' ELSE grantee::regrole::text END
        FROM pg_class, aclexplode(relacl) WHERE oid = 'songs'::regclass AND grantee <> relowner
    """)
    for right, role in connection.execute(rights).all():
        grant = f"GRANT {right} ON song_locations TO {role}"
        connection.execute(sa.text(grant.replace(":", r"\:")))
