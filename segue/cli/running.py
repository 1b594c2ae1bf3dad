"""`segue run` and `segue demo`."""

import logging
import shlex
import shutil
import sys
from typing import TYPE_CHECKING, Annotated

import typer

from segue.cli.invocation import Dask, invocation, model_names
from segue.cli.messages import progress_bar
from segue.cli.output import AsCsv, AsJson, Printer, printer

if TYPE_CHECKING:
    from jobs.config import Config
    from warehouse.db.database import Database

app = typer.Typer()
log = logging.getLogger(__name__)

_DETAILS = {"k", "playlists", "predictions", "run_id", "p_holm"}  # Too wide for a terminal.


@app.command()
def run(
    context: typer.Context,
    models: Annotated[
        str | None,
        typer.Option(
            metavar="A,B",
            autocompletion=model_names,
            help="Only these; the others keep their lists.",
        ),
    ] = None,
    top: Annotated[int | None, typer.Option(metavar="N", help="Songs per list (20).")] = None,
    evaluate: Annotated[
        bool | None, typer.Option("--evaluate/--no-evaluate", help="Measure the models first.")
    ] = None,
    tuned: Annotated[
        bool | None, typer.Option("--tuned/--no-tuned", help="Use the winners of `segue tune`.")
    ] = None,
    force: Annotated[
        bool, typer.Option("--force", help="Publish even if much worse than the last night.")
    ] = False,
    dask: Dask = None,
    as_json: AsJson = False,
    as_csv: AsCsv = False,
) -> None:
    """Measure the models, and publish everyone's lists.

    Example: segue run --models noisy_bayes,popularity --top 50
    """
    show, called = printer(as_json, as_csv), invocation(context)
    config = called.config.with_run(
        models=models, top=top, evaluate=evaluate, tuned=tuned, dask=dask
    )
    _night(called.database, config, show, force=force, one_table=as_json or as_csv)


@app.command()
def demo(context: typer.Context) -> None:
    """Show Segue on a synthetic catalogue.

    It runs a night and a simulated study in its own segue-demo.db, and writes segue-demo.html.
    """
    from jobs.demo import DEMO_PAGE, DEMO_URL, import_synthetic, simulate_study
    from jobs.evaluation.synthetic import SOURCE
    from jobs.recommend import Recommendation, for_playlist
    from jobs.report.page import write_page
    from warehouse.db.migrations import create_schema
    from warehouse.db.query import Rows

    show, config = printer(), invocation(context).config
    create_schema(database := config.database(DEMO_URL))
    log.info("Making a synthetic catalogue in %s", database)
    import_synthetic(database)
    _night(database, config, show, force=True)
    print("\nThe catalogue is synthetic, so these figures say nothing about real listeners.")
    print("\nSongs for synthetic playlist 1:")
    songs = for_playlist(database, config.with_run(top=5), "1", SOURCE).songs()
    show(*Rows(Recommendation._fields, songs).only(["rank", "artist", "title", "score"]))
    print("\nA rating study with simulated participants, who are told to prefer noisy_bayes:")
    show(*simulate_study(database, config))
    write_page(database, DEMO_PAGE)
    print(f"""
The report: {DEMO_PAGE.resolve()}

Try next:
  {_as_typed()} --db {DEMO_URL} recommend --playlist 2 --top 3 --explain
  {_as_typed()} --db {DEMO_URL} report top_artists
  {_as_typed()} --db {DEMO_URL} study serve demo""")


def _as_typed() -> str:
    """`make demo` runs us from an environment that is not on the PATH."""
    return "segue" if shutil.which("segue") else shlex.quote(sys.argv[0])


def _night(
    database: "Database", config: "Config", show: Printer, *, force: bool, one_table: bool = False
) -> None:
    from jobs.nightly import run_night
    from warehouse.results.reports import run_report

    with progress_bar() as progress:
        run_night(database, config, progress, force=force)
    if not (config.run.evaluate or one_table):
        return  # The boards would show only the models of earlier nights.
    boards = [run_report(database, name) for name in ("leaderboard", "rating_leaderboard")]
    filled = [board for board in boards if board.values]
    for number, board in enumerate((filled or boards)[:1] if one_table else filled):
        print(end="\n" if number else "")
        show(*board if one_table else board.only([c for c in board.columns if c not in _DETAILS]))
