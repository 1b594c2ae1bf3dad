"""Each signal's formulas, written densely and plainly: one query's terms for every song.

`cues` are in their order, and `w` is each playlist's share of the weight of `noisy_bayes`. For
the signals that need dates, each cue was added 9 days before the next.
"""

import numpy as np

from jobs.models.blend.signals import name as names
from jobs.models.parts.low_rank import song_vectors
from tests.catalogs import NOW
from warehouse.data import DAY

DISMISSED = ["s3", "s17"]


def lift(values, typical):
    return np.log1p(values / typical)


def share(values):
    return values / (values.sum() or 1)


def unit(vectors):
    lengths = np.linalg.norm(vectors, axis=-1, keepdims=True)
    return vectors / np.where(lengths > 1e-6, lengths, np.inf)


def recent(catalog, cues, decay):
    weights = np.zeros(len(catalog.songs))
    for age, cue in enumerate(cues[::-1][:12]):
        weights[cue] += decay**age
    return weights


def orders(catalog):
    return np.split(catalog.order.songs, catalog.order.starts[1:-1])


def similar_playlists(catalog, cues, name, w):
    x = catalog.entries.toarray()
    held = [share(w**power) @ x for power in (1, 0.5, 2.5)]
    closeness = x[np.argmax(w), sorted(set(cues))].sum() / (len(set(cues)) + 5)
    return [
        *(lift(each, 0.01) for each in held),
        lift(held[0] / (x.sum(axis=0) + 3), 0.001),
        held[0],
        held[0] / (held[0].max() or 1) * min(closeness / 0.2, 2) ** 2,
    ]


def nearby(catalog, cues, name, w):
    near, after, right_after = np.zeros((3, len(catalog.songs)))
    for h in np.argsort(-w, kind="stable")[:24]:
        held = orders(catalog)[h]
        d = np.arange(len(held))[:, np.newaxis] - np.arange(len(held))
        spread = np.where(d != 0, 0.85 ** (abs(d) - 1.0), 0) @ np.isin(held, cues)
        np.add.at(near, held, w[h] * share(spread))
        for sums, by_place, by_age in ((after, 0.85, 0.8), (right_after, 0.5, 0.5)):
            forwards = np.where(d > 0, by_place ** (abs(d) - 1.0), 0)
            np.add.at(sums, held, w[h] * forwards @ recent(catalog, cues, by_age)[held])
    return [lift(near, 0.001), lift(after, 0.01), lift(right_after, 0.003)]


def follows(catalog, cues, name, w):
    after = np.zeros((len(catalog.songs),) * 2)
    for held in orders(catalog):
        for d in range(1, 6):
            np.add.at(after, (held[:-d], held[d:]), 0.6 ** (d - 1))
    np.fill_diagonal(after, 0)
    times = np.bincount(catalog.order.songs, minlength=len(after))[:, np.newaxis] + 3
    after, beside = after / times, (after + after.T) / times
    distinct = sorted(set(cues))
    return [
        lift(beside[distinct].sum(axis=0) / np.sqrt(len(distinct) or 1), 0.02),
        lift(recent(catalog, cues, 0.8) @ after, 0.02),
        lift(recent(catalog, cues, 0.3) @ after, 0.01),
    ]


def place(catalog, cues, name, w):
    late, ends, times = np.zeros((3, len(catalog.songs)))
    for held in filter(len, orders(catalog)):
        np.add.at(late, held, (np.arange(len(held)) + 0.5) / len(held) - 0.5)
        np.add.at(times, held, 1)
        ends[held[-1]] += 1
    late, distinct = late / (times + 5), sorted(set(cues))
    missing = -25 * late * late[distinct].sum() / np.sqrt(len(distinct) or 1)
    return [5 * late, missing, lift(ends / (times + 5), 0.03)]


def style(catalog, cues, name, w):
    x, v = catalog.entries.toarray(), unit(song_vectors(catalog, 48))
    trusted = v * (x.sum(axis=0) / (x.sum(axis=0) + 5))[:, np.newaxis]
    taste = unit(trusted[sorted(set(cues))].sum(axis=0))
    weights = share(np.sqrt(w) * np.exp(8 * unit(x @ trusted) @ taste))
    return [
        v @ taste,
        unit(v[:, :16]) @ unit(taste[:16]),
        v @ unit(recent(catalog, cues, 0.7) @ trusted),
        lift(weights @ x, 0.01),
    ]


def artist(catalog, cues, name, w):
    by, pop, distinct = catalog.artists.toarray(), catalog.popularity, sorted(set(cues))
    counts, hits = by[:, distinct].sum(axis=1), np.array([share(row * pop) for row in by])
    return [
        np.log1p(counts @ by),
        lift(counts / (len(distinct) or 1) @ hits, 0.01),
        by @ recent(catalog, cues, 0.7) @ by,
    ]


def related_artists(catalog, cues, name, w):
    x, by = catalog.entries.toarray(), catalog.artists.toarray()
    counts, credit = x @ by.T, by / by.sum(axis=0).clip(1)
    holders = (counts > 0).sum(axis=0)
    idf = np.log((x.any(axis=1).sum() + 1) / holders.clip(1))
    asked = unit(np.log1p(by[:, sorted(set(cues))].sum(axis=1)) * idf)
    weights = share((unit(np.log1p(counts) * idf) @ asked) ** 2)
    held = weights @ (counts > 0)
    return [
        lift(held @ credit, 0.01),
        lift(held / (holders + 3) @ credit, 0.002),
        lift(weights @ x, 0.01),
    ]


