"""Each model's colour and marker, which are the same in every chart and table.

The markers keep series apart in black and white, and for colour-blind readers.
"""

import zlib
from collections.abc import Iterable
from functools import cache
from typing import Any

from matplotlib.markers import MarkerStyle

_MARKERS = "osD^vP*Xph<>d"
_STYLES = {
    "blend": ("#111827", "o"),
    "next_song": ("#0f8b8d", ">"),
    "noisy_bayes": ("#0b63b6", "s"),
    "bayes": ("#d55e00", "D"),
    "prototype": ("#c2589b", "^"),
    "item_knn": ("#009e73", "v"),
    "nmf": ("#e0a100", "P"),
    "popularity": ("#8a8f98", "X"),
    "content": ("#7a5230", "*"),
    "playlist_knn": ("#56b4e9", "p"),
    "rp3beta": ("#6a3fb5", "<"),
    "als": ("#b3261e", "d"),
    "taste": ("#111827", "o"),
    "listener_popularity": ("#8a8f98", "X"),
    "biased_mf": ("#0b63b6", "s"),
    "residual_knn": ("#5c8a00", "v"),
    "user_knn": ("#e8735a", "D"),
    "biases": ("#6a3fb5", "^"),
    "people": ("#1c1f24", "h"),
    "in_playlist": ("#1c1f24", "o"),
    "in_genre": ("#6b7280", "s"),
    "out_of_genre": ("#b4b9c2", "^"),
}
_SPARE_COLOURS = ("#00798c", "#9c6644", "#7b2cbf", "#bc4749", "#588157", "#3d5a80")


def colour_of(series: str) -> str:
    """A series is styled by its first word."""
    return _style(series)[0]


def markers_of(all_series: Iterable[str]) -> dict[str, str]:
    """Return each series' marker. One whose own is taken gets another, while any is left."""
    markers: dict[str, str] = {}
    for series in sorted(all_series, key=lambda each: (each not in _STYLES, each)):
        own = _style(series)[1]
        markers[series] = next((m for m in own + _MARKERS if m not in markers.values()), own)
    return markers


@cache
def outline_of(series: str) -> str:
    """Return the marker's corners as SVG lists them, in a square from -70 to 70."""
    marker: Any = MarkerStyle(_style(series)[1])
    [corners] = marker.get_path().to_polygons(marker.get_transform().frozen().scale(100, -100))
    return " ".join(f"{x:.0f},{y:.0f}" for x, y in corners)


def _style(series: str) -> tuple[str, str]:
    name = series.partition(" ")[0]
    number = zlib.crc32(name.encode())
    spare = _SPARE_COLOURS[number % len(_SPARE_COLOURS)], _MARKERS[number % len(_MARKERS)]
    return _STYLES.get(name, spare)
