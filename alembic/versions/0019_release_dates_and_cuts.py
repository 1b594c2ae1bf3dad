"""Songs' release dates, and the time at which a night's test cut the data."""

import sqlalchemy as sa
from alembic import op

from warehouse.db.views import drop_views

revision = "0019"
down_revision = "0018"

_SCORES = ("playlist_scores", "listener_scores")
_YEAR_ON_SQLITE = """
    CREATE TRIGGER segue_year_{name} AFTER {event} ON songs
    WHEN CAST(strftime('%Y', NEW.released) AS INTEGER) <> coalesce(NEW.year, 0)
    BEGIN UPDATE songs SET year = strftime('%Y', released) WHERE id = NEW.id; END
"""
_YEAR_ON_POSTGRES = """
    CREATE FUNCTION set_year() RETURNS trigger LANGUAGE plpgsql
    AS $$ BEGIN NEW.year := date_part('year', NEW.released); RETURN NEW; END $$;
    CREATE TRIGGER segue_year BEFORE INSERT OR UPDATE OF released, year ON songs
    FOR EACH ROW WHEN (NEW.released IS NOT NULL) EXECUTE FUNCTION set_year()
"""


def upgrade() -> None:
    op.add_column("songs", sa.Column("released", sa.Date))
    if op.get_bind().dialect.name == "sqlite":
        for name, event in {"insert": "INSERT", "update": "UPDATE OF released, year"}.items():
            op.execute(_YEAR_ON_SQLITE.format(name=name, event=event))
    else:
        op.execute(_YEAR_ON_POSTGRES)
    for table in _SCORES:
        op.add_column(table, sa.Column("cut", sa.DateTime(timezone=True)))


def downgrade() -> None:
    drop_views(op.get_bind())
    if op.get_bind().dialect.name == "sqlite":
        op.execute("DROP TRIGGER segue_year_insert")
        op.execute("DROP TRIGGER segue_year_update")
    else:
        op.execute("DROP FUNCTION set_year CASCADE")
    op.drop_column("songs", "released")
    for table in _SCORES:
        op.drop_column(table, "cut")
