"""A sequential peer for the benchmark by time: RecTools' SASRec, on the listeners' plays in order.

RecTools asks for older versions of NumPy and SciPy than Segue does, so install it with `--no-deps`,
beside pytorch-lightning, attrs and typeguard.
"""

import logging

import numpy as np
from pandas import DataFrame, to_datetime
from pytorch_lightning import Trainer, seed_everything
from rectools.dataset import Dataset
from rectools.models import SASRecModel

from benchmarks.accuracy_peers import filled
from benchmarks.contestants import Contestant
from jobs.models.base import Queries
from warehouse.data.arrays import Integers
from warehouse.data.listening import Listening

_PLAYS = 100  # A history is cut into sequences of this length. The latest one is the query.


def _sasrec(listening: Listening, length: int, epochs: int) -> Integers:
    assert listening.sessions is not None
    logging.getLogger("pytorch_lightning").setLevel(logging.ERROR)
    seed_everything(0, verbose=False)
    plays, queries = listening.sessions, Queries.of_listeners(listening)
    later = plays.starts[1:][plays.rows] - np.arange(len(plays.songs)) - 1
    sequences = plays.rows + later // _PLAYS * len(queries)
    columns = {"user_id": sequences, "item_id": plays.songs, "weight": 1}
    data = Dataset.construct(DataFrame(columns | {"datetime": to_datetime(-later, unit="s")}))
    quiet = {"enable_progress_bar": False, "enable_checkpointing": False, "logger": False}
    model = SASRecModel(
        n_factors=64,
        n_blocks=1,
        n_heads=1,
        session_max_len=_PLAYS,
        loss="sampled_softmax",
        n_negatives=32,
        lr=0.01,
        get_trainer_func=lambda: Trainer(max_epochs=epochs, enable_model_summary=False, **quiet),
    ).fit(data)
    depth, askers = length + queries.counts.max(), np.unique(plays.rows)
    found = model.recommend(askers, data, int(depth), filter_viewed=False)
    lists = (found.item_id[found.user_id == each].to_numpy() for each in range(len(queries)))
    return filled(queries, lists, length)


SASREC = Contestant("RecTools SASRec", _sasrec, [{"epochs": 3}, {"epochs": 10}])
