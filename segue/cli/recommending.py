"""`segue recommend`."""

from itertools import groupby
from typing import TYPE_CHECKING, Annotated

import typer

from segue.cli.invocation import invocation, model_names
from segue.cli.output import AsCsv, AsJson, printable, printer
from warehouse.errors import BadInputError

if TYPE_CHECKING:
    from jobs.recommend import Recommendation
    from jobs.serving.reasons import Reason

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
    name: Annotated[
        str, typer.Option(metavar="TEXT", help="A new playlist's name, with or without --song.")
    ] = "",
    source: Annotated[
        str | None, typer.Option(metavar="NAME", help="Where a key is in several sources.")
    ] = None,
    model: Annotated[
        str | None,
        typer.Option(
            metavar="M", help="In place of the default model.", autocompletion=model_names
        ),
    ] = None,
    top: Annotated[int | None, typer.Option(metavar="N", help="How many songs (20).")] = None,
    explain: Annotated[
        bool, typer.Option("--explain", help="Show what carries each song's score.")
    ] = False,
    as_json: AsJson = False,
    as_csv: AsCsv = False,
) -> None:
    """One list, now, for some songs, a playlist or a listener. It needs no run.

    Example: segue recommend --song 12 "Amber Kite - Slow Ferry" --explain
    """
    from jobs.config.winners import with_winners
    from jobs.recommend import Recommendation, for_listener, for_playlist, for_songs
    from jobs.serving.reasons import Reason

    show, called = printer(as_json, as_csv), invocation(context)
    if [song or name or None, playlist, listener].count(None) != 2 or (context.args and not song):
        raise BadInputError(
            "Ask for one of: --playlist KEY; --listener KEY; or a new playlist, "
            "by --song KEY... or --name TEXT or both."
        )
    chosen = {"default_model" if listener is None else "listener_model": model}
    config = called.config.with_run(top=top, **chosen)
    config = with_winners(called.database, config)
    if playlist is not None:
        request = for_playlist(called.database, config, playlist, source)
    elif listener is not None:
        request = for_listener(called.database, config, listener, source)
    else:
        request = for_songs(called.database, config, [*(song or []), *context.args], source, name)
    if not explain:
        show(Recommendation._fields, request.songs())
    elif as_json:
        rows = [(*row, [each._asdict() for each in why]) for row, why in request.explained()]
        show([*Recommendation._fields, "reasons"], rows)
    elif as_csv:
        columns = [*Recommendation._fields, *(f"reason_{field}" for field in Reason._fields)]
        none = [(None,) * len(Reason._fields)]
        show(columns, [(*row, *each) for row, why in request.explained() for each in why or none])
    else:
        for row, why in request.explained():
            _print_reasons(row, why)


def _print_reasons(row: "Recommendation", reasons: "list[Reason]") -> None:
    song = " - ".join(filter(None, [row.artist, row.title])) or row.song_key
    score = "popular, to fill the list" if row.score is None else f"score {row.score:.4g}"
    print(printable(f"{row.rank:>2}. {song} ({score})"))
    for account, lines in groupby(reasons, lambda reason: reason.account):
        for at, (_, kind, _, name, share) in enumerate(lines):
            label = "" if at else {"asked": "because of", "through": "through"}[account]
            what = name if kind == "other" else f"{kind}: {name}"
            print(printable(f"    {label:<10} {share:>4.0%}  {what}"))
