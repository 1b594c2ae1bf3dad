"""Read what one evaluation or tuning measured, and write its page."""

import json
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from sqlalchemy import select

from jobs.evaluation.evaluate import CAVEATS
from jobs.evaluation.synthetic import SOURCE
from jobs.report import digests
from jobs.report.digests import Digest
from jobs.report.measured_run import MeasuredRun, read_measured_run
from jobs.report.run_figures import run_sections
from jobs.report.sections import board_chart
from jobs.report.templating import templates
from warehouse.db.database import SqlDatabase
from warehouse.files.outputs import whole_file
from warehouse.lookup import has_source
from warehouse.schema.results import runs

MAX_ROWS = 50  # A tuning may have thousands of candidates.
_OPTIONS_IN_EFFECT = ("k", "seed", "like")


def write_evaluation_page(database: SqlDatabase, path: Path, run_id: int) -> None:
    with whole_file(path, database.protected) as draft:
        page = templates().get_template("evaluation.html")
        draft.write_text(page.render(evaluation_contents(database, run_id)), encoding="utf-8")


def evaluation_contents(database: SqlDatabase, run_id: int) -> dict[str, object]:
    """Return the variables of the template `evaluation.html`.

    Raises:
        NotFoundError: There is no such run.
        BadInputError: The run is a night, or it has not completed.
    """
    measured = read_measured_run(database, run_id)
    protocol = measured.metrics[0].protocol
    with database.read() as connection:
        record = connection.execute(select(runs).where(runs.c.id == run_id)).one()
        settings = json.loads(record.settings)
        is_synthetic = settings["plan"].get("source") in (None, SOURCE) and has_source(
            connection, SOURCE
        )
    return {
        "now": datetime.now(UTC),
        "run": measured.run,
        "protocol": protocol,
        "caveat": CAVEATS.get(protocol),
        "is_synthetic": is_synthetic,
        "hypotheses": digests.hypotheses(database, run_id),
        "boards": [
            (board, board_chart(board, measured.charted(board))) for board in measured.boards
        ],
        "sections": [*run_sections(database, measured).values()],
        "tables": [*_tables(database, measured)],
        "max_rows": MAX_ROWS,
        "facts": _facts(record, settings),
        "parameters": _fixed_parameters(measured.metrics),
    }


def _tables(database: SqlDatabase, measured: MeasuredRun) -> Iterator[Digest]:
    run_id = measured.run.id
    if measured.run.kind == "tuning":
        yield Digest("Each model's best candidate, by measure", digests.winners(database, run_id))
        return
    for title, rows in digests.of_evaluation(database, run_id):
        is_overall = all(segment == "all" for [segment] in rows.only(["segment"]).values)
        columns = [name for name in rows.columns if not (is_overall and name == "segment")]
        yield Digest(title, rows.only(columns))
    yield from digests.by_segment(database, run_id)


def _facts(record: Any, settings: dict[str, Any]) -> dict[str, object]:
    """Return what it takes to repeat the run."""
    testing, plan = settings["evaluation"], settings["plan"]
    facts = {name: testing.get(name) for name in _OPTIONS_IN_EFFECT}
    facts |= {name: plan.get(name) for name in ("source", "vary", "growth", "attack")}
    facts |= {"version": record.version, "fingerprint of the data": record.fingerprint}
    return {
        name: "; ".join(map(str, value)) if isinstance(value, list) else value
        for name, value in facts.items()
        if value not in (None, [])
    }


def _fixed_parameters(metrics: Sequence[Any]) -> dict[str, dict[str, str]]:
    """Return the parameters that all of a model's candidates share, as JSON by name."""
    shared: dict[str, dict[str, str]] = {}
    for model, text in dict.fromkeys((row.model, row.params) for row in metrics):
        params = {name: json.dumps(v, ensure_ascii=False) for name, v in json.loads(text).items()}
        known = shared.get(model, params)
        shared[model] = {name: value for name, value in known.items() if params[name] == value}
    return shared
