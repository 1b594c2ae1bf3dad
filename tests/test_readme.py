import os
import re
import shlex
import shutil
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

import pytest

import segue

ROOT = Path(__file__).parents[1]
README = (ROOT / "README.md").read_text()
TUTORIAL = (ROOT / "docs/tutorial.md").read_text()
# The values of these columns stay the same when a model improves.
STABLE_COLUMNS = {"what", "added", "model", "name", "rank", "origin", "kind", "lists", "detail"}


def blocks(language, page):
    return re.findall(rf"```{language}\n(.*?)```", page, re.S)


def test_the_readmes_commands_recommend_the_song_from_the_other_playlist(url):
    Path("playlists.csv").write_text(re.search(r"```csv\n(.*?)```", README, re.S)[1])
    script = re.search(r"```sh\n(segue import.*?)```", README, re.S)[1]
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    output = subprocess.check_output(
        ["bash", "-e", "-c", script], env={**os.environ, "PATH": path, "SEGUE_DB": url}, text=True
    )
    assert re.search(r"^ +1 +Velvet Compass +Northern Line$", output, re.M)
    assert re.search(
        r"^ 1\. The Paper Lanterns - Harbour Lights .*\n.*% +in playlists like “Morning”",
        output,
        re.M,
    )
    assert "Northern Line" in Path("report.html").read_text()


def test_the_readmes_three_commands_lead_from_a_spotify_download_to_a_list(request):
    Path("playlists.csv").write_text(re.search(r"```csv\n(.*?)```", README, re.S)[1])
    shutil.copy(ROOT / "tests/warehouse/importers/plays/my_spotify_data.zip", ".")
    script = re.search(r"```sh\n([^`]*import plays.*?)```", README, re.S)[1]
    command = request.getfixturevalue("segue")
    results = [command(*line.split()[1:]) for line in script.splitlines()]
    assert [result.code for result in results] == [0, 0, 0]
    assert re.search(r"^ 1\. .*\n.*%", results[-1].out, re.M)


def outline(output):
    """Return what does not depend on scores or times, for each table or list in the output."""
    return [
        table_outline(part) if "\n--" in part else re.findall(r"^ *(\d+\.|[a-z]+)", part, re.M)
        for part in output.strip("\n").split("\n\n")
    ]


def table_outline(table):
    header, rule, *rows = table.splitlines()
    columns = {header[slice(*m.span())].strip(): slice(*m.span()) for m in re.finditer("-+", rule)}
    values = {
        name: sorted(row[columns[name]].strip() for row in rows)
        for name in STABLE_COLUMNS & columns.keys()
    }
    return list(columns), len(rows), values


def first_messages(arguments, count):
    """Start a command that runs until it is stopped, and return its first messages."""
    command = [sys.executable, "-m", "segue", *arguments]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            return [process.stderr.readline().rstrip() for _ in range(count)]
        finally:
            process.terminate()
            process.communicate()


def without_digits(lines):
    return sorted(re.sub(r"\d", "", line) for line in lines)


def test_the_tutorials_commands_print_what_it_shows(request):
    exec(blocks("python", TUTORIAL)[0], {})
    Path("segue.toml").write_text(blocks("toml", TUTORIAL)[0])
    Path("new.csv").write_text(blocks("csv", TUTORIAL)[0])
    session = "".join(blocks("console", TUTORIAL))
    step = r'^\$ segue ((?:[^"\n]|"[^"]*")*)\n([^$]*)'  # A quoted argument may span lines.
    *steps, (scheduler, messages) = re.findall(step, session, re.M)
    assert len(steps) + 1 == session.count("$ ")

    command = request.getfixturevalue("segue")
    for arguments, shown in steps:
        result = command(*shlex.split(arguments))
        assert (result.code, outline(result.out)) == (0, outline(shown)), arguments

    shown = messages.splitlines()
    assert without_digits(first_messages(scheduler.split(), len(shown))) == without_digits(shown)


def prose(page):
    """Return a page without its code blocks, in which a comment would pass for a heading."""
    return re.sub(r"```.*?```", "", page.read_text(), flags=re.S)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), re.M)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def test_every_relative_link_and_anchor_leads_somewhere():
    broken = []
    for page in [ROOT / "README.md", ROOT / "CHANGELOG.md", *ROOT.glob("docs/*.md")]:
        for name, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose(page)):
            target = page.parent / name if name else page
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append((page.name, name, anchor))
    assert broken == []


@pytest.mark.parametrize("page", ["README.md", "docs/python.md"])
def test_the_python_examples_run_in_order(page, url, monkeypatch, capsys):
    monkeypatch.setenv("SEGUE_DB", url)
    Path("playlists.csv").write_text(re.search(r"```csv\n(.*?)```", README, re.S)[1])
    examples = re.findall(r"```python\n(.*?)```", (ROOT / page).read_text(), re.S)
    exec("\n".join(examples), {"__name__": "notebook"})
    assert ("Harbour Lights" if page == "README.md" else "Overlap") in capsys.readouterr().out


def test_the_reference_has_every_public_name():
    reference = (ROOT / "docs/api.md").read_text()
    db = segue.connect()
    classes = [segue.Table, segue.Recommender, segue.Inspector]
    members = [name for each in (db, db.studies, db.experiments, *classes) for name in dir(each)]
    names = {*segue.__all__, *segue.models.__all__, *members} - {*dir(Sequence)}
    missing = [n for n in names if n[0] != "_" and not re.search(rf"[`.]{n}[`(.]", reference)]
    assert missing == []
