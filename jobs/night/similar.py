"""The night's stage that stores similar songs and artists."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
from sqlalchemy import Connection

from jobs.compute.threads import in_turn
from jobs.models.base import Queries, Scorer
from jobs.models.blend.base import for_single_songs
from jobs.models.noisy_bayes import NoisyBayes
from jobs.models.parts.newness import newness
from jobs.night.sharding import ShardWork, shard_size
from jobs.night.stages import SIMILARITY_MODELS, ModelResult, Night, survive
from jobs.serving.asking import UnitQueries
from jobs.serving.lists import ListMaker
from jobs.serving.similar_artists import NEAREST, similar_artists
from jobs.serving.store import FittedModel
from jobs.settings import RuleSettings
from warehouse.data.arrays import NONE, Integers, one_per_row
from warehouse.data.sequences import Sequences
from warehouse.db.database import SqlDatabase
from warehouse.results.lists import ListRows, insert_lists
from warehouse.results.shards import Shard, claim, shards_between
from warehouse.results.similar import delete_similar, write_similar_artists
from warehouse.schema.results import similar_song_lists
from warehouse.units import Unit

_STAGE = "similar songs"


def store_similar(night: Night, results: Sequence[ModelResult]) -> str | None:
    """Store the similar songs and artists, and return the reason if that fails.

    Songs are scored by the night's `blend`, or by `noisy_bayes` if it has none. A night that has
    neither of these, nor the default model, leaves the earlier results in place. So does a failure.
    """
    made = {result.name: result for result in results if Unit.PLAYLIST in result.findings}
    scorers = [made[name].scorer for name in SIMILARITY_MODELS if name in made]
    if not (night.settings.run.similar and (scorers or night.settings.run.default_model in made)):
        return None
    fit_id = min(result.fit_id for result in made.values())
    night.progress("Finding similar songs", 0)
    try:
        _store(night, fit_id, next(iter(scorers), None))
    except Exception as error:
        reason = survive(_STAGE, error)
        delete_similar(night.run.database, fit_id)
        night.run.add_fit(_STAGE, {}, for_playlists=False, error=reason)
        return f"{_STAGE} failed ({reason})"
    return None


def _store(night: Night, fit_id: int, scorer: Scorer | None) -> None:
    catalog, database = night.snapshot.catalog, night.run.database
    restrictions = night.snapshot.restrictions
    with night.run.timed("similar"):
        fitted = FittedModel(for_single_songs(scorer or NoisyBayes().fit(catalog)), catalog)
        songs = np.flatnonzero(catalog.popularity + newness(catalog))
        ids = np.sort(catalog.songs.ids[songs])
        shared = night.settings.rules.model_dump(include={"avoid", "nameless"})
        rules = RuleSettings(per_artist=0, **shared)
        work = _SimilarSongs(fit_id, ids, ListMaker(fitted, rules, NEAREST, restrictions, in_turn))
        size = shard_size(len(ids), NEAREST)
        progress = partial(night.progress, "Finding similar songs")
        night.sharding.work_through(work, shards_between(ids[size::size].tolist()), progress)
        write_similar_artists(database, fit_id, similar_artists(catalog, restrictions))


@dataclass(frozen=True)
class _SimilarSongs(ShardWork[Integers, ListRows, None]):
    """Makes a list for each of the songs with these ascending ids, with it as the only cue."""

    fit_id: int
    ids: Integers
    maker: ListMaker

    def read(self, database: SqlDatabase, shard: Shard) -> Integers:
        return self.ids[slice(*np.searchsorted(self.ids, shard))]

    def make(self, read: Integers) -> ListRows:
        catalog = self.maker.fitted.catalog
        songs = catalog.song_numbers(read)
        order = Sequences.of(np.ones(len(songs), np.int32), songs)
        queries = Queries.of_cues(one_per_row(songs, len(catalog.songs)), order=order)
        rows = self.maker.rows_to_store(UnitQueries.by_nobody(queries), spare=0)
        return _from_model(rows._replace(ids=read))

    def store(self, connection: Connection, shard: Shard, made: ListRows) -> None:
        if claim(connection, similar_song_lists, self.fit_id, shard):
            insert_lists(connection, similar_song_lists, self.fit_id, made)


def _from_model(rows: ListRows) -> ListRows:
    """Leave out the songs that only fill a list."""
    places = np.argsort(~rows.from_model, axis=1, kind="stable")
    rows_at = np.arange(len(places))[:, np.newaxis], places
    song_ids = np.where(rows.from_model, rows.song_ids, NONE)[rows_at]
    return ListRows(rows.ids, song_ids, rows.scores[rows_at], rows.from_model[rows_at], rows.top)
