"""One list, now, from the catalogue as it stands. Nothing is stored."""

import logging
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from jobs.config import Config
from jobs.models.base import Queries
from jobs.models.ranker import rank
from jobs.models.rules import Rules
from warehouse.catalog import NONE, Catalog, binary_matrix
from warehouse.database import Database
from warehouse.errors import BadInputError
from warehouse.lookup import find_playlist, find_song, name_songs
from warehouse.snapshot import NO_PLAYLISTS, take_snapshot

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
    row = catalog.playlists.numbers_of(np.array([playlist_id]))
    if row[0] == NONE:
        raise BadInputError(f"The playlist {playlist!r} has just been deleted.")
    return _recommend(database, config, catalog, Queries.of_playlists(catalog)[row])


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


def _recommend(
    database: Database, config: Config, catalog: Catalog, query: Queries
) -> list[Recommendation]:
    if not catalog.holdings.nnz:
        raise BadInputError(NO_PLAYLISTS)
    model, rules = config.run.default_model, Rules.of(catalog, **config.rules.model_dump())
    lists = rank(config.model(model).fit(catalog), query, config.run.top, rules)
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
