"""Charts, described as points and drawn in one style. A model has one colour in all of them."""

import io
import warnings
import zlib
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from math import ceil
from pathlib import Path
from typing import Any, Literal, NamedTuple

import matplotlib as mpl
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, NullLocator, PercentFormatter, ScalarFormatter

_COLOURS = {
    "blend": "#111827",
    "next_song": "#0f8b8d",
    "noisy_bayes": "#0b63b6",
    "bayes": "#d55e00",
    "prototype": "#c2589b",
    "item_knn": "#009e73",
    "nmf": "#e0a100",
    "popularity": "#8a8f98",
    "content": "#7a5230",
    "playlist_knn": "#56b4e9",
    "rp3beta": "#6a3fb5",
    "als": "#b3261e",
    "biased_mf": "#123a73",
    "residual_knn": "#5c8a00",
    "user_knn": "#e8735a",
    "biases": "#4f6d7a",
    "people": "#1c1f24",
    "in_playlist": "#1c1f24",
    "in_genre": "#6b7280",
    "out_of_genre": "#b4b9c2",
}
_SPARE_COLOURS = ("#00798c", "#9c6644", "#7b2cbf", "#bc4749", "#588157", "#3d5a80")
_MARKERS = "osD^vP*Xph"  # Markers keep a chart readable in black and white.
_PANEL_INCHES = (4.4, 3.3)
_MAX_LABEL = 28
_STYLE: Any = {
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": "#9aa0aa",
    "axes.grid": True,
    "axes.axisbelow": True,
    "axes.titlelocation": "left",
    "axes.titleweight": "bold",
    "axes.titlesize": 11,
    "grid.color": "#e8eaee",
    "font.size": 10,
    "legend.frameon": False,
    "legend.fontsize": 9,
    "svg.fonttype": "none",
    "text.parse_math": False,  # Dollar signs in names must not start math mode.
}


class Point(NamedTuple):
    series: str  # Its first word decides the colour.
    x: float | str | None  # None for a bar.
    y: float
    low: float | None = None
    high: float | None = None


class Chart(NamedTuple):
    title: str
    kind: Literal["bars", "lines"]
    points: Sequence[Point]
    x_label: str = ""
    y_label: str = ""
    limits: tuple[float, float] | None = None  # The range of the value axis.
    log_x: bool = False
    percent: bool = False


def colour_of(series: str) -> str:
    name = series.partition(" ")[0]
    return _COLOURS.get(name, _SPARE_COLOURS[zlib.crc32(name.encode()) % len(_SPARE_COLOURS)])


def save_figure(charts: Sequence[Chart], heading: str, path: Path) -> None:
    """Save the charts as the panels of one PNG image."""
    columns = min(len(charts), 4 if len(charts) > 6 else 3)
    rows, (width, height) = ceil(len(charts) / columns), _PANEL_INCHES
    with _styled():
        figure = Figure((width * columns, height * rows + 0.4), layout="constrained")
        figure.suptitle(heading, fontweight="bold", wrap=True)
        for place, chart in enumerate(charts, 1):
            axes = figure.add_subplot(rows, columns, place, title=chart.title)
            _draw(axes, chart)
        figure.savefig(path, format="png", dpi=150)


def as_svg(chart: Chart) -> bytes:
    """Return the chart as SVG without its title, which the HTML page shows instead."""
    with _styled(), io.BytesIO() as file:
        figure = Figure(_PANEL_INCHES, layout="constrained")
        _draw(figure.add_subplot(), chart)
        figure.savefig(file, format="svg", metadata={"Date": None, "Creator": None})
        return file.getvalue()


@contextmanager
def _styled() -> Iterator[None]:
    with mpl.rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        yield


def _draw(axes: Axes, chart: Chart) -> None:
    (_draw_bars if chart.kind == "bars" else _draw_lines)(axes, chart)


def _draw_bars(axes: Axes, chart: Chart) -> None:
    places, names = range(len(chart.points)), [point.series for point in chart.points]
    values, colours = [point.y for point in chart.points], [*map(colour_of, names)]
    axes.barh(places, values, 0.62, xerr=_errors(chart.points), color=colours, capsize=3)
    axes.set_yticks(places, [name[:_MAX_LABEL] for name in names])
    axes.set(xlabel=chart.y_label, xlim=chart.limits, ylim=(len(names) - 0.4, -0.6))
    axes.grid(axis="y", visible=False)
    axes.xaxis.set_major_locator(MaxNLocator(5))
    if chart.percent:
        axes.axvline(0, color="#1c1f24", linewidth=0.8)
        axes.xaxis.set_major_formatter(PercentFormatter(1))


def _draw_lines(axes: Axes, chart: Chart) -> None:
    by_series = defaultdict(list)
    for point in chart.points:
        by_series[point.series].append(point)
    drawn = [
        axes.errorbar(
            [point.x for point in points],  # type: ignore[arg-type]
            [point.y for point in points],
            _errors(points),
            color=colour_of(series),
            marker=_MARKERS[zlib.crc32(series.encode()) % len(_MARKERS)],
            markersize=4 if len(points) > 1 else 7,
            linewidth=1.5,
            elinewidth=0.9,
            capsize=2,
        )
        for series, points in by_series.items()
    ]
    axes.set(xlabel=chart.x_label, ylabel=chart.y_label, ylim=chart.limits)
    positions = sorted({point.x for point in chart.points if isinstance(point.x, int | float)})
    if chart.log_x:
        axes.set_xscale("log")
        axes.set_xticks(positions)
        axes.xaxis.set(major_formatter=ScalarFormatter(), minor_locator=NullLocator())
    elif positions:
        axes.xaxis.set_major_locator(MaxNLocator(6, integer=isinstance(positions[0], int)))
    names = [series[:_MAX_LABEL] for series in by_series]
    axes.legend(
        drawn,
        names,
        loc="upper center",
        bbox_to_anchor=(0.45, -0.2),
        ncols=3 if max(map(len, names)) < 14 else 2,
        columnspacing=0.8,
        handlelength=1.4,
    )


def _errors(points: Sequence[Point]) -> list[list[float]]:
    """Return the error bars' lengths below and above each point. NaN draws no bar."""
    below = [float("nan") if p.low is None else max(p.y - p.low, 0) for p in points]
    return [below, [float("nan") if p.high is None else max(p.high - p.y, 0) for p in points]]
