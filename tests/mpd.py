"""Run the Music Player Daemon on a folder, with a Unix socket and no sound."""

import socket
import subprocess
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.commands import wait_until

_CONFIG = """
music_directory "{music}"
db_file "{home}/database"
bind_to_address "{home}/socket"
zeroconf_enabled "no"
audio_output {{
    type "null"
    name "silence"
}}
"""


@contextmanager
def running_mpd(program, music):
    """Yield a function that sends a command, and returns the answer's names and values."""
    with TemporaryDirectory() as home, socket.socket(socket.AF_UNIX) as client:
        (config := Path(home, "config")).write_text(
            _CONFIG.format(music=music.absolute(), home=home)
        )
        with subprocess.Popen([program, "--no-daemon", "--stderr", config]) as daemon:
            try:
                wait_until(lambda: daemon.poll() or client.connect_ex(f"{home}/socket") == 0)
                answers = client.makefile(encoding="utf-8")
                assert answers.readline().startswith("OK MPD")

                def ask(command):
                    client.sendall(f"{command}\n".encode())
                    pairs = []
                    while (line := answers.readline()) != "OK\n":
                        assert line
                        assert not line.startswith("ACK"), line
                        pairs.append(tuple(line.rstrip("\n").split(": ", 1)))
                    return pairs

                ask("update")
                wait_until(lambda: "updating_db" not in dict(ask("status")))
                yield ask
            finally:
                daemon.terminate()
