"""Answer one query with a fitted model: its songs by name, and on request the reasons."""

import logging
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from jobs.config import Config
from jobs.models.base import Queries, Scorer
from jobs.models.ranker import rank
from jobs.models.rules import Rules
from jobs.serving.reasons import Reason, reasons
from warehouse.catalog import NONE, Catalog
from warehouse.db.database import Database
from warehouse.db.lookup import name_songs
from warehouse.errors import BadInputError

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
    rules: Rules | None = None  # Without them, they follow from the catalogue and the settings.

    def songs(self) -> list[Recommendation]:
        return list(self._by_song().values())

    def explained(self) -> list[tuple[Recommendation, list[Reason]]]:
        """Return each song with its reasons. A song that only fills the list has none."""
        rows = self._by_song()
        scored = [song for song, row in rows.items() if row.score is not None]
        parts = dict(zip(scored, self.scorer.explain_all(self.query, scored), strict=True))
        if not all(parts.values()):
            raise BadInputError(
                f"The model {self.model} has no reasons to give: it does not break its "
                "scores into parts. Leave out `explain=True`, or choose another model."
            )
        with self.database.read() as connection:
            return [
                (row, list(reasons(connection, self.catalog, parts.get(song, []))))
                for song, row in rows.items()
            ]

    def _by_song(self) -> dict[int, Recommendation]:
        rules = self.rules or Rules.of(self.catalog, **self.config.rules.model_dump())
        lists = rank(self.scorer, self.query, self.config.run.top, rules)
        songs = lists.songs[lists.songs != NONE].tolist()
        ids = self.catalog.songs.ids[songs].tolist()
        with self.database.read() as connection:
            names = name_songs(connection, ids)
        scores = [None if np.isnan(score) else float(score) for score in lists.scores[0]]
        if songs and not lists.from_model.any():
            log.warning("%s has no evidence to go on here, so these are popular songs.", self.model)
        if not songs:
            log.warning(
                "The list is empty: every song is already known here, or is ruled out. New songs "
                "come from other playlists and listeners, so import some."
            )
        origins = ["model" if from_model else "fallback" for from_model in lists.from_model[0]]
        return {
            songs[at]: Recommendation(self.model, at + 1, *names[song_id], scores[at], origins[at])
            for at, song_id in enumerate(ids)
            if song_id in names
        }
