import os
import re
import subprocess
import sys
from pathlib import Path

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
        r"^ 1\. The Paper Lanterns - Harbour Lights .*\n.*\n.*100% +playlist: Morning", output, re.M
    )
    assert "Northern Line" in Path("report.html").read_text()


def test_every_link_between_the_pages_leads_somewhere():
    for page in [ROOT / "README.md", *ROOT.glob("docs/*.md")]:
        for name, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
            target = page.parent / name if name else page
            assert target.exists(), (page.name, name)
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.M) if anchor else [""]
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]
