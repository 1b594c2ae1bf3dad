import os
import re
import subprocess
import sys
from pathlib import Path

README = (Path(__file__).parents[1] / "README.md").read_text()


def test_the_readmes_commands_recommend_the_song_from_the_other_playlist(url):
    Path("playlists.csv").write_text(re.search(r"```csv\n(.*?)```", README, re.S)[1])
    script = re.search(r"```sh\n(segue import.*?)```", README, re.S)[1]
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    output = subprocess.check_output(
        ["bash", "-e", "-c", script], env={**os.environ, "PATH": path, "SEGUE_DB": url}, text=True
    )
    assert re.search(r"^ +1 +Velvet Compass +Northern Line$", output, re.M)
    assert re.search(r"^noisy_bayes +1 .*Harbour Lights +0\.\d+ +model$", output, re.M)
