"""What the user can choose about an import.

Each option is declared here alone. The Python API, the command's flags and the import steps of a
schedule all derive from these fields.
"""

import io
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from warehouse.errors import BadInputError
from warehouse.importers.stream import Scale
from warehouse.songs.names import MAX_KEY_LENGTH, MAX_SOURCE_LENGTH
from warehouse.wording import option

_NUMBER = r"\s*(-?[0-9]+(?:\.[0-9]+)?)\s*"


def _help(text: str) -> dict[str, str]:
    return {"help": text}


@dataclass(frozen=True)
class ImportOptions:
    source: str | None = field(
        default=None,
        metadata=_help("A name for the collection, which keeps its keys apart from others'."),
    )
    replace: bool = field(
        default=False,
        metadata=_help("Replace a playlist of the same name, even if it would lose most songs."),
    )
    sync: bool = field(
        default=False, metadata=_help("Remove what the source has stored and the input lacks.")
    )
    force: bool = field(
        default=False, metadata=_help("Let a sync remove a suspiciously large share of the source.")
    )
    dry_run: bool = field(
        default=False, metadata=_help("Check the input and count the changes, but store nothing.")
    )
    encoding: str | None = field(
        default=None, metadata=_help("The files' text encoding if it is not UTF-8, such as cp1252.")
    )
    date_order: Literal["dmy", "mdy"] | None = field(
        default=None, metadata=_help("Whether the day or the month is first in 01/02/2024.")
    )
    format: str | None = field(
        default=None, metadata=_help("The files' format, if it is not recognised.")
    )
    sheet: str | None = field(
        default=None, metadata=_help("The sheet to read, in a workbook that has several.")
    )
    title_first: bool | None = field(
        default=None,
        metadata=_help('Whether M3U and PLS have "Title - Artist", if that is not recognised.'),
    )
    library: bool = field(
        default=False,
        metadata=_help("Mark the playlists as libraries, which models do not learn from."),
    )
    columns: Mapping[str, str] = field(
        default_factory=dict,
        metadata=_help("Which of your headers holds one of Segue's columns."),
    )
    scale: Scale | None = field(
        default=None, metadata=_help("The lowest and the highest rating, as in 1-5.")
    )
    skip_bad_rows: bool = field(
        default=False, metadata=_help("Set bad rows aside in a file, and import the rest.")
    )
    rejects: Path | None = field(
        default=None, metadata=_help("The file for those rows. The default is segue-rejects.csv.")
    )
    listener: str | None = field(
        default=None,
        metadata=_help(
            "Whose plays, ratings or playlists they are, if the rows do not say. "
            'For all but plain playlists, the default is "me".'
        ),
    )

    def __post_init__(self) -> None:
        from warehouse.schema.inputs import MAX_RATING, SHARED_SOURCE  # `--help` must not wait.

        if self.source is not None and not (
            0 < len(self.source) <= MAX_SOURCE_LENGTH and self.source.isprintable()
        ):
            raise BadInputError(
                f"{option('source')} needs 1 to {MAX_SOURCE_LENGTH} printable characters."
            )
        if self.source == SHARED_SOURCE:
            raise BadInputError(
                f"The source {SHARED_SOURCE!r} is kept for songs known by their names. "
                f"Choose another {option('source')}."
            )
        if self.listener is not None and not (
            0 < len(self.listener.strip()) <= MAX_KEY_LENGTH and self.listener.isprintable()
        ):
            raise BadInputError(
                f"{option('listener')} needs 1 to {MAX_KEY_LENGTH} printable characters."
            )
        if self.force and not self.sync:
            raise BadInputError(f"{option('force', True)} applies only to {option('sync', True)}.")
        if self.rejects and not self.skip_bad_rows:
            raise BadInputError(
                f"{option('rejects')} applies only to {option('skip_bad_rows', True)}."
            )
        if self.skip_bad_rows and self.sync:
            raise BadInputError(
                f"{option('sync', True)} would remove what {option('skip_bad_rows', True)} skips. "
                "Use only one."
            )
        if self.scale and not -MAX_RATING <= self.scale[0] < self.scale[1] <= MAX_RATING:
            raise BadInputError(
                f"{option('scale')} must go from low to high, within ±{MAX_RATING:,}."
            )
        try:
            io.TextIOWrapper(io.BytesIO(), self.encoding)
        except LookupError:
            raise BadInputError(
                f"{option('encoding')} {self.encoding!r} is unknown. Examples: utf-8, utf-16, "
                "cp1252."
            ) from None


def parse_scale(text: str) -> Scale:
    """Read a rating scale as people write it.

    >>> parse_scale("0.5-5"), parse_scale("-10-10")
    ((0.5, 5.0), (-10.0, 10.0))
    """
    if not (match := re.fullmatch(f"{_NUMBER}[-–]{_NUMBER}", text)):
        raise BadInputError(
            f"{option('scale')} takes the lowest and highest rating, as in 1-5: {text!r}."
        )
    return float(match[1]), float(match[2])
