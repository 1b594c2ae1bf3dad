"""Each model's formulas, written densely and plainly: one query's score for every song."""

import numpy as np


def popularity(model, catalog, cues, own):
    return catalog.entries.toarray().sum(axis=0)


def noisy_bayes(model, catalog, cues, own):
    x = catalog.entries.toarray()
    pop = x.sum(axis=0)
    weights = np.zeros(len(x))
    for h in set(range(len(x))) - {own}:
        for s in (s for s in cues if x[h, s]):
            weights[h] += np.log1p(
                (1 - model.noise) / model.noise * pop.sum() / (x[h].sum() * pop[s])
            )
    heaviest = np.argsort(-weights, kind="stable")[: model.hypotheses]
    weights = np.expm1(model.sharpness * weights[heaviest] / np.sqrt(max(len(cues), 1)))
    return weights @ x[heaviest] / (weights.sum() or 1)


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
