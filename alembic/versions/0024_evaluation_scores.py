"""Test scores for evaluations as well as nights, and labels that tell a model's settings apart."""

import json
from collections import defaultdict

import sqlalchemy as sa
from alembic import op

from warehouse.db.views import drop_views

revision = "0024"
down_revision = "0023"

_SCORES = ("playlist_scores", "listener_scores")


def upgrade() -> None:
    op.add_column("fits", sa.Column("label", sa.Text))
    _label_earlier_fits(op.get_bind())
    for name in _SCORES:
        with op.batch_alter_table(name) as table:
            table.alter_column("ndcg", nullable=True)
            table.add_column(sa.Column("rmse", sa.Double))
            table.add_column(sa.Column("f1", sa.Double))


def downgrade() -> None:
    drop_views(op.get_bind())
    of_nights = "SELECT f.id FROM fits f JOIN runs r ON r.id = f.run_id WHERE r.kind = 'nightly'"
    for name in _SCORES:
        op.execute(f"DELETE FROM {name} WHERE fit_id NOT IN ({of_nights})")
        with op.batch_alter_table(name) as table:
            table.drop_column("f1")
            table.drop_column("rmse")
            table.alter_column("ndcg", nullable=False)
    op.execute("ALTER TABLE fits DROP COLUMN label")


def _label_earlier_fits(connection: sa.Connection) -> None:
    tried: dict[tuple[int, str], dict[int, dict[str, object]]] = defaultdict(dict)
    for fit in connection.execute(sa.text("SELECT id, run_id, model, params FROM fits")):
        tried[fit.run_id, fit.model][fit.id] = json.loads(fit.params)
    labelling = sa.text("UPDATE fits SET label = :label WHERE id = :id")
    for (_, model), settings in tried.items():
        for fit_id, params in settings.items():
            varied = [
                f"{name}={str(value).lower() if isinstance(value, bool) else value}"
                for name, value in params.items()
                if any(other.get(name) != value for other in settings.values())
            ]
            if varied:
                connection.execute(labelling, {"label": " ".join([model, *varied]), "id": fit_id})
