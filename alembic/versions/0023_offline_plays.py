"""The time at which a service heard of a play that was made offline."""

import sqlalchemy as sa
from alembic import op

from warehouse.db.views import drop_views

revision = "0023"
down_revision = "0022"


def upgrade() -> None:
    op.add_column("plays", sa.Column("synced_at", sa.DateTime(timezone=True)))


def downgrade() -> None:
    drop_views(op.get_bind())
    op.drop_column("plays", "synced_at")
