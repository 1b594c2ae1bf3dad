"""Read the reports, and write the page."""

from base64 import b64encode
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from sqlalchemy import exists, select

from jobs.evaluation.synthetic import SOURCE
from jobs.report import sections
from jobs.report.charts import Chart, Point, as_svg, colour_of
from jobs.report.verdicts import verdict
from warehouse.db.database import Database
from warehouse.db.query import rows_where
from warehouse.files.outputs import whole_file
from warehouse.results.reports import run_report
from warehouse.results.samples import read_samples
from warehouse.schema.inputs import playlists
from warehouse.schema.results import fits, published, runs


def write_page(database: Database, path: Path) -> None:
    with whole_file(path, database.protected) as draft:
        environment = Environment(
            loader=PackageLoader("jobs.report"),
            autoescape=True,
            undefined=StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
        )
        environment.filters.update(colour=colour_of, picture=_picture)
        page = environment.get_template("page.html").render(_contents(database))
        draft.write_text(page, encoding="utf-8")


def _contents(database: Database) -> dict[str, object]:
    def report(name: str) -> list[Any]:
        return [*run_report(database, name).values]

    with database.read() as connection:
        shown = connection.execute(select(published)).all()
        newest = (
            select(runs).select_from(published.join(fits).join(runs)).order_by(runs.c.id.desc())
        )
        night = connection.execute(newest.limit(1)).first()
        synthetic = connection.scalar(select(exists().where(playlists.c.source == SOURCE)))
        study_rows = [*rows_where(connection, "study_results").values]

    boards, differences = [], report("differences")
    for whom, name, metric, flag in (
        ("playlists", "leaderboard", "ndcg", "served"),
        ("listeners", "rating_leaderboard", "rmse", "serves_listeners"),
    ):
        if board := [row for row in report(name) if getattr(row, metric) is not None]:
            served = next((row.model for row in shown if getattr(row, flag)), None)
            points = [Point(r.model, None, getattr(r, metric), r.ci_low, r.ci_high) for r in board]
            chart = Chart("", "bars", points, y_label=sections.LABELS[metric])
            boards.append((verdict(whom, metric, board, differences, served), metric, board, chart))

    evaluations = report("evaluations")
    parts = [
        sections.by_cues(report("accuracy_by_cues")),
        sections.tradeoffs(report("tradeoffs")),
        sections.trend(report("trend")),
        sections.neighbourhoods(evaluations),
        sections.growth(evaluations),
        *sections.studies(study_rows),
        *sections.experiments(report("experiments")),
    ]
    filled = [part._replace(charts=[c for c in part.charts if c.points]) for part in parts]
    ranked = [row.model for _, _, board, _ in boards for row in board]
    return {
        "now": datetime.now(UTC),
        "night": night,
        "synthetic": synthetic,
        "boards": boards,
        "sections": [part for part in filled if part.charts],
        "models": list(dict.fromkeys([*ranked, *sorted(row.model for row in shown)])),
        "samples": [*read_samples(database, "playlist"), *read_samples(database, "listener")],
    }


def _picture(chart: Chart) -> str:
    """Return the chart as a data URL. As an image, an SVG cannot run scripts or clash on ids."""
    return f"data:image/svg+xml;base64,{b64encode(as_svg(chart)).decode()}"
