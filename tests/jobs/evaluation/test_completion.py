from dataclasses import replace

import numpy as np
import pytest

from jobs.evaluation.metrics.estimates import Key, estimate
from jobs.evaluation.splits.playlists import split_for_completion, split_playlists
from jobs.evaluation.splits.protocols import Protocol
from jobs.models.content import Content
from jobs.models.noisy_bayes import NoisyBayes
from jobs.models.popularity import Popularity
from tests.catalogs import catalog_of, keys_of, random_catalog, with_artists


def playlists_of(catalog):
    rows = zip(catalog.playlists.keys, catalog.entries, strict=True)
    return {key: set(keys_of(catalog, row.indices)) for key, row in rows}


def measured(model, split, k, segment="all"):
    findings = split.measure(split.fit(model), k)
    return {key.metric: estimate(key, f) for key, f in findings.items() if key.segment == segment}


def cues_by_playlist(split, segment):
    rows = zip(split.playlists.keys, split.segments[segment].cues, strict=True)
    return {key: set(keys_of(split.training, row.indices)) for key, row in rows}


def test_a_test_playlist_leaves_training_and_is_split_into_cues_and_the_rest():
    catalog = random_catalog(seed=0, length=14)
    split = split_for_completion(catalog, sample=8, seed=0)
    everything, training = playlists_of(catalog), playlists_of(split.training)
    test = [songs for key, songs in everything.items() if key not in training]
    assert len(test) == 8
    assert training.items() <= everything.items()
    for cases, count in zip(split.segments.values(), [1, 2, 3, 4, 5, 9], strict=True):
        for songs, cues, withheld in zip(test, *cases, strict=True):
            assert (cues.nnz, withheld.nnz) == (count, 14 - count)
            assert set(keys_of(split.training, [*cues.indices, *withheld.indices])) == songs


def test_cases_outlast_the_catalogues_growth_but_follow_the_seed():
    catalog = random_catalog(seed=0, playlists=200)
    grown = catalog_of(playlists_of(catalog) | {"a new one": ["s1", "s70", "a new song"]})
    first, again, reseeded = (
        cues_by_playlist(split_for_completion(each, 20, seed), "cues=3")
        for each, seed in [(catalog, 0), (grown, 0), (catalog, 1)]
    )
    assert first == again != reseeded


def test_short_playlists_make_no_test():
    assert split_for_completion(random_catalog(seed=0, length=9), 100, 0) is None


def test_songs_that_meet_only_in_a_test_playlist_give_no_evidence_for_each_other():
    catalog = catalog_of({f"p{p}": [f"{p}-{s}" for s in range(10)] for p in range(30)})
    split = split_for_completion(catalog, 100, 0)
    found = measured(NoisyBayes(), split, 20)
    assert (found["recall"].value, found["fallback_share"].value) == (0, 1)


def test_r_precision_reads_past_the_cut_off():
    catalog = catalog_of(
        {f"p{p}": [f"s{s}" if s < 30 else f"p{p}s{s}" for s in range(35)] for p in range(50)}
    )
    split = split_for_completion(catalog, 100, 0)
    found = measured(Popularity(), split, 2, "cues=1")
    assert found["r_precision"].value > 0.8 > 0.1 > found["recall"].value


def test_the_overall_segment_takes_the_playlist_as_its_unit():
    split = split_for_completion(random_catalog(seed=0), 10, 0)
    overall = measured(NoisyBayes(), split, 5)["ndcg"]
    parts = [measured(NoisyBayes(), split, 5, segment)["ndcg"].value for segment in split.segments]
    assert (overall.n, overall.value) == (10, pytest.approx(np.mean(parts)))


def test_a_test_playlists_near_duplicate_leaves_training_with_it():
    originals = {f"p{p}": [f"{p}-{s}" for s in range(10)] for p in range(30)}
    copies = {f"{key} copy": songs[:8] for key, songs in originals.items()}
    cousins = {f"{key} cousin": songs[:7] for key, songs in originals.items()}
    split = split_for_completion(catalog_of(originals | copies | cousins), 100, 0)
    gone = {*originals, *copies, *cousins} - set(split.training.playlists.keys)
    assert gone == {key + suffix for key in split.playlists.keys for suffix in ("", " copy")}


def test_k_folds_test_every_playlist_once():
    catalog = random_catalog(seed=0)
    folds = list(split_playlists(catalog, Protocol(name="kfold", folds=4), 100))
    assert sorted(key for f in folds for key in f.playlists.keys) == list(catalog.playlists.keys)
    assert not any(set(f.playlists.keys) & set(f.training.playlists.keys) for f in folds)


def test_a_time_split_trains_only_on_playlists_known_to_be_earlier():
    catalog = random_catalog(seed=0)
    times = np.append(np.arange(50.0), np.full(10, np.nan))
    catalog = replace(catalog, units=replace(catalog.playlists, times=times))
    [split] = split_playlists(catalog, Protocol(name="time"), 100)
    assert split.training.playlists.times.tolist() == list(range(40))
    assert split.playlists.times.tolist() == list(range(40, 50))


def test_popularity_is_never_serendipitous_and_finds_nothing_in_the_tail():
    split = split_for_completion(random_catalog(seed=0, songs=200), 10, 0)
    overall, tail = (measured(Popularity(), split, 5, s) for s in ("all", "songs=long_tail"))
    assert overall["recall"].value > overall["serendipity"].value == tail["recall"].value == 0


@pytest.mark.parametrize("spare_songs", [0, 200])
def test_being_unused_in_training_does_not_give_a_withheld_song_away(spare_songs):
    playlists = {f"p{n}": [f"{n}/{song}" for song in range(10)] for n in range(40)}
    catalog = catalog_of(playlists, unused=[f"spare{n}" for n in range(spare_songs)])
    split = split_for_completion(with_artists(catalog, dict(enumerate(playlists.values()))), 8, 0)
    ndcg = split.measure(split.fit(Content()), 20)[Key("ndcg", 20, "playlist")]
    assert ndcg.numerators.tolist() == [0] * 8
