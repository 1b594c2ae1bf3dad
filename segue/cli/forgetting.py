"""`segue forget`."""

import logging
import sys
from typing import Annotated, Literal

import typer

from segue.cli.invocation import invocation
from segue.cli.output import AsCsv, AsJson, printer
from warehouse.errors import BadInputError, SegueError
from warehouse.text import listed

app = typer.Typer()
log = logging.getLogger(__name__)


@app.command()
def forget(
    context: typer.Context,
    owner: Annotated[
        str | None, typer.Option(metavar="NAME", help="Erase every playlist with this owner.")
    ] = None,
    listener: Annotated[
        str | None, typer.Option(metavar="KEY", help="Erase this listener and their ratings.")
    ] = None,
    playlist: Annotated[
        str | None, typer.Option(metavar="KEY", help="Erase this playlist.")
    ] = None,
    source: Annotated[
        str | None,
        typer.Option(
            metavar="NAME", help="The source to look in, if several have that key or name."
        ),
    ] = None,
    yes: Annotated[bool, typer.Option("--yes", help="Erase without asking first.")] = False,
    as_json: AsJson = False,
    as_csv: AsCsv = False,
) -> None:
    """Erase a person's data for good.

    Their lists, scores, assignments and events go too, in every run that is kept. It shows what
    will go, and asks first.

    Example: segue forget --owner ann
    """
    from warehouse.operations.forgetting import Subject, erase, plan_erasure

    show = printer(as_json, as_csv)
    named: dict[Literal["owner", "listener", "playlist"], str | None] = {
        "owner": owner,
        "listener": listener,
        "playlist": playlist,
    }
    subjects = [Subject(kind, name, source) for kind, name in named.items() if name is not None]
    if len(subjects) != 1:
        raise BadInputError("Give one of --owner NAME, --listener KEY and --playlist KEY.")
    [subject], database = subjects, invocation(context).database
    keys, counts = plan_erasure(database, subject)
    absent = f"There is no {subject}; check the spelling."
    if playlist is not None:
        absent += " A playlist is erased by its key, not its name."
    if not counts:
        if yes:  # A SQLite file may hold traces of someone whom another program has deleted.
            erase(database, subject)
        raise BadInputError(f"{absent} No row was changed.")
    show(["what", "rows"], counts.items())
    if not keys:
        log.warning("%s The rows above are left over from earlier deletions.", absent)
    elif owner is not None:
        log.info("The playlists of the %s are %s.", subject, listed(keys))
    if not (yes or _confirmed()):
        raise SegueError("Nothing was erased. To erase without being asked, add --yes.")
    erase(database, subject)
    erased = f"the {subject}" if keys else "only those leftover rows"
    log.info("Erased %s. Backups, exports and the sources of imports are not changed.", erased)


def _confirmed() -> bool:
    print("Erase all of this for good? [y/N] ", end="", file=sys.stderr, flush=True)
    return sys.stdin.readline().strip().lower() in ("y", "yes")
