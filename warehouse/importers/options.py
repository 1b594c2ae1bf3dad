"""What the user can choose about an import."""

import io
from dataclasses import dataclass
from typing import Literal

from warehouse.errors import BadInputError
from warehouse.names import MAX_SOURCE_LENGTH
from warehouse.schema.catalogue import DEFAULT_SOURCE, SHARED_SOURCE


@dataclass(frozen=True)
class ImportOptions:
    source: str = DEFAULT_SOURCE  # The namespace of the files' own ids.
    replace: bool = False  # Even a playlist known only by name that would lose most of its songs.
    sync: bool = False  # Remove what the source has and the input no longer does.
    force: bool = False  # Even a suspiciously large share of it.
    dry_run: bool = False
    encoding: str | None = None  # Recognised, unless given.
    date_order: Literal["dmy", "mdy"] | None = None  # Inferred from each file, unless given.
    format: str | None = None  # Recognised from each file, unless given.
    title_first: bool | None = None  # Whether M3U has "Title - Artist". Inferred, unless given.
    library: bool = False  # Mark every playlist as a library.

    def __post_init__(self) -> None:
        if not (0 < len(self.source) <= MAX_SOURCE_LENGTH and self.source.isprintable()):
            raise BadInputError(f"--source needs 1 to {MAX_SOURCE_LENGTH} printable characters.")
        if self.source == SHARED_SOURCE:
            raise BadInputError(
                f"The source {SHARED_SOURCE!r} is kept for songs known by their names. "
                "Choose another --source."
            )
        if self.force and not self.sync:
            raise BadInputError("--force applies only to --sync.")
        try:
            io.TextIOWrapper(io.BytesIO(), self.encoding)
        except LookupError:
            raise BadInputError(
                f"--encoding {self.encoding!r} is unknown. Examples: utf-8, utf-16, cp1252."
            ) from None
