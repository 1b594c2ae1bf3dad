"""The templates of the page, which the dashboard builds on."""

from base64 import b64encode
from datetime import datetime
from functools import lru_cache

from jinja2 import BaseLoader, ChoiceLoader, Environment, PackageLoader, StrictUndefined

from jobs.report.charts import Chart, as_svg
from jobs.report.styles import colour_of, outline_of
from jobs.settings.times import describe_duration
from warehouse.text import counted


def templates(*further: BaseLoader) -> Environment:
    """Return the templates. The page extends `layout`, and `link` gives the address of a view.

    What only the dashboard has, such as downloads and further pages, is shown if `is_live`.
    """
    environment = Environment(
        loader=ChoiceLoader([*further, PackageLoader("jobs.report")]),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals.update(
        layout="base.html", is_live=False, link=lambda view, /, **arguments: None
    )
    environment.filters.update(
        colour=colour_of,
        outline=outline_of,
        picture=lambda chart: _picture(chart._replace(points=tuple(chart.points))),
        counted=counted,
        duration=describe_duration,
        keys=lambda songs: {(song.song_source, song.song_key) for song in songs},
        minutes=lambda seconds: "{}:{:02}".format(*divmod(round(seconds), 60)),
        moment=_moment,
        only_popular=lambda songs: {(s.origin, s.score) for s in songs} == {("fallback", None)},
        p_value=_p_value,
    )
    return environment


@lru_cache(maxsize=200)
def _picture(chart: Chart) -> str:
    """Return the chart as a data URL. As an image, an SVG cannot run scripts or clash on ids."""
    return f"data:image/svg+xml;base64,{b64encode(as_svg(chart)).decode()}"


def _moment(time: datetime | str) -> str:
    """Times are in UTC. Plain SQL on SQLite gives them as text."""
    return f"{str(time)[:16].replace('T', ' ')} UTC"


def _p_value(p_value: float | None) -> str:
    return "" if p_value is None else "< 0.001" if p_value < 0.001 else f"{p_value:.3f}"
