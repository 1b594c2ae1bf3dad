"""Tokens for the HTTP API."""

from segue.api.base import ApiBase, Key, as_key
from segue.api.table import Table


class Tokens:
    """The tokens that `serve` accepts. Reach them as `db.tokens`."""

    def __init__(self, db: ApiBase) -> None:
        self._db = db

    def create(self, name: str, *, listener: Key | None = None, source: str | None = None) -> str:
        """Return a new token. Only its hash is stored, so it cannot be shown again.

        Args:
            name: What to call it, so that it can be revoked.
            listener: Let it reach only this listener's data. Without this it reaches everything.
            source: The listener's source. A listener who is not stored yet is added to it.
        """
        from warehouse.importers import ImportOptions
        from warehouse.tokens import create_token

        whose = ImportOptions(source=source, listener=as_key(listener))  # This checks both.
        return create_token(
            self._db._storage, name, whose.listener and whose.listener.strip(), source
        )

    def list(self) -> Table:
        """Return each token's name, its listener if it has one, and when it was created."""
        from warehouse.tokens import list_tokens

        return Table(*list_tokens(self._db._storage))

    def revoke(self, name: str) -> None:
        """Delete the token with this name. The next request with it is refused."""
        from warehouse.tokens import revoke_token

        revoke_token(self._db._storage, name)
