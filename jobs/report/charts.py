"""Charts, described as points and drawn in one style."""

import io
import warnings
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from math import ceil
from pathlib import Path
from textwrap import fill
from threading import Lock
from typing import Any, Literal, NamedTuple

import matplotlib as mpl
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patheffects import withStroke
from matplotlib.ticker import MaxNLocator, NullLocator, PercentFormatter, ScalarFormatter

from jobs.report.styles import colour_of, markers_of
from warehouse.errors import BadInputError
from warehouse.wording import option

# Each format with the metadata that it leaves out, so that the same figure is the same file.
FORMATS: dict[str, Any] = {
    "png": None,
    "svg": {"Date": None, "Creator": None},
    "pdf": {"CreationDate": None},
}
_PANEL_INCHES = (4.4, 3.3)
_MAX_LABEL, _MAX_TICKS = 28, 4
_MARKS = {
    "failed": ("#c62828", "-"),
    "rejected": ("#b26a00", "--"),
    "rolled back": ("#59616d", ":"),
}
_DRAWING = Lock()  # Matplotlib's settings belong to the whole process.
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
    "pdf.fonttype": 42,  # Publishers refuse the default, Type 3 fonts.
    "svg.fonttype": "none",
    "svg.hashsalt": "segue",
    "text.parse_math": False,  # Dollar signs in names must not start math mode.
}


class Point(NamedTuple):
    series: str  # Its first word decides the colour.
    x: float | str | None  # None for a bar.
    y: float
    low: float | None = None
    high: float | None = None
    is_set_aside: bool = False  # If true, it is drawn hollow and off its series' line.


class Chart(NamedTuple):
    title: str
    kind: Literal["bars", "lines"]
    points: Sequence[Point]
    x_label: str = ""
    y_label: str = ""
    limits: tuple[float, float] | None = None  # The range of the value axis.
    log_x: bool = False
    percent: bool = False
    ticks: Sequence[str] = ()  # The labels of x = 0, 1, 2 and so on.
    marks: Sequence[tuple[int, str]] = ()  # Each is an x, and what went wrong there.


def checked_format(name: str) -> str:
    """Return the name of a format for figures, in lower case."""
    if name.lower() not in FORMATS:
        raise BadInputError(f"{option('figure_format')} is one of {', '.join(FORMATS)}.")
    return name.lower()


def save_figure(
    charts: Sequence[Chart], heading: str, path: Path, figure_format: str = "png", note: str = ""
) -> None:
    """Save the charts as the panels of one image, with any note in small type below them."""
    columns = min(len(charts), 4 if len(charts) > 6 else 3)
    rows, width, height = ceil(len(charts) / columns), _PANEL_INCHES[0], max(map(_height, charts))
    with _styled():
        figure = Figure((width * columns, height * rows + 0.4), layout="constrained")
        figure.suptitle(heading, fontweight="bold", wrap=True)
        if note:
            figure.supxlabel(note, fontsize="small", wrap=True)
        for place, chart in enumerate(charts, 1):
            axes = figure.add_subplot(rows, columns, place, title=chart.title)
            _draw(axes, chart)
        figure.savefig(path, format=figure_format, dpi=150, metadata=FORMATS[figure_format])


def as_svg(chart: Chart) -> bytes:
    """Return the chart as SVG without its title, which the HTML page shows instead."""
    with _styled(), io.BytesIO() as file:
        figure = Figure((_PANEL_INCHES[0], _height(chart)), layout="constrained")
        _draw(figure.add_subplot(), chart)
        figure.savefig(file, format="svg", transparent=True, metadata=FORMATS["svg"])
        return file.getvalue()


def _height(chart: Chart) -> float:
    """Return the inches that the chart needs, with room for its bars' names or its legend."""
    names = [*map(_label, dict.fromkeys(point.series for point in chart.points))]
    lines = [name.count("\n") + 1 for name in names]
    if chart.kind == "bars":
        return max(_PANEL_INCHES[1], 0.8 + len(names) * (0.06 + 0.17 * max(lines, default=1)))
    return _PANEL_INCHES[1] + max(0.4, 0.17 * sum(lines) / _legend_columns(names) - 0.3)


