"""Each model's formulas, written densely and plainly: one query's score for every song."""

import numpy as np

from jobs.models.playlist_knn import PlaylistKnn


def popularity(model, catalog, cues, own):
    return catalog.entries.toarray().sum(axis=0)


def noisy_bayes(model, catalog, cues, own):
    x, names = catalog.entries.toarray(), [set(name.split()) for name in catalog.playlists.names]
    pop, artists, n = x.sum(axis=0), catalog.songs.artist_ids, max(len(cues), 1)
    same_artist = (artists == artists[:, np.newaxis]) & (artists >= 0)
    real = np.flatnonzero(x.sum(axis=1))

    def fit(songs, h):
        if not (held := x[h, songs].sum()):
            return 0
        odds = (1 - model.noise) / model.noise * pop.sum()
        return np.log1p(odds / (x[h].sum() * pop[songs].sum() / held))

    evidence = np.zeros(len(x))
    for h in set(real) - {own}:
        evidence[h] = sum(fit([s], h) for s in cues)
        evidence[h] += model.artist_evidence * sum(fit(same_artist[s], h) for s in cues)
        for word in names[h] & (set() if own is None else names[own]):
            evidence[h] -= model.name_evidence * np.log(np.mean([word in names[r] for r in real]))
    scale = model.typical_fit / np.mean([fit([s], h) for h, s in np.argwhere(x)]) or 1
    heaviest = np.argsort(-evidence, kind="stable")[: model.hypotheses]
    weights = np.expm1(model.sharpness * scale * evidence[heaviest] / np.sqrt(n))
    leanings = model.artist_songs * same_artist[cues].any(axis=1) / (1 + pop[cues]) / n
    by_artists = leanings @ same_artist[cues] * pop / (same_artist @ pop).clip(1)
    return (weights @ x[heaviest] / (weights.sum() or 1) + by_artists) / (1 + leanings.sum())


def playlist_knn(model, catalog, cues, own):
    x = catalog.entries.toarray()
    cosines = np.sqrt(x[:, cues].sum(axis=1) ** 2 / x.sum(axis=1).clip(1) / max(len(cues), 1))
    if own is not None:
        cosines[own] = 0
    nearest = np.argsort(-cosines, kind="stable")[: model.neighbours]
    return cosines[nearest] @ x[nearest]


def recent_neighbours(model, catalog, cues, own):
    """This is without dates. test_dates.py has the formula with them."""
    return playlist_knn(PlaylistKnn(neighbours=200), catalog, cues, own)


def rp3beta(model, catalog, cues, own):
    x = catalog.entries.toarray()
    pop, sizes = x.sum(axis=0).clip(1), x.sum(axis=1, keepdims=True).clip(1)
    similarity = (x / pop**model.alpha).T @ (x / sizes**model.alpha) / pop**model.beta
    np.fill_diagonal(similarity, 0)
    for row in similarity:
        row[np.argsort(-row, kind="stable")[model.keep :]] = 0
    return similarity[cues].sum(axis=0) / max(len(cues), 1)


def als(model, catalog, cues, own):
    y = model.fit(catalog).song_factors.astype(float)
    wanted = np.isin(np.arange(len(y)), cues)
    weighted = y.T * np.where(wanted, model.confidence, 1)
    system = weighted @ y + model.regularisation * np.eye(model.factors)
    return (y @ np.linalg.solve(system, weighted @ wanted)).clip(0)


def bayes(model, catalog, cues, own):
    x = catalog.entries.toarray()
    pop = x.sum(axis=0)
    cues = [s for s in cues if pop[s]]
    if not cues:
        return np.zeros(len(pop))
    genres = [genre for genre in catalog.genres.toarray() * (pop > 0) if genre.any()]
    genres = sorted(genres, key=lambda genre: -genre.sum())[: model.genres]
    genre_weight = model.genre_weight if genres else 0
    erlang = x.sum(axis=1) * np.exp(-x.sum(axis=1) / model.sigma)
    prior = [
        *erlang / erlang.sum() * (1 - genre_weight),
        *(genre_weight / len(genres) for _ in genres),
    ]
    hypotheses = np.array([*x, *genres])
    exponent = np.sqrt(len(cues)) if model.exponent == "norm" else len(cues)
    by_size = np.array([h.sum() ** -exponent if h[cues].all() else 0 for h in hypotheses])
    by_popularity = hypotheses @ pop / (hypotheses @ pop).sum()
    posterior = prior * ((1 - model.epsilon) * by_size + model.epsilon * by_popularity)
    if own is not None:
        posterior[own] = 0
    return posterior @ hypotheses / (posterior.sum() or 1)


def prototype(model, catalog, cues, own):
    x = catalog.entries.toarray()
    holders = [h for at, h in enumerate(x) if at != own and h[cues].any()]
    share = np.mean(holders, axis=0) if holders else np.zeros(x.shape[1])
    return np.exp(-2 * model.decay * (1 - (share > 0.5 if model.majority else share)))


def item_knn(model, catalog, cues, own):
    x = catalog.entries.toarray()
    pop = x.sum(axis=0).clip(1)
    similarity = np.sqrt((x.T @ x) ** 2 / np.outer(pop, pop))
    np.fill_diagonal(similarity, 0)
    for row in similarity if model.keep else ():
        row[np.argsort(-row, kind="stable")[model.keep :]] = 0
    k = min(model.neighbours or len(cues), len(cues))
    return np.sort(similarity[cues], axis=0)[::-1][:k].sum(axis=0) / max(k, 1)


def nmf(model, catalog, cues, own):
    h = model.factorise(catalog)[1].T.astype(float)
    return h[:, cues].sum(axis=1) @ h


def alike(model, catalog):
    artists, genres = catalog.songs.artist_ids, catalog.genres.toarray()
    genres = genres / np.sqrt(genres.sum(axis=0).clip(1))
    same_artist = (artists == artists[:, np.newaxis]) & (artists >= 0)
    return model.artist_weight * same_artist + (1 - model.artist_weight) * genres.T @ genres


def content(model, catalog, cues, own):
    return alike(model, catalog)[cues].sum(axis=0) / max(len(cues), 1)