def era(catalog, cues, name, w):
    years, pop = catalog.songs.years, catalog.popularity
    known = ~np.isnan(years)
    newest = np.quantile(np.repeat(years[known], pop[known]), 0.99, method="inverted_cdf")
    t = np.log((newest - years).clip(0) + 0.7)
    alike = np.nan_to_num(np.exp(-abs(t - t[:, np.newaxis]) / 0.2))
    dated, mix = [cue for cue in set(cues) if known[cue]], share(pop * known)
    sums = alike[dated].sum(axis=0)
    same = lift(sums / (len(dated) or 1), 0.03)
    theirs = np.log((sums / np.where(known, mix @ alike, 1) + 1) / (len(dated) + 1))
    return [np.where(known, same, same @ mix), theirs * known]


def album(catalog, cues, name, w):
    albums = catalog.songs.albums
    return [np.log1p((albums[sorted(set(cues)), np.newaxis] == albums).sum(axis=0) * (albums >= 0))]


def genre(catalog, cues, name, w):
    genres = unit(catalog.genres.toarray().T)
    return [genres @ genres[sorted(set(cues))].sum(axis=0) / (len(set(cues)) or 1)]


def name(catalog, cues, name, w):
    x, by = catalog.entries.toarray(), catalog.artists.toarray()
    stored = np.where(x.any(axis=1), catalog.playlists.names, "")
    texts = [names._pieces(each) for each in [*stored, name]]
    has = np.array([[piece in text for piece in sorted(set().union(*texts))] for text in texts])
    idf = np.log((len(x) + 1) / has[:-1].sum(axis=0).clip(1))
    cosines = unit(has[:-1] * idf) @ unit(has[-1] * idf)
    counts = cosines >= 0.15
    weights, words = cosines**2 * counts, name.split()
    spelt = np.array([words.count(each) for each in catalog.credits.names]) / (len(words) or 1)
    return [
        lift(weights @ x, 0.05),
        lift((has[:-1] & has[-1]) @ idf * counts @ x, 10),
        lift(weights @ (x @ by.T > 0) @ (by / by.sum(axis=0).clip(1)), 0.05),
        ((spelt * (by @ x.sum(axis=0) > 0)) @ by).clip(max=1),
    ]


def popular(catalog, cues, name, w):
    by, pop = catalog.artists.toarray(), catalog.popularity
    return [np.log(pop.clip(1)), lift(pop, 40), np.log1p(by @ pop @ by / by.sum(axis=0).clip(1))]


def faded_cues(catalog, cues, days, first=False):
    weights = np.zeros(len(catalog.songs))
    for place, cue in enumerate(cues):
        if not (first and cue in cues[:place]):
            weights[cue] += np.exp(-9 * (len(cues) - 1 - place) / days)
    return weights


def faded_entries(catalog, days):
    weights, events = np.zeros(catalog.entries.shape), catalog.timeline
    weights[events.rows, events.songs] = np.exp((events.times - NOW) / DAY / days)
    return weights


def interest(catalog, cues, name, w):
    by = catalog.artists.toarray()
    credit, has = by / by.sum(axis=0).clip(1), np.isin(np.arange(by.shape[1]), cues)
    favourites = np.array([share(row * catalog.popularity) for row in by])
    return [
        np.log1p(by @ has @ credit),
        *(lift(by @ faded_cues(catalog, cues, days) @ credit, 0.5) for days in (60, 7)),
        lift(by @ faded_cues(catalog, cues, 21, first=True) @ credit, 0.2),
        np.sign(by @ has @ by),
        lift(np.sign(by @ has) @ favourites, 0.02),
    ]


def neighbours(catalog, cues, name, w):
    x, by = catalog.entries.toarray(), catalog.artists.toarray()
    idf = np.log((len(x) + 1) / (x @ by.T > 0).sum(axis=0).clip(1))
    theirs, ours = np.sqrt(faded_entries(catalog, 60)), np.sqrt(faded_cues(catalog, cues, 60))
    their_artists = unit(np.sqrt(theirs @ by.T) * idf)
    cosines = unit(theirs) @ unit(ours)
    kindred = share((their_artists @ unit(np.sqrt(by @ ours) * idf)) ** 2)
    trailed = np.array([*map(share, faded_entries(catalog, 45))]) @ (ours > 0)
    return [
        lift(cosines @ faded_entries(catalog, 14), 0.005),
        lift(share(cosines**2) @ faded_entries(catalog, 30), 0.02),
        lift(kindred @ theirs, 0.02),
        lift(kindred @ their_artists @ (by / by.sum(axis=0).clip(1)), 0.002),
        lift(trailed @ faded_entries(catalog, 14), 0.02),
    ]


def momentum(catalog, cues, name, w):
    x, by, lately = catalog.entries.toarray(), catalog.artists.toarray(), faded_entries(catalog, 21)
    credit, strength = by / by.sum(axis=0).clip(1), np.log1p(x).sum(axis=0)
    return [
        lift(strength, 0.5),
        np.log1p(x.sum(axis=0)),
        lift(faded_entries(catalog, 45).sum(axis=0), 0.3),
        lift(np.log1p(faded_entries(catalog, 14)).sum(axis=0), 0.3),
        np.where(x > 0, lately, 1).min(axis=0) * x.any(axis=0),
        lift(by @ lately.sum(axis=0) @ credit, 0.5),
        np.log1p(by @ strength @ credit),
    ]


def dismissals(catalog, cues, name, w):
    x, by = catalog.entries.toarray(), catalog.artists.toarray()
    gone, has = np.isin(catalog.songs.keys, DISMISSED), np.isin(np.arange(by.shape[1]), cues)
    theirs, beside = by @ gone @ by, (w * (x @ gone > 0)) @ x
    return [theirs / (theirs + np.sqrt(by @ has @ by) + 1) + beside / (w @ x).clip(1e-30) / 2]
