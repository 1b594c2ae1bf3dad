"""`segue run` and `segue demo`."""

import logging
from typing import TYPE_CHECKING, Annotated

import typer

from jobs.cli.invocation import invocation
from jobs.cli.messages import progress_bar
from jobs.cli.output import AsCsv, AsJson, Printer, printer

if TYPE_CHECKING:
    from jobs.config import Config
    from warehouse.database import Database

app = typer.Typer()
log = logging.getLogger(__name__)


@app.command()
def run(
    context: typer.Context,
    models: Annotated[
        str | None, typer.Option(metavar="A,B", help="Only these; the others keep their lists.")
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
    as_json: AsJson = False,
    as_csv: AsCsv = False,
) -> None:
    """Measure the models, and publish their lists for every playlist.

    Example: segue run --models noisy_bayes,popularity --top 50
    """
    show, called = printer(as_json, as_csv), invocation(context)
    config = called.config.with_run(models=models, top=top, evaluate=evaluate, tuned=tuned)
    _night(called.database, config, show, force=force, one_table=as_json or as_csv)


@app.command()
def demo(context: typer.Context) -> None:
    """Run a night on a synthetic catalogue, in its own segue-demo.db."""
    from jobs.demo import DEMO_URL, import_synthetic
    from jobs.recommend import Recommendation, for_playlist
    from jobs.synthetic import SOURCE
    from warehouse.migrations import open_database

    show, config = printer(), invocation(context).config
    database = open_database(DEMO_URL)
    log.info("Making a synthetic catalogue in %s", database)
    import_synthetic(database)
    _night(database, config, show, force=True)
    print("\nThe catalogue is synthetic, so these figures say nothing about real listeners.")
    print("\nSongs for synthetic playlist 1:")
    show(
        Recommendation._fields, for_playlist(database, config.with_run(top=5), "1", SOURCE).songs()
    )
    print(f"""
Try next:
  export SEGUE_DB={DEMO_URL}
  segue recommend --playlist 2 --model item_knn
  segue sql "SELECT * FROM current_recommendations WHERE playlist_key = '2' AND rank = 1"
  segue sql "SELECT model, segment, value FROM current_metrics WHERE metric = 'ndcg'\"""")


def _night(
    database: "Database", config: "Config", show: Printer, *, force: bool, one_table: bool = False
) -> None:
    from jobs.nightly import run_night
    from warehouse.query import run_report

    with progress_bar() as progress:
        run_night(database, config, progress, force=force)
    boards = [run_report(database, name) for name in ("leaderboard", "rating_leaderboard")]
    filled = [board for board in boards if board.values]
    for number, board in enumerate((filled or boards)[:1] if one_table else filled):
        print(end="\n" if number else "")
        show(*board)
