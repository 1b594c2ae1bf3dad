"""`segue run`, `segue refresh` and `segue demo`."""

import logging
import shlex
import shutil
import sys
from typing import Annotated

import typer

from segue.api.demo import DEMO_PAGE, DEMO_URL, import_synthetic, simulate_study
from segue.api.results import Run
from segue.cli.invocation import Dask, Top, database, model_names
from segue.cli.messages import progress_bar
from segue.cli.output import AsCsv, AsJson, AsLatex, AsMarkdown, Printer

app = typer.Typer()
log = logging.getLogger(__name__)

# With these columns, a leaderboard would be too wide for a terminal.
_DETAILS = {"k", "playlists", "listeners", "predictions", "run_id", "p_holm"}


@app.command()
def run(
    context: typer.Context,
    models: Annotated[
        str | None,
        typer.Option(
            metavar="A,B",
            autocompletion=model_names,
            help="Run only these models. The others keep their lists.",
        ),
    ] = None,
    top: Top = None,
    evaluate: Annotated[
        bool | None,
        typer.Option("--evaluate/--no-evaluate", help="Whether to measure the models first."),
    ] = None,
    tuned: Annotated[
        bool | None,
        typer.Option(
            "--tuned/--no-tuned", help="Whether to use the parameters that `segue tune` found."
        ),
    ] = None,
    force: Annotated[
        bool,
        typer.Option("--force", help="Publish even if the result is much worse than the last."),
    ] = False,
    dask: Dask = None,
    as_json: AsJson = False,
    as_csv: AsCsv = False,
    as_markdown: AsMarkdown = False,
    as_latex: AsLatex = False,
) -> None:
    """Measure the models, and publish everyone's lists.

    Example: segue run --models noisy_bayes,popularity --top 50
    """
    show, db = Printer(as_json, as_csv, as_markdown, as_latex), database(context)
    with progress_bar() as progress:
        night = db.run(
            models,
            top=top,
            evaluate=evaluate,
            tuned=tuned,
            force=force,
            dask=dask,
            progress=progress,
        )
    _show_leaderboards(night, show)


@app.command()
def refresh(
    context: typer.Context,
    as_json: AsJson = False,
    as_csv: AsCsv = False,
    as_markdown: AsMarkdown = False,
    as_latex: AsLatex = False,
) -> None:
    """Give lists to new and changed playlists and listeners.

    It uses the models that the last night fitted, and can run every minute.

    Example: segue refresh
    """
    Printer(as_json, as_csv, as_markdown, as_latex)(database(context).refresh())


@app.command()
def demo(context: typer.Context) -> None:
    """Show Segue on a synthetic catalogue.

    It runs a night and a simulated study in its own segue-demo.db, and writes segue-demo.html.

    Example: segue demo
    """
    show, db = Printer(), database(context, DEMO_URL)
    log.info("Making a synthetic catalogue in %s", db.url)
    source = import_synthetic(db)
    with progress_bar() as progress:
        night = db.run(force=True, progress=progress)
    _show_leaderboards(night, show)
    print("\nThe catalogue is synthetic, so these figures say nothing about real listeners.")
    print("\nSongs for synthetic playlist 1:")
    show(
        db.recommend(playlist="1", source=source, top=5).select("rank", "artist", "title", "score")
    )
    print("\nThe first song on each shelf of synthetic listener 1:")
    firsts = db.shelves(listener="synthetic-1", source=source).where(rank=1)
    show(firsts.select("shelf", "shelf_title", "title", "reason"))
    print("\nA rating study with simulated participants, who are told to prefer noisy_bayes:")
    show(simulate_study(db))
    print(f"""
The report: {db.write_report(DEMO_PAGE)}

Try next:
  {_as_typed()} --db {DEMO_URL} recommend --playlist 2 --top 3 --explain
  {_as_typed()} --db {DEMO_URL} shelves --listener synthetic-2
  {_as_typed()} --db {DEMO_URL} report top_artists
  {_as_typed()} --db {DEMO_URL} study serve demo""")


def _as_typed() -> str:
    """Return how to call Segue. `make demo` runs it from an environment that is not on the PATH."""
    return "segue" if shutil.which("segue") else shlex.quote(sys.argv[0])


def _show_leaderboards(night: Run, show: Printer) -> None:
    log.info("%s", night.serving)
    playlists, listeners = night.leaderboard, night.listener_leaderboard
    if show.for_programs:
        show(playlists or night.rating_leaderboard or listeners or playlists)
    elif night.evaluated:  # Otherwise the boards would show only the models of earlier nights.
        filled = filter(None, [playlists, listeners, night.rating_leaderboard])
        show(*(board.select(*(c for c in board.columns if c not in _DETAILS)) for board in filled))
