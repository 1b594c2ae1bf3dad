"""The baseline for listeners, which ignores their taste: score(y) = the listeners who know y."""

from jobs.models.base import ListenerModel, Scorer
from jobs.models.popularity import PopularityScorer
from warehouse.data.listening import Listening


class ListenerPopularity(ListenerModel):
    def fit_listening(self, listening: Listening) -> Scorer:
        return PopularityScorer(listening.catalog)
