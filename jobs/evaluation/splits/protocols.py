"""The protocols that decide which cases are withheld. A case is a playlist or a rating."""

from collections.abc import Callable, Iterator
from typing import Literal

import numpy as np
from pydantic import BaseModel, ConfigDict, Field

from jobs.evaluation.splits.draws import places
from warehouse.data.catalog import Booleans, Floats, Integers

Name = Literal[
    "completion",
    "holdout",
    "repeated_holdout",
    "kfold",
    "time",
    "one_plus_random",
    "paper",
    "tail",
    "next_song",
]


class Protocol(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    name: Name = "holdout"
    test_share: float = Field(default=0.2, gt=0, lt=1)
    folds: int = Field(default=5, ge=2, le=100)
    seed: int | str = 0

    def tests(self, draw: Callable[[int | str], Integers], times: Floats) -> Iterator[Booleans]:
        """Yield a mask of withheld cases per fold. `draw(seed)` gives each case a random number."""
        if self.name == "time":
            yield times >= self.cut(times)
        elif self.name == "kfold":
            folds = (places(draw(self.seed)) * self.folds + 1e-9).astype(int)
            yield from (folds == fold for fold in range(self.folds))
        else:
            for again in range(self.folds if self.name == "repeated_holdout" else 1):
                seed = f"{self.seed}/{again}" if again else self.seed
                yield places(draw(seed)) < self.test_share

    def cut(self, times: Floats) -> float:
        """Return the time at which the latest `test_share` of the known times begins, or NaN."""
        known = np.sort(times[~np.isnan(times)])
        return float(known[int(len(known) * (1 - self.test_share))]) if len(known) else np.nan
