"""The night's stage that stores similar songs and artists."""

import numpy as np

from jobs.models.noisy_bayes import NoisyBayes
from jobs.models.rules import Rules
from jobs.night.stages import SIMILARITY_MODELS, Night, in_batches
from jobs.planning.similar import similar_artists, similar_songs
from warehouse.blocking import blocked_artists
from warehouse.catalog import NONE
from warehouse.results.lists import write_lists
from warehouse.results.similar import write_similar_artists
from warehouse.schema.results import similar_song_lists


def store_similar(night: Night) -> None:
    """Songs are scored by the night's `blend`, or by `noisy_bayes` if it has none.

    A night that has neither of these, nor the default model, leaves the earlier results in place.
    """
    scorers = [*filter(None, map(night.similarity_scorers.get, SIMILARITY_MODELS))]
    is_wanted = night.config.run.similar and (
        scorers or night.config.run.default_model in night.models
    )
    catalog, database, fit_id = night.playlists.catalog, night.run.database, night.playlists_fit
    if fit_id is None or not is_wanted:
        return
    night.progress("Finding similar songs", 0)
    with night.run.timed("similar"):
        scorer = scorers[0] if scorers else NoisyBayes().fit(catalog)
        rules = Rules.of(catalog, **night.config.rules.model_dump(include={"avoid", "nameless"}))
        songs, ids, done = np.flatnonzero(catalog.popularity), catalog.songs.ids, 0
        for lists in in_batches(similar_songs(scorer, catalog, songs, rules, night.parallel_map)):
            own, done = ids[songs[done : done + len(lists.songs)]], done + len(lists.songs)
            others = np.where(lists.songs == NONE, NONE, ids[lists.songs])
            write_lists(
                database, similar_song_lists, fit_id, own, others, lists.scores, lists.from_model
            )
            night.progress("Finding similar songs", done / len(songs))
        with database.read() as connection:
            blocked = blocked_artists(connection)
        write_similar_artists(database, fit_id, similar_artists(catalog, blocked))
