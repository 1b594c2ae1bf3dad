import re
import subprocess
import sys
from contextlib import ExitStack

import pytest


@pytest.fixture
def serve():
    """Start `segue study serve` on loopback, and return its address."""
    with ExitStack() as stack:

        def start(database, name="pilot"):
            url = database.url.render_as_string(hide_password=False)
            command = [sys.executable, "-m", "segue", "--db", url, "study", "serve", name]
            server = stack.enter_context(
                subprocess.Popen([*command, "--port", "0"], stderr=subprocess.PIPE, text=True)
            )
            stack.callback(server.terminate)
            return re.search(r"http://127\.0\.0\.1:\d+/", server.stderr.readline())[0]

        yield start
