"""Explain why a song is in a list, by splitting its score into named shares."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from sqlalchemy import Connection, select

from jobs.models.base import Parts, Words
from jobs.serving.asking import UnitQueries
from jobs.serving.store import FittedModel
from warehouse.data.arrays import NONE
from warehouse.data.catalog import Catalog
from warehouse.lookup import SongName, name_songs
from warehouse.schema.inputs import listeners, playlists
from warehouse.text import song_label
from warehouse.units import Unit

SHOWN = 3  # How many reasons each account shows. The rest are summed into one row.
_OPENED = 50  # How many of the rest the operator can open that row to see.
_ASKED = ("cue", "word")
_OF_A_STAND_IN = {"newer_song": Words("same artist", "by the same artist as {}", "cue")}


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


class Subject(NamedTuple):
    """The song, playlist or artist that a reason names, with the words around that name."""

    kind: str
    source: str | None
    key: str | None
    name: str
    before: str = ""
    after: str = ""


class TracedReason(Reason):
    """A reason for the operator's pages, with its subject, or else the reasons that it sums up."""

    subject: Subject | None = None
    rest: Sequence[Reason] = ()

    def _asdict(self) -> dict[str, Any]:
        return super()._asdict() | {"subject": self.subject, "rest": self.rest}


class _Term(NamedTuple):
    share: float
    kind: str
    which: Any


def explain_songs(
    connection: Connection,
    fitted: FittedModel,
    asked: UnitQueries,
    song_ids: Sequence[int],
    is_operator: bool,
) -> dict[int, list[Reason]]:
    """Return the reasons for each of these songs in one query's list, by the song's id.

    They are empty if the model gives none. Only the operator is told of other people's playlists,
    and gets each as a `TracedReason`.
    """
    scorer, catalog, _ = fitted
    numbers = catalog.song_numbers(np.array(song_ids, np.int64)).tolist()
    ids = {song: i for song, i in zip(numbers, song_ids, strict=True) if song != NONE}
    scored = [song for song in ids if song not in asked.stands_for]
    parts = dict(zip(scored, scorer.explain_all(asked.queries, scored), strict=True))
    namer = _Namer(connection, catalog, asked, is_operator, {**scorer.words, **_OF_A_STAND_IN})
    return {
        song_id: [*namer.reasons(parts[song] if song in parts else [_by_artist(song)])]
        for song, song_id in ids.items()
    }


def shelf_reason(phrase: str, song: SongName) -> list[Reason]:
    """A shelf gives one reason for a song, as `served_shelves` does."""
    return [
        Reason(
            "through", "shelf", None, phrase.replace("{artist}", song.artist or "this artist"), 1.0
        )
    ]


def _by_artist(stand_in: int) -> Parts:
    return Parts("newer_song", np.array([stand_in]), np.ones(1))


@dataclass(frozen=True)
class _Namer:
    """Puts the parts of scores into words for one playlist or listener."""

    connection: Connection
    catalog: Catalog
    asked: UnitQueries
    is_operator: bool
    words: Mapping[str, Words]
    _subjects: dict[tuple[str, int], Subject | None] = field(default_factory=dict)

    def reasons(self, parts: Sequence[Parts]) -> Iterator[Reason]:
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
            shares = [_Term(amount / total, kind, which) for amount, kind, which in terms]
            yield from self._largest(account, shares, SHOWN, self.is_operator)

    def _largest(
        self, account: str, terms: Sequence[_Term], most: int, opens: bool
    ) -> Iterator[Reason]:
        shown = most + (len(terms) == most + 1)
        for share, kind, which in terms[:shown]:
            subject = self._subject(kind, which)
            name = subject.before + subject.name + subject.after if subject else "someone else's"
            reason = Reason(account, kind, subject.key if subject else None, name, share)
            yield self._traced(reason, subject if subject and subject.kind else None, ())
        if rest := terms[shown:]:
            summed = Reason(account, "other", None, f"{len(rest)} more", sum(t.share for t in rest))
            opened = [*self._largest(account, rest, _OPENED, False)] if opens else []
            yield self._traced(summed, None, opened)

    def _traced(self, reason: Reason, subject: Subject | None, rest: Sequence[Reason]) -> Reason:
        if not self.is_operator:
            return reason
        traced = TracedReason(*reason)
        traced.subject, traced.rest = subject, rest
        return traced

    def _subject(self, kind: str, which: int) -> Subject | None:
        if (kind, which) not in self._subjects:
            self._subjects[kind, which] = self._name(kind, which)
        return self._subjects[kind, which]

    def _name(self, kind: str, which: int) -> Subject | None:
        """Name one part, unless it is a private playlist. Mere words have no kind of subject."""
        catalog = self.catalog
        match kind:
            case "playlist":
                return self._playlist(int(catalog.units.ids[which]))
            case "artist" if catalog.credits is not None:
                return Subject("artist", None, None, catalog.credits.names[which])
            case "artist":
                artist = self._song(catalog.artists[[which]].indices[0]).artist
                return Subject("artist", None, None, artist or "")
            case "cue":
                source, key, artist, title = self._song(which)
                return Subject("song", source, key, song_label(artist, title, key))
            case "genre":
                return Subject("", None, None, catalog.genre_names[which])
            case "word":
                return Subject("", None, None, str(which))
            case "popularity":
                return Subject("", None, None, "whatever the cues")
        general, particular, subject = self.words[kind]
        if subject is None or which == NONE or not (named := self._subject(subject, which)):
            return Subject("", None, None, general)
        before, _, after = particular.partition("{}")
        return named._replace(before=before, after=after)

    def _song(self, song: int) -> SongName:
        songs = self.catalog.songs
        song_id = self.asked.stands_for.get(song, int(songs.ids[song]))
        deleted = SongName(songs.sources[song], songs.keys[song], None, None)
        return name_songs(self.connection, [song_id]).get(song_id, deleted)

    def _playlist(self, playlist_id: int) -> Subject | None:
        """Name a playlist only if it still exists, and has no owner or belongs to whoever asks."""
        query = select(*playlists.c["key", "name", "source", "owner"]).filter_by(id=playlist_id)
        if not (row := self.connection.execute(query).first()):
            return None
        is_shown = self.is_operator or not row.owner or (row.source, row.owner) == self._person
        return Subject("playlist", row.source, row.key, row.name or row.key) if is_shown else None

    @cached_property
    def _person(self) -> tuple[str, str | None] | None:
        """The source and the name of whoever asks: the listener, or the playlist's owner."""
        table, name = (
            (playlists, "owner") if self.asked.unit is Unit.PLAYLIST else (listeners, "key")
        )
        query = select(*table.c["source", name]).filter_by(id=int(self.asked.ids[0]))
        row = self.connection.execute(query).first()
        return None if row is None else (row[0], row[1])
