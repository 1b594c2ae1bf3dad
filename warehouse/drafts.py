"""Write a file so that nobody sees half of it."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from warehouse.errors import BadInputError


@contextmanager
def whole_file(path: Path) -> Iterator[Path]:
    """A path to write to, which replaces `path` only once it is whole."""
    if path.is_dir() or not path.parent.is_dir():
        raise BadInputError(f"Cannot write {path}: name a file in a folder that exists.")
    with TemporaryDirectory(prefix=".segue-", dir=path.parent) as folder:
        yield (draft := Path(folder) / "draft")
        draft.replace(path)
