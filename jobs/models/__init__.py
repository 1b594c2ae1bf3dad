"""Segue's models, by name. To add one, put its file in this package and add a line below.

A model from another package needs no line: its name is its import path, `package.module:Class`.
"""

from typing import Literal

DataKind = Literal["playlists", "listeners", "ratings"]  # What a model is fitted on.

# These are import paths, so that a command that runs no model does not wait for Numba to load.
MODELS = {
    "blend": "jobs.models.blend.model:Blend",
    "next_song": "jobs.models.blend.next_song:NextSong",
    "noisy_bayes": "jobs.models.noisy_bayes:NoisyBayes",
    "bayes": "jobs.models.bayes:Bayes",
    "prototype": "jobs.models.prototype:Prototype",
    "item_knn": "jobs.models.item_knn:ItemKnn",
    "nmf": "jobs.models.nmf:Nmf",
    "popularity": "jobs.models.popularity:Popularity",
    "content": "jobs.models.content:Content",
    "recent_neighbours": "jobs.models.recent:RecentNeighbours",
    "playlist_knn": "jobs.models.playlist_knn:PlaylistKnn",
    "rp3beta": "jobs.models.rp3beta:Rp3Beta",
    "als": "jobs.models.als:Als",
}
RATING_MODELS = {
    "biased_mf": "jobs.models.ratings.biased_mf:BiasedMf",
    "residual_knn": "jobs.models.ratings.knn:ResidualKnn",
    "user_knn": "jobs.models.ratings.knn:UserKnn",
    "biases": "jobs.models.ratings.biases:Biases",
    "content": MODELS["content"],
}
LISTENER_MODELS = {
    "taste": "jobs.models.taste.model:Taste",
    "listener_popularity": "jobs.models.popularity:ListenerPopularity",
    "recent_artists": "jobs.models.recent:RecentArtists",
    **RATING_MODELS,
}
ALL_MODELS = MODELS | LISTENER_MODELS
MODELS_FOR = {"playlists": MODELS, "listeners": LISTENER_MODELS, "ratings": RATING_MODELS}
# These are for comparisons. The nightly run includes one, or `next_song`, only if it is named.
BASELINES = ("playlist_knn", "rp3beta", "als")
ON_REQUEST = (*BASELINES, "next_song")
# Unless the settings name a model to serve, it is the first of these that the night runs.
PREFERENCE = {
    "playlist": (
        *("blend", "noisy_bayes", "playlist_knn", "rp3beta", "item_knn", "als", "next_song"),
        *("recent_neighbours", "nmf", "prototype", "bayes", "content", "popularity"),
    ),
    "listener": (
        *("taste", "recent_artists", "biased_mf", "residual_knn", "user_knn", "content"),
        *("listener_popularity", "biases"),
    ),
}
