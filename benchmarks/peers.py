"""Each piece of a night's work, as the fastest peers do it: on all cores, in float32."""

import numpy as np
from scipy.sparse import csr_matrix

KEEP, FACTORS, SWEEPS, TOP = 100, 100, 30, 20
_ROWS_PER_BATCH = 2000


def similaripy_knn(x: csr_matrix) -> csr_matrix:
    import similaripy

    options = {"verbose": False, "format_output": "csr"}
    similar = similaripy.cosine(x.T.tocsr(), k=KEEP + 1, **options)  # It keeps the song itself.
    return similaripy.dot_product(x, similar, k=TOP, filter_cols=x, **options)


def implicit_knn(x: csr_matrix) -> tuple[np.ndarray, np.ndarray]:
    from implicit.nearest_neighbours import CosineRecommender

    model = CosineRecommender(K=KEEP + 1)
    model.fit(x, show_progress=False)
    return model.recommend(np.arange(x.shape[0]), x.astype(np.float64), TOP)


def sklearn_nmf(x: csr_matrix) -> tuple[np.ndarray, np.ndarray]:
    """W and Hᵀ."""
    from sklearn.decomposition import NMF

    model = NMF(FACTORS, init="nndsvd", solver="cd", max_iter=SWEEPS, random_state=0)
    return model.fit_transform(x), model.components_.T


def implicit_top(x: csr_matrix, song_factors: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    from implicit.cpu.topk import topk

    song_factors = np.ascontiguousarray(song_factors)
    batches = (x[at : at + _ROWS_PER_BATCH] for at in range(0, x.shape[0], _ROWS_PER_BATCH))
    best = [
        topk(song_factors, cues @ song_factors, TOP, filter_query_items=cues) for cues in batches
    ]
    songs, scores = map(np.concatenate, zip(*best, strict=True))
    return songs, scores