def _label(series: str) -> str:
    """Wrap a long name, because its end may be all that tells two candidates apart."""
    return fill(series, _MAX_LABEL, max_lines=4, placeholder="…", break_on_hyphens=False)


def _legend_columns(names: Sequence[str]) -> int:
    longest = max((len(line) for name in names for line in name.splitlines()), default=0)
    return 3 if longest < 14 else 2 if longest < 23 else 1


@contextmanager
def _styled() -> Iterator[None]:
    with _DRAWING, mpl.rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        yield


def _draw(axes: Axes, chart: Chart) -> None:
    (_draw_bars if chart.kind == "bars" else _draw_lines)(axes, chart)


def _draw_bars(axes: Axes, chart: Chart) -> None:
    places, names = range(len(chart.points)), [point.series for point in chart.points]
    values, colours = [point.y for point in chart.points], [*map(colour_of, names)]
    # A white edge keeps the interval visible on a dark bar.
    interval = {"capsize": 3, "path_effects": [withStroke(linewidth=2.5, foreground="white")]}
    axes.barh(places, values, 0.62, xerr=_errors(chart.points), color=colours, error_kw=interval)
    axes.set_yticks(places, [*map(_label, names)])
    axes.set(xlabel=chart.y_label, xlim=chart.limits, ylim=(len(names) - 0.4, -0.6))
    axes.grid(axis="y", visible=False)
    axes.xaxis.set_major_locator(MaxNLocator(5 if max(map(len, names), default=0) < 20 else 3))
    if chart.percent:
        axes.axvline(0, color="#1c1f24", linewidth=0.8)
        axes.xaxis.set_major_formatter(PercentFormatter(1))


def _draw_lines(axes: Axes, chart: Chart) -> None:
    by_series = defaultdict(list)
    for point in chart.points:
        by_series[point.series].append(point)
    markers, legend = markers_of(by_series), {}
    for series, points in by_series.items():
        size = 5 if len(points) > 1 else 7
        style = {"color": colour_of(series), "marker": markers[series], "markersize": size}
        _draw_series(axes, [p for p in points if p.is_set_aside], **style, ls="", mfc="none")
        legend[series] = _draw_series(axes, [p for p in points if not p.is_set_aside], **style)
    for x, what in chart.marks:
        colour, dashes = _MARKS[what]
        legend[what] = axes.axvline(x, color=colour, linestyle=dashes, linewidth=1.2, zorder=1.5)
    axes.set(xlabel=chart.x_label, ylabel=chart.y_label, ylim=chart.limits)
    _label_x(axes, chart)
    names = [*map(_label, legend)]
    axes.legend(
        legend.values(),
        names,
        loc="upper center",
        bbox_to_anchor=(0.45, 0),
        borderaxespad=4.4,
        ncols=_legend_columns(names),
        columnspacing=0.8,
        handlelength=1.4,
    )


def _draw_series(axes: Axes, points: Sequence[Point], **style: Any) -> Any:
    xs: Any = [point.x for point in points]
    ys, errors = [point.y for point in points], _errors(points)
    return axes.errorbar(xs, ys, errors, linewidth=1.5, elinewidth=0.9, capsize=2, **style)


def _label_x(axes: Axes, chart: Chart) -> None:
    positions = sorted({point.x for point in chart.points if isinstance(point.x, int | float)})
    if chart.ticks:
        last = len(chart.ticks) - 1
        places = range(last, -1, -max(ceil(last / (_MAX_TICKS - 1)), 1))
        axes.set_xticks(places, [chart.ticks[place] for place in places], fontsize=8)
        axes.set_xlim(-0.3 - last / 30, last + 0.3 + last / 30)
    elif chart.log_x:
        axes.set_xscale("log")
        axes.set_xticks(positions)
        axes.xaxis.set(major_formatter=ScalarFormatter(), minor_locator=NullLocator())
    elif positions:
        axes.xaxis.set_major_locator(MaxNLocator(6, integer=isinstance(positions[0], int)))


def _errors(points: Sequence[Point]) -> list[list[float]]:
    """Return the error bars' lengths below and above each point. NaN draws no bar."""
    below = [float("nan") if p.low is None else max(p.y - p.low, 0) for p in points]
    return [below, [float("nan") if p.high is None else max(p.high - p.y, 0) for p in points]]
