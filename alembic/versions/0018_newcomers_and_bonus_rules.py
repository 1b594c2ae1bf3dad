"""Serve every newcomer from `popular_songs`, and state the bonus rule in every stored study.

New listeners were served a list under the id 0. A popular song had a row for each of its versions,
which the views now find by themselves. A design that named no bonus rule had the paper's.
"""

import json
from typing import Any

import sqlalchemy as sa
from alembic import op

from warehouse.db.views import drop_views

revision = "0018"
down_revision = "0017"

# This sentence does not say how choices are counted, so the rule's own wording was shown instead.
_INCOMPLETE_WORDING = "You earn a bonus of {amount} for every {per_correct} correct choices."


def upgrade() -> None:
    execute = op.get_bind().execute
    drop_views(op.get_bind())
    of_playlists = execute(sa.text("SELECT DISTINCT run_id, rank, song_id FROM popular_songs"))
    rows = [row._asdict() | {"unit": "playlist"} for row in of_playlists]
    of_listeners = sa.text("""
        SELECT run_id, song_ids FROM fits f
        JOIN listener_lists l ON l.fit_id = f.id AND listener_id = 0
    """)
    for run_id, songs in {row.run_id: row.song_ids for row in execute(of_listeners)}.items():
        rows += [
            {"run_id": run_id, "rank": rank, "song_id": song_id, "unit": "listener"}
            for rank, song_id in enumerate(
                json.loads(songs) if isinstance(songs, str) else songs, 1
            )
        ]
    op.execute("DELETE FROM listener_lists WHERE listener_id = 0")
    _refill_popular_songs("release_id", sa.Column("unit", sa.Text, nullable=False), rows)
    _state_bonus_rules()


def downgrade() -> None:
    drop_views(op.get_bind())
    query = "SELECT run_id, rank, song_id, song_id AS release_id FROM popular_songs"
    rows = op.get_bind().execute(sa.text(f"{query} WHERE unit = 'playlist'"))
    column = sa.Column("release_id", sa.Integer, nullable=False)
    _refill_popular_songs("unit", column, [row._asdict() for row in rows])


def _refill_popular_songs(old: str, new: sa.Column[Any], rows: list[dict[str, Any]]) -> None:
    """Replace one column of the primary key, and all rows. The table keeps its grants."""
    op.execute("DELETE FROM popular_songs")
    with op.batch_alter_table("popular_songs") as table:
        table.drop_constraint(op.f("pk_popular_songs"), type_="primary")
        table.drop_column(old)
        table.add_column(new)
        table.create_primary_key(op.f("pk_popular_songs"), ["run_id", "rank", new.name])
    names = ["run_id", "rank", "song_id", new.name]
    op.bulk_insert(sa.table("popular_songs", *map(sa.column, names)), rows)


def _state_bonus_rules() -> None:
    """Only the design is rewritten. The frozen file, whose hash is preregistered, is not."""
    execute = op.get_bind().execute
    for study_id, text in execute(sa.text("SELECT id, design FROM studies")).all():
        if not text or (bonus := (design := json.loads(text)).get("bonus")) is None:
            continue
        stated = {"rule": "paper"} | bonus
        if bonus.get("wording") == _INCOMPLETE_WORDING:
            stated["wording"] = ""
        if stated != bonus:
            execute(
                sa.text("UPDATE studies SET design = :design WHERE id = :id"),
                {"id": study_id, "design": json.dumps(design | {"bonus": stated})},
            )
