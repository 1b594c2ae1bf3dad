"""The `Database`, which is the way into everything else."""

import shutil
import tempfile
import weakref
from collections.abc import Callable
from pathlib import Path
from typing import Self

from segue.api.base import File, Overrides
from segue.api.experiments import Experiments
from segue.api.importing import Importing
from segue.api.operating import Operating
from segue.api.reporting import Reporting
from segue.api.running import Running
from segue.api.serving import Serving
from segue.api.studies import Studies
from segue.api.tokens import Tokens


class Database(Importing, Running, Serving, Reporting, Operating):
    """A Segue database, with the settings for its jobs. Get one from `connect` or `temporary`.

    Every call has its own connection and transaction, so threads may share it.
    """

    _delete: Callable[[], object] | None = None

    @property
    def studies(self) -> Studies:
        """User studies: create, serve, analyse."""
        return Studies(self)

    @property
    def experiments(self) -> Experiments:
        """A/B tests: create, analyse, stop."""
        return Experiments(self)

    @property
    def tokens(self) -> Tokens:
        """The tokens of the HTTP API: create, list, revoke."""
        return Tokens(self)

    def serve(self, *, host: str = "127.0.0.1", port: int = 8040) -> None:
        """Serve the HTTP API until interrupted.

        Args:
            host: The address to listen on. The default can be reached only from this machine.
            port: The port, or 0 for any free one.
        """
        from segue.server import serve

        serve(self, host, port)

    @property
    def url(self) -> str:
        """The database's URL, with any password hidden."""
        return str(self._unchecked)

    def close(self) -> None:
        """Delete a temporary database now. Any other needs no closing."""
        if self._delete:
            self._delete()
        vars(self).pop("_storage", None)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"<segue.Database {self.url}>"


def connect(
    url: str | None = None, *, config: File | None = None, settings: Overrides = ()
) -> Database:
    """Return the database at `url`. It need not exist yet: the first import creates it.

    Args:
        url: As in "sqlite:///segue.db" or "postgresql://user@host/music". The default is
            `SEGUE_DB`, else `db` in the configuration file, else "sqlite:///segue.db".
        config: The configuration file. The default is `segue.toml`, if there is one.
        settings: Overrides of that file, as in `{"run.top": 50, "nmf.factors": 20}`.
    """
    return Database(url, config=config, settings=settings)


def temporary(*, config: File | None = None, settings: Overrides = ()) -> Database:
    """Return a new, empty SQLite database to try things in. The arguments are those of `connect`.

    It is deleted by `close`, at the end of a `with` block, or when nothing refers to it any more.
    """
    folder = tempfile.mkdtemp(prefix="segue-temporary-")
    try:
        database = connect(
            f"sqlite:///{Path(folder, 'segue.db')}", config=config, settings=settings
        )
    except BaseException:
        shutil.rmtree(folder)
        raise
    database._delete = weakref.finalize(database, shutil.rmtree, folder, ignore_errors=True)
    database.upgrade()
    return database
