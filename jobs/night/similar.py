"""The night's stage that stores similar songs and artists."""

import numpy as np

from jobs.models.base import Queries
from jobs.models.noisy_bayes import NoisyBayes
from jobs.night.stages import SIMILARITY_MODELS, Night, attempt
from jobs.planning.similar import NEAREST, similar_artists
from jobs.serving.asking import Asked
from jobs.serving.lists import ListMaker
from jobs.serving.store import FittedModel
from jobs.settings.sections import RuleSettings
from warehouse.data.catalog import NONE, one_per_row
from warehouse.data.sequences import Sequences
from warehouse.results.lists import ListRows, write_lists
from warehouse.results.similar import delete_similar, write_similar_artists
from warehouse.schema.results import similar_song_lists

_STAGE = "similar songs"


def store_similar(night: Night) -> str | None:
    """Store the similar songs and artists, and return the reason if that fails.

    Songs are scored by the night's `blend`, or by `noisy_bayes` if it has none. A night that has
    neither of these, nor the default model, leaves the earlier results in place. So does a failure.
    """
    run, fit_id = night.config.run, night.playlists_fit
    if fit_id is None or not run.similar:
        return None
    if not (night.similarity_scorers or run.default_model in night.models):
        return None
    night.progress("Finding similar songs", 0)
    if not (error := attempt(_STAGE, lambda: _store(night, fit_id))):
        return None
    delete_similar(night.run.database, fit_id)
    night.run.add_fit(_STAGE, {}, for_playlists=False, error=error)
    return f"{_STAGE} failed ({error})"


def _store(night: Night, fit_id: int) -> None:
    catalog, database = night.playlists.catalog, night.run.database
    restrictions = night.snapshot.restrictions
    with night.run.timed("similar"):
        scorers = filter(None, map(night.similarity_scorers.get, SIMILARITY_MODELS))
        fitted = FittedModel(next(scorers, None) or NoisyBayes().fit(catalog), catalog)
        songs, done = np.flatnonzero(catalog.popularity), 0
        order = Sequences.of(np.ones(len(songs), np.int32), songs)
        asked = Asked.by_nobody(
            Queries.of_cues(one_per_row(songs, len(catalog.songs)), order=order)
        )
        shared = night.config.rules.model_dump(include={"avoid", "nameless"})
        settings = RuleSettings(per_artist=0, **shared)
        maker = ListMaker(settings, NEAREST, restrictions, night.parallel_map)
        for rows in maker.rows_to_store(fitted, asked, spare=0):
            own = catalog.songs.ids[songs[done : (done := done + len(rows.ids))]]
            write_lists(database, similar_song_lists, fit_id, _from_model(rows._replace(ids=own)))
            night.progress("Finding similar songs", done / len(songs))
        write_similar_artists(database, fit_id, similar_artists(catalog, restrictions))


def _from_model(rows: ListRows) -> ListRows:
    """Leave out the songs that only fill a list."""
    places = np.argsort(~rows.from_model, axis=1, kind="stable")
    rows_at = np.arange(len(places))[:, np.newaxis], places
    song_ids = np.where(rows.from_model, rows.song_ids, NONE)[rows_at]
    return ListRows(rows.ids, song_ids, rows.scores[rows_at], rows.from_model[rows_at], rows.top)
