"""Why a song is in a list: a model's parts of its score, as shares and by name."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from sqlalchemy import Connection

from jobs.models.base import Kind, Parts
from warehouse.catalog import Catalog
from warehouse.db.lookup import name_songs

SHOWN = 3  # Of each account. The rest are summed.
_ASKED = ("cue", "word")


class Reason(NamedTuple):
    """The shares of account `asked` add up to 1, and so do those of account `through`."""

    account: str
    kind: str
    key: str | None
    name: str
    share: float


def reasons(connection: Connection, catalog: Catalog, parts: Sequence[Parts]) -> Iterator[Reason]:
    for account in ("asked", "through"):
        terms = [
            (float(amounts[at]), kind, which[at])
            for kind, which, amounts in parts
            if (kind in _ASKED) == (account == "asked")
            for at in np.flatnonzero(amounts)
        ]
        terms.sort(key=lambda term: -term[0])
        total = sum(amount for amount, _, _ in terms)
        shown = SHOWN + (len(terms) == SHOWN + 1)
        for amount, kind, which in terms[:shown]:
            yield Reason(account, kind, *_name(connection, catalog, kind, which), amount / total)
        if rest := [amount for amount, _, _ in terms[shown:]]:
            yield Reason(account, "other", None, f"{len(rest)} more", sum(rest) / total)


def _name(
    connection: Connection, catalog: Catalog, kind: Kind, which: int
) -> tuple[str | None, str]:
    """Its key, if it has one, and what to call it."""
    match kind:
        case "playlist":
            key = catalog.playlists.keys[which]
            return key, catalog.playlists.names[which] or key
        case "cue" | "artist":
            song = which if kind == "cue" else catalog.artists[[which]].indices[0]
            key = catalog.songs.keys[song]
            found = name_songs(connection, [int(catalog.songs.ids[song])]).values()
            artist, title = next(((each.artist, each.title) for each in found), (None, None))
            if kind == "artist":
                return None, artist or ""
            return key, " - ".join(filter(None, [artist, title])) or key
        case "genre":
            return None, catalog.genre_names[which]
        case "word":
            return None, str(which)
        case "popularity":
            return None, "whatever the cues"
