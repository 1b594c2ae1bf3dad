"""What the user can choose about an import."""

import io
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from warehouse.errors import BadInputError
from warehouse.importers.stream import Scale
from warehouse.schema.inputs import MAX_RATING, SHARED_SOURCE
from warehouse.text.names import MAX_SOURCE_LENGTH


@dataclass(frozen=True)
class ImportOptions:
    source: str | None = None  # The namespace of the files' own ids. Else theirs, or the default.
    replace: bool = False  # Even a playlist known only by name that would lose most of its songs.
    sync: bool = False  # Remove what the source has and the input no longer does.
    force: bool = False  # Even a suspiciously large share of it.
    dry_run: bool = False
    encoding: str | None = None  # Recognised, unless given.
    date_order: Literal["dmy", "mdy"] | None = None  # Inferred from each file, unless given.
    format: str | None = None  # Recognised from each file, unless given.
    title_first: bool | None = None  # Whether M3U has "Title - Artist". Inferred, unless given.
    library: bool = False  # Mark every playlist as a library.
    columns: Mapping[str, str] = field(default_factory=dict)  # The header that holds each column.
    scale: Scale | None = None  # The format's or the source's, unless given.
    skip_bad_rows: bool = False
    rejects: Path | None = None  # Where the skipped rows are written.

    def __post_init__(self) -> None:
        if self.source is not None and not (
            0 < len(self.source) <= MAX_SOURCE_LENGTH and self.source.isprintable()
        ):
            raise BadInputError(f"--source needs 1 to {MAX_SOURCE_LENGTH} printable characters.")
        if self.source == SHARED_SOURCE:
            raise BadInputError(
                f"The source {SHARED_SOURCE!r} is kept for songs known by their names. "
                "Choose another --source."
            )
        if self.force and not self.sync:
            raise BadInputError("--force applies only to --sync.")
        if self.rejects and not self.skip_bad_rows:
            raise BadInputError("--rejects applies only to --skip-bad-rows.")
        if self.skip_bad_rows and self.sync:
            raise BadInputError("--sync would remove what --skip-bad-rows skips. Use only one.")
        if self.scale and not -MAX_RATING <= self.scale[0] < self.scale[1] <= MAX_RATING:
            raise BadInputError(f"--scale must go from low to high, within ±{MAX_RATING:,}.")
        try:
            io.TextIOWrapper(io.BytesIO(), self.encoding)
        except LookupError:
            raise BadInputError(
                f"--encoding {self.encoding!r} is unknown. Examples: utf-8, utf-16, cp1252."
            ) from None
