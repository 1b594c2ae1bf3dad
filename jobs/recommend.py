"""One list, now, from the catalogue as it stands. Nothing is stored."""

import logging
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from jobs.config import Config
from jobs.models.base import Queries, Scorer
from jobs.models.ranker import rank
from jobs.models.rules import Rules
from warehouse.catalog import NONE, Catalog, binary_matrix
from warehouse.database import Database
from warehouse.errors import BadInputError
from warehouse.lookup import find_listener, find_playlist, find_song, name_songs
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


def for_playlist(
    database: Database, config: Config, playlist: str, source: str | None = None
) -> list[Recommendation]:
    """The list that a night would give a stored playlist, from the default model."""
    with database.read() as connection:
        playlist_id = find_playlist(connection, playlist, source)
    catalog = take_snapshot(database)
    return _recommend(database, config, catalog, _stored(catalog, playlist_id, playlist))


def for_songs(
    database: Database, config: Config, songs: Sequence[str], source: str | None = None
) -> list[Recommendation]:
    """The default model's list for these cues. Unknown ones are left out, with a notice."""
    with database.read() as connection:
        ids = {song: find_song(connection, song, source) for song in songs}
    for song in (song for song, song_id in ids.items() if song_id is None):
        log.warning("Unknown song %r is left out of the cues.", song)
    catalog = take_snapshot(database)
    cues = catalog.songs.numbers_of(np.array([id_ for id_ in ids.values() if id_ is not None]))
    cues = cues[cues != NONE]
    matrix = binary_matrix(np.zeros_like(cues), cues, (1, len(catalog.songs)))
    return _recommend(database, config, catalog, Queries.of_cues(matrix))


def for_listener(
    database: Database, config: Config, listener: str, source: str | None = None
) -> list[Recommendation]:
    """The list that a night would give a listener, from `run.listener_model`."""
    name = config.run.listener_model
    model = config.rating_model(name)
    with database.read() as connection:
        listener_id = find_listener(connection, listener, source)
    if not (ratings := take_full_snapshot(database).ratings):
        raise BadInputError(NO_RATINGS)
    query = _stored(ratings.catalog, listener_id, listener)
    return _list(database, config, name, model.fit_ratings(ratings), ratings.catalog, query)


def _stored(catalog: Catalog, holder_id: int, typed: str) -> Queries:
    row = catalog.playlists.numbers_of(np.array([holder_id]))
    if row[0] == NONE:
        raise BadInputError(f"{typed!r} has just been deleted.")
    return Queries.of_playlists(catalog)[row]


def _recommend(
    database: Database, config: Config, catalog: Catalog, query: Queries
) -> list[Recommendation]:
    if not catalog.holdings.nnz:
        raise BadInputError(NO_PLAYLISTS)
    name = config.run.default_model
    return _list(database, config, name, config.model(name).fit(catalog), catalog, query)


def _list(
    database: Database, config: Config, model: str, scorer: Scorer, catalog: Catalog, query: Queries
) -> list[Recommendation]:
    lists = rank(scorer, query, config.run.top, Rules.of(catalog, **config.rules.model_dump()))
    ids = catalog.songs.ids[lists.songs[lists.songs != NONE]].tolist()
    with database.read() as connection:
        names = name_songs(connection, ids)
    scores = [None if np.isnan(score) else float(score) for score in lists.scores[0]]
    origins = ["model" if from_model else "fallback" for from_model in lists.from_model[0]]
    return [
        Recommendation(model, at + 1, *names[song_id], scores[at], origins[at])
        for at, song_id in enumerate(ids)
        if song_id in names
    ]
