"""`segue recommend` and `shelves`."""

import logging
from itertools import groupby
from typing import Annotated

import typer

from segue.api.layout import printable
from segue.api.table import Row, Table
from segue.cli.invocation import Source, Top, database, model_names
from segue.cli.output import AsCsv, AsJson, AsLatex, AsMarkdown, Printer
from warehouse.errors import BadInputError
from warehouse.text import song_label

app = typer.Typer()
log = logging.getLogger(__name__)

_REASON_COLUMNS = ("account", "kind", "key", "name", "share")
_NAMED_KINDS = ("cue", "word", "playlist", "artist", "genre", "popularity")  # Others are phrases.
_Playlist = Annotated[
    str | None, typer.Option(metavar="KEY", help="The key or the name of a stored playlist.")
]
_Listener = Annotated[str | None, typer.Option(metavar="KEY", help="The key of a listener.")]
_Shelf = Annotated[
    str | None, typer.Option(metavar="NAME", help="One shelf, such as on_repeat or mix_1.")
]


@app.command(context_settings={"allow_extra_args": True})
def recommend(
    context: typer.Context,
    song: Annotated[
        list[str] | None,
        typer.Option(
            metavar="KEY...",
            help='A new playlist\'s songs in order, each as its key or as "Artist - Title". '
            "With --listener, they start a radio.",
        ),
    ] = None,
    playlist: _Playlist = None,
    listener: _Listener = None,
    shelf: _Shelf = None,
    name: Annotated[
        str,
        typer.Option(metavar="TEXT", help="The name of the new playlist, with or without --song."),
    ] = "",
    artist: Annotated[
        str | None, typer.Option(metavar="NAME", help="List the artists most like this one.")
    ] = None,
    source: Source = None,
    model: Annotated[
        str | None,
        typer.Option(
            metavar="NAME",
            help="Use this model in place of the default one.",
            autocompletion=model_names,
        ),
    ] = None,
    top: Top = None,
    explain: Annotated[
        bool, typer.Option("--explain", help="Show what each song's score is made of.")
    ] = False,
    as_json: AsJson = False,
    as_csv: AsCsv = False,
    as_markdown: AsMarkdown = False,
    as_latex: AsLatex = False,
) -> None:
    """Make one list now, for some songs, a playlist or a listener; or list similar artists.

    It needs no run.

    Example: segue recommend --song 12 "Amber Kite - Slow Ferry" --explain
    """
    show = Printer(as_json, as_csv, as_markdown, as_latex)
    if artist is not None:
        if any([song, playlist, listener, shelf, name, source, model, explain, context.args]):
            raise BadInputError("--artist lists similar artists, and takes only --top.")
        show(database(context).similar_artists(artist, top=top))
        return
    if context.args and not song:
        raise BadInputError("Ask for one of: a --playlist; a --listener; or songs, after --song.")
    songs = database(context).recommend(
        [*song, *context.args] if song else None,
        playlist=playlist,
        listener=listener,
        shelf=shelf,
        name=name,
        source=source,
        model=model,
        top=top,
        explain=explain,
        skip_unknown=True,
    )
    if as_json or not explain:
        show(songs)
    elif show.flag:
        show(_with_a_row_per_reason(songs))
    else:
        for row in songs:
            _print_reasons(row)


@app.command()
def shelves(
    context: typer.Context,
    listener: _Listener = None,
    playlist: _Playlist = None,
    shelf: _Shelf = None,
    source: Source = None,
    as_json: AsJson = False,
    as_csv: AsCsv = False,
    as_markdown: AsMarkdown = False,
    as_latex: AsLatex = False,
) -> None:
    """Show the published shelves of one listener or playlist.

    Example: segue shelves --listener me
    """
    show = Printer(as_json, as_csv, as_markdown, as_latex)
    songs = database(context).shelves(
        listener=listener, playlist=playlist, shelf=shelf, source=source
    )
    if show.flag:
        show(songs)
        return
    for (name, title), rows in groupby(songs, lambda row: (row.shelf, row.shelf_title)):
        print(printable(f"{title} ({name})"))
        for row in rows:
            print(printable(f"  {row.rank:>2}. {_song_name(row)}  [{row.reason}]"))
    if not songs:
        log.warning(
            "Nothing to show. A shelf is absent if it has too few songs, or until its first night."
        )


def _song_name(row: Row) -> str:
    return song_label(row.artist, row.title, row.song_key)


def _with_a_row_per_reason(songs: Table) -> Table:
    columns = [*songs.columns[:-1], *(f"reason_{column}" for column in _REASON_COLUMNS)]
    rows = (
        [*song, *map(reason.get, _REASON_COLUMNS)]
        for *song, reasons in songs.tuples
        for reason in reasons or [{}]
    )
    return Table(columns, rows)


def _print_reasons(row: Row) -> None:
    score = "popular, to fill the list" if row.score is None else f"score {row.score:.4g}"
    if row.score is not None and row.origin == "fallback":
        score += ", a fallback"
    print(printable(f"{row.rank:>2}. {_song_name(row)} ({score})"))
    for account, reasons in groupby(row.reasons, lambda reason: reason.account):
        for place, reason in enumerate(reasons):
            labels = {"asked": "because of", "through": "through"}
            label = "" if place else labels[account] if reason.kind in _NAMED_KINDS else "why"
            what = f"{reason.kind}: {reason.name}" if reason.kind in _NAMED_KINDS else reason.name
            print(printable(f"    {label:<10} {reason.share:>4.0%}  {what}"))
