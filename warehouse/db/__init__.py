"""Connections, locks, migrations, look-ups, and DuckDB's workspace."""
