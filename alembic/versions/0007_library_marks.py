"""`playlists.was_library`, by which a mark that the user took off differs from one never made."""

import logging
import re

import sqlalchemy as sa
from alembic import op

revision = "0007"
down_revision = "0006"

log = logging.getLogger("warehouse.db.migrations")

# The rule for libraries, as it was at this revision.
_SONGS = 1000
_NAME = re.compile(
    r"(my|your)?(liked(songs|tracks|music)?|(saved|loved)(songs|tracks)|starred"
    r"|(music|itunes)?library)"
)
_SHOWN = 20


def upgrade() -> None:
    """A playlist that meets the rule but has no mark may have had it taken off, so it stays so."""
    op.add_column(
        "playlists", sa.Column("was_library", sa.Boolean, nullable=False, server_default=sa.false())
    )
    op.execute("UPDATE playlists SET was_library = true WHERE is_library")
    execute = op.get_bind().execute
    large = execute(
        sa.text(f"""
            SELECT p.id, p.source, p.key, count(DISTINCT song_id) AS songs
            FROM playlists p JOIN playlist_songs ON playlist_id = p.id
            WHERE NOT is_library AND p.id IN (
                SELECT playlist_id FROM playlist_songs GROUP BY 1 HAVING count(*) >= {_SONGS}
            )
            GROUP BY p.id HAVING count(DISTINCT song_id) >= {_SONGS}
            ORDER BY songs DESC, p.id
        """)
    ).all()
    names = execute(sa.text("SELECT id, name FROM playlists WHERE NOT is_library AND name <> ''"))
    named = [row for row in names if _NAME.fullmatch(re.sub(r"[\W_]", "", str(row.name).lower()))]
    if exempt := [{"id": row.id} for row in [*large, *named]]:
        execute(sa.text("UPDATE playlists SET was_library = true WHERE id = :id"), exempt)
    if large:
        log.warning(
            "These large playlists are not marked as libraries, and are left so: %s%s. They slow "
            "every night. To mark them all, run this SQL: "
            "UPDATE playlists SET is_library = true WHERE id IN (SELECT playlist_id FROM "
            "playlist_songs GROUP BY 1 HAVING count(DISTINCT song_id) >= %d)",
            ", ".join(f"{p.key!r} in {p.source!r} ({p.songs:,} songs)" for p in large[:_SHOWN]),
            f" and {len(large) - _SHOWN:,} more" if len(large) > _SHOWN else "",
            _SONGS,
        )


def downgrade() -> None:
    op.drop_column("playlists", "was_library")
