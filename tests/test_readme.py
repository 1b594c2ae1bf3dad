import os
import re
import shutil
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

import pytest

import segue

ROOT = Path(__file__).parents[1]
README = (ROOT / "README.md").read_text()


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


def test_every_link_between_the_pages_leads_somewhere():
    for page in [ROOT / "README.md", *ROOT.glob("docs/*.md")]:
        for name, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
            target = page.parent / name if name else page
            assert target.exists(), (page.name, name)
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.M) if anchor else [""]
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]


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
