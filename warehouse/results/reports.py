"""List and run the reports. Each is a file in `sql/reports/` whose first line describes it.

A report on the published models chooses their fits in one line. For a run, that line is replaced.
"""

import re
from difflib import get_close_matches
from numbers import Integral

from warehouse.db.database import SqlDatabase
from warehouse.db.query import Rows
from warehouse.errors import BadInputError, NotFoundError
from warehouse.files.resources import read_sql, report_names
from warehouse.text import listed
from warehouse.wording import call, option

_PUBLISHED = "    WHERE id IN (SELECT fit_id FROM published)\n"


def list_reports() -> Rows:
    shown = [
        (name, report_sql(name).partition("\n")[0].removeprefix("-- ")) for name in report_names()
    ]
    return Rows(["name", "shows"], shown)


def report_sql(name: str, run: int | None = None) -> str:
    """Return a report's SQL. With `run`, it shows that run's models in place of the published."""
    query = _read(name)
    if run is None:
        return query
    if _PUBLISHED not in query:
        raise BadInputError(
            f"The report {name!r} does not take {option('run')}. "
            f"These do: {', '.join(reports_of_a_run())}."
        )
    run = as_run_id(run)
    heading = f"-- This shows the models of run {run}, in place of the published ones.\n"
    return heading + query.replace(_PUBLISHED, f"    WHERE run_id = {run}\n")


def reports_of_a_run() -> list[str]:
    """Return the names of the reports that can show any one run."""
    return [name for name in report_names() if _PUBLISHED in _read(name)]


def as_run_id(run: object) -> int:
    """Return the id as a number. Anything else is refused, because it becomes part of a query."""
    if isinstance(run, bool) or not isinstance(run, Integral):
        raise BadInputError(f"{option('run')} takes the id of a run, which is a whole number.")
    return int(run)


def _read(name: str) -> str:
    """If the name is unknown, raise an error that suggests similar ones."""
    wanted, names = name.lower().replace("-", "_").removesuffix(".sql"), report_names()
    if wanted not in names:
        close = [each for each in names if wanted in each] or get_close_matches(wanted, names)
        hint = f"Did you mean {' or '.join(close)}? " if close else ""
        raise NotFoundError(f"There is no report {name!r}. {hint}{call('reports')} lists them.")
    return read_sql(f"reports/{wanted}")


def why_empty(database: SqlDatabase, name: str, run: int | None = None) -> str:
    """Say what an empty report needs, by its "It needs ..." comment. That names calls as {run}."""
    if run is not None:
        filled = [each for each in reports_of_a_run() if run_report(database, each, run).values]
        others = f" It has rows in {listed(filled)}." if filled else ""
        return f"Run {run} measured nothing that this report shows.{others}"
    query = _read(name)
    comment = "".join(re.findall("^-- (It needs .*)", query, re.MULTILINE))
    advice = re.sub(r"\{(.*?)\}", lambda found: call(found[1]), comment)
    if _PUBLISHED in query:
        advice += f" To see an evaluation or a tuning, give its id with {option('run')}."
    return f"No rows yet. {advice}"


def run_report(database: SqlDatabase, name: str, run: int | None = None) -> Rows:
    with database.read() as connection:
        as_written = connection.execution_options(no_parameters=True)
        return Rows.of(as_written.exec_driver_sql(report_sql(name, run)))
