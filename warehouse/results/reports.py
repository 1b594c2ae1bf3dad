"""List and run the reports. Each is a file in `sql/reports/` whose first line describes it."""

import re
from difflib import get_close_matches

from warehouse.db.database import SqlDatabase
from warehouse.db.query import Rows
from warehouse.errors import NotFoundError
from warehouse.files.resources import read_sql, report_names
from warehouse.wording import call


def list_reports() -> Rows:
    shown = [
        (name, report_sql(name).partition("\n")[0].removeprefix("-- ")) for name in report_names()
    ]
    return Rows(["name", "shows"], shown)


def report_sql(name: str) -> str:
    """Return a report's SQL. If the name is unknown, raise an error that suggests similar ones."""
    wanted, names = name.lower().replace("-", "_").removesuffix(".sql"), report_names()
    if wanted not in names:
        close = [each for each in names if wanted in each] or get_close_matches(wanted, names)
        hint = f"Did you mean {' or '.join(close)}? " if close else ""
        raise NotFoundError(f"There is no report {name!r}. {hint}{call('reports')} lists them.")
    return read_sql(f"reports/{wanted}")


def what_it_needs(name: str) -> str:
    """Return the report's "It needs ..." comment, if it has one. It names calls as in {run}."""
    comment = "".join(re.findall("^-- (It needs .*)", report_sql(name), re.MULTILINE))
    return re.sub(r"\{(.*?)\}", lambda found: call(found[1]), comment)


def run_report(database: SqlDatabase, name: str) -> Rows:
    with database.read() as connection:
        as_written = connection.execution_options(no_parameters=True)
        return Rows.of(as_written.exec_driver_sql(report_sql(name)))
