"""One list, now, from the catalogue as it stands."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from jobs.config import Config
from jobs.models.base import Queries, Scorer
from jobs.models.ranker import rank
from jobs.models.rules import Rules
from jobs.serving.reasons import Reason, reasons
from jobs.serving.stored_fits import fit_or_recall
from warehouse.catalog import NONE, Catalog, binary_matrix
from warehouse.db.database import Database
from warehouse.db.lookup import find_listener, find_playlist, find_song, name_songs
from warehouse.errors import BadInputError
from warehouse.snapshot import NO_PLAYLISTS, NO_RATINGS, take_full_snapshot, take_snapshot

log = logging.getLogger(__name__)


class Recommendation(NamedTuple):
    model: str
    rank: int
    song_source: str
    song_key: str
    artist: str | None
    title: str | None
    score: float | None
    origin: str


@dataclass(frozen=True)
class Request:
    """One query, and the model that is to answer it."""

    database: Database
    config: Config
    model: str
    scorer: Scorer
    catalog: Catalog
    query: Queries

    def songs(self) -> list[Recommendation]:
        return list(self._by_song().values())

    def explained(self) -> list[tuple[Recommendation, list[Reason]]]:
        """A song without a score has no reasons."""
        explained = []
        with self.database.read() as connection:
            for song, row in self._by_song().items():
                parts = [] if row.score is None else self.scorer.explain(self.query, song)
                if row.score is not None and not parts:
                    raise BadInputError(
                        f"The scores of {self.model} are no sums of parts, so it has no reasons "
                        "to give. Leave out --explain, or choose another --model."
                    )
                explained.append((row, list(reasons(connection, self.catalog, parts))))
        return explained

    def _by_song(self) -> dict[int, Recommendation]:
        rules = Rules.of(self.catalog, **self.config.rules.model_dump())
        lists = rank(self.scorer, self.query, self.config.run.top, rules)
        songs = lists.songs[lists.songs != NONE].tolist()
        ids = self.catalog.songs.ids[songs].tolist()
        with self.database.read() as connection:
            names = name_songs(connection, ids)
        scores = [None if np.isnan(score) else float(score) for score in lists.scores[0]]
        if songs and not lists.from_model.any():
            log.warning("%s has no evidence to go on here, so these are popular songs.", self.model)
        origins = ["model" if from_model else "fallback" for from_model in lists.from_model[0]]
        return {
            songs[at]: Recommendation(self.model, at + 1, *names[song_id], scores[at], origins[at])
            for at, song_id in enumerate(ids)
            if song_id in names
        }


def for_playlist(
    database: Database, config: Config, playlist: str, source: str | None = None
) -> Request:
    """What a night would ask the default model for a stored playlist."""
    with database.read() as connection:
        playlist_id = find_playlist(connection, playlist, source)
    catalog = take_snapshot(database)
    return _request(database, config, catalog, _stored(catalog, playlist_id, playlist))


def for_songs(
    database: Database,
    config: Config,
    songs: Sequence[str],
    source: str | None = None,
    name: str = "",
) -> Request:
    """For a new playlist of these cues and this name. Unknown cues are left out, with a notice."""
    with database.read() as connection:
        ids = {song: find_song(connection, song, source) for song in songs}
    for song in (song for song, song_id in ids.items() if song_id is None):
        log.warning(
            'Unknown song %r is left out of the cues. Give a key, or "Artist - Title".', song
        )
    catalog = take_snapshot(database)
    cues = catalog.songs.numbers_of(np.array([id_ for id_ in ids.values() if id_ is not None]))
    cues = cues[cues != NONE]
    matrix = binary_matrix(np.zeros_like(cues), cues, (1, len(catalog.songs)))
    return _request(database, config, catalog, Queries.of_cues(matrix, np.array([name], object)))


def for_listener(
    database: Database, config: Config, listener: str, source: str | None = None
) -> Request:
    """What a night would ask `run.listener_model` for a listener."""
    name = config.run.listener_model
    model = config.rating_model(name)
    with database.read() as connection:
        listener_id = find_listener(connection, listener, source)
    if not (ratings := take_full_snapshot(database).ratings):
        raise BadInputError(NO_RATINGS)
    query = _stored(ratings.catalog, listener_id, listener)
    return Request(database, config, name, model.fit_ratings(ratings), ratings.catalog, query)


def _stored(catalog: Catalog, holder_id: int, typed: str) -> Queries:
    row = catalog.playlists.numbers_of(np.array([holder_id]))
    if row[0] == NONE:
        raise BadInputError(f"{typed!r} has just been deleted.")
    return Queries.of_playlists(catalog)[row]


def _request(database: Database, config: Config, catalog: Catalog, query: Queries) -> Request:
    if not catalog.holdings.nnz:
        raise BadInputError(NO_PLAYLISTS)
    name = config.run.default_model
    scorer = fit_or_recall(database, name, config.model(name), catalog)
    return Request(database, config, name, scorer, catalog, query)
