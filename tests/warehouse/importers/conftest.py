from pathlib import Path

import pytest

from warehouse.importers import ImportOptions, import_files


@pytest.fixture
def load(database):
    """Import files' contents: one, saved as `mix.csv`, or several by name."""

    def load(kind, contents, **options):
        files = contents if isinstance(contents, dict) else {"mix.csv": contents}
        for name, content in files.items():
            Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return import_files(database, kind, list(map(Path, files)), ImportOptions(**options))

    return load
