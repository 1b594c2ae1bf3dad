"""Explain why a song is in a list, by splitting its score into named shares."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from sqlalchemy import Connection

from jobs.models.base import Kind, Parts
from warehouse.catalog import NONE, Catalog
from warehouse.db.lookup import name_songs

SHOWN = 3  # How many reasons each account shows. The rest are summed into one row.
_ASKED = ("cue", "word")
# What each signal of `blend` means to a listener, and the kind of thing that it may name. The
# words after "|" are used when it names one.
SIGNAL_WORDS: dict[Kind, tuple[str, Kind | None]] = {
    "similar_playlists": ("in playlists like this one|in playlists like “{}”", "playlist"),
    "near": ("stands near your songs in other playlists", None),
    "follows": ("often follows these songs|often follows {}", "cue"),
    "precedes": ("often plays next to these songs|often plays just before {}", "cue"),
    "place": ("suits this point of a playlist", None),
    "style": ("same style", None),
    "same_artist": ("same artist|by {}, who is in this playlist", "artist"),
    "related_artist": ("in playlists with the same artists|by an artist close to {}", "artist"),
    "era": ("same era", None),
    "album": ("same album", None),
    "same_genre": ("same genre", None),
    "name": ("fits the playlist's name", None),
    "popular": ("a popular song or artist", None),
    "similar_listeners": ("liked by listeners with your taste", None),
    "playlists_of_taste": ("in playlists with songs that you like", None),
    "similar_song": ("goes with songs that you like|goes with {}", "cue"),
    "known_artist": ("by an artist you listen to|by {}, whom you listen to", "artist"),
    "skips": ("unlike the songs that you skip", None),
}


class Reason(NamedTuple):
    """One named share of a song's score.

    The score is broken down in two ways, called accounts. `asked` splits it by the query's cues and
    words, and `through` by what links them to the song. Each account's shares add up to 1.
    """

    account: str
    kind: str
    key: str | None
    name: str
    share: float


def reasons(connection: Connection, catalog: Catalog, parts: Sequence[Parts]) -> Iterator[Reason]:
    """Yield the largest shares of each account, followed by the sum of the rest."""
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
    """Return the key (or None) and the display name of one contributor to a score."""
    match kind:
        case "playlist":
            key = catalog.playlists.keys[which]
            return key, catalog.playlists.names[which] or key
        case "artist" if catalog.credits is not None:
            return None, catalog.credits.names[which]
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
    phrase, subject = SIGNAL_WORDS[kind]
    if subject is None or which == NONE:
        return None, phrase.partition("|")[0]
    key, name = _name(connection, catalog, subject, which)
    return key, phrase.partition("|")[2].format(name)
