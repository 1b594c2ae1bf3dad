"""`segue recommend` and `segue sql`."""

from typing import Annotated

import typer

from jobs.cli.invocation import invocation
from jobs.cli.output import AsCsv, AsJson, printer
from warehouse.errors import BadInputError

app = typer.Typer()


@app.command(context_settings={"allow_extra_args": True})
def recommend(
    context: typer.Context,
    song: Annotated[
        list[str] | None,
        typer.Option(metavar="KEY...", help='Cues: songs\' keys, or "Artist - Title".'),
    ] = None,
    playlist: Annotated[
        str | None, typer.Option(metavar="KEY", help="A stored playlist's key or name.")
    ] = None,
    source: Annotated[
        str | None, typer.Option(metavar="NAME", help="Where a key is in several sources.")
    ] = None,
    model: Annotated[
        str | None, typer.Option(metavar="M", help="In place of the default model.")
    ] = None,
    top: Annotated[int | None, typer.Option(metavar="N", help="How many songs (20).")] = None,
    as_json: AsJson = False,
    as_csv: AsCsv = False,
) -> None:
    """One list, now, for some songs or a playlist. It needs no run.

    Example: segue recommend --song 12 "Amber Kite - Slow Ferry"
    """
    from jobs.recommend import Recommendation, for_playlist, for_songs

    show, called = printer(as_json, as_csv), invocation(context)
    config = called.config.with_run(default_model=model, top=top)
    if song and playlist is None:
        rows = for_songs(called.database, config, song + context.args, source)
    elif playlist is not None and not song and not context.args:
        rows = for_playlist(called.database, config, playlist, source)
    else:
        raise BadInputError("Give either --song KEY... or one --playlist KEY.")
    show(Recommendation._fields, rows)


@app.command()
def sql(
    context: typer.Context,
    query: Annotated[str, typer.Argument(help="One statement, in the database's own dialect.")],
    as_json: AsJson = False,
    as_csv: AsCsv = False,
) -> None:
    """Run a read-only query.

    Example: segue sql "SELECT * FROM current_metrics WHERE metric = 'ndcg'"
    """
    from warehouse.query import read_only_query

    show = printer(as_json, as_csv)
    with read_only_query(invocation(context).database, query) as rows:
        show(*rows)
