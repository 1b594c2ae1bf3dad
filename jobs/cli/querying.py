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
    listener: Annotated[str | None, typer.Option(metavar="KEY", help="A listener's key.")] = None,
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
    """One list, now, for some songs, a playlist or a listener. It needs no run.

    Example: segue recommend --song 12 "Amber Kite - Slow Ferry"
    """
    from jobs.recommend import Recommendation, for_listener, for_playlist, for_songs
    from jobs.tuned import with_winners

    show, called = printer(as_json, as_csv), invocation(context)
    if [song, playlist, listener].count(None) != 2 or (context.args and not song):
        raise BadInputError("Give one of --song KEY..., --playlist KEY and --listener KEY.")
    config = called.config.with_run(default_model=model, listener_model=model, top=top)
    config = with_winners(called.database, config)
    if playlist is not None:
        rows = for_playlist(called.database, config, playlist, source)
    elif listener is not None:
        rows = for_listener(called.database, config, listener, source)
    else:
        rows = for_songs(called.database, config, [*(song or []), *context.args], source)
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
