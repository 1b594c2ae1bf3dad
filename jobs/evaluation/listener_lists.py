"""What the tests of ratings and of listening share: choosing listeners, and judging their lists."""

from collections.abc import Mapping

import numpy as np

from jobs.evaluation.metrics.estimates import OVERALL, Estimate, Findings, Key
from jobs.evaluation.metrics.lists import measure_lists, tally, tally_segments
from jobs.evaluation.splits.draws import combine, draw
from jobs.models.base import Queries, Scorer
from jobs.models.rules import Rules
from warehouse.data.catalog import Booleans, Catalog, Integers, Matrix, row_of_each_cell

UNIT = "listener"


def draw_pairs(catalog: Catalog, seed: int | str) -> Integers:
    """Return a repeatable random number for each entry, from its listener's and song's keys."""
    entries = catalog.entries
    by_listener = draw(f"{seed}/listener", catalog.playlists.keys)[row_of_each_cell(entries)]
    return combine(by_listener, draw(seed, catalog.songs.keys)[entries.indices])


def sampled(catalog: Catalog, listeners: Integers, most: int) -> Integers:
    """Return at most so many of these listeners, each once. The choice follows from their keys."""
    distinct = np.unique(listeners)
    order = np.argsort(draw("lists", catalog.playlists.keys[distinct]), kind="stable")
    return np.sort(distinct[order[:most]])


def measure_listeners(
    scorer: Scorer,
    queries: Queries,
    withheld: Matrix,
    training: Catalog,
    k: int,
    kinds: Mapping[str, Booleans],
    most: int,
    rules: Rules | None = None,
) -> Findings:
    """Measure the lists of at most `most` listeners who have a withheld song.

    `queries`, `withheld` and the masks in `kinds` each have a row for every listener.
    """
    if not len(rows := sampled(training, np.flatnonzero(np.diff(withheld.indptr)), most)):
        return {Key("ndcg", k, UNIT): Estimate(None, n=0, reason="no like is withheld")}
    outcome = measure_lists(scorer, queries[rows], withheld[rows], training, k, rules)
    ids, members = training.playlists.ids[rows], {name: kinds[name][rows] for name in kinds}
    findings = tally(outcome, ids, UNIT, len(training.songs), k, OVERALL)
    return findings | tally_segments(outcome, ids, UNIT, k, members)
