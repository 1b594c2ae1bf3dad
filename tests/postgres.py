"""A throwaway PostgreSQL cluster, and a PgBouncer in front of one, on loopback."""

import os
import shutil
import socket
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

from sqlalchemy import make_url


def find_programs():
    """The folder that holds `initdb`, or None. Debian keeps it off the PATH."""
    if initdb := shutil.which("initdb"):
        return Path(initdb).resolve().parent
    found = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"))
    return found[-1].parent if found else None


class Cluster:
    def __init__(self, programs, options=""):
        self.programs, self.options = programs, options
        self.folder = Path(tempfile.mkdtemp(prefix="segue-postgres-"))
        # PostgreSQL refuses to run as root.
        self.user = "nobody" if os.geteuid() == 0 else None
        if self.user:
            shutil.chown(self.folder, self.user)
        self.port = _free_port()
        self.url = f"postgresql://postgres@127.0.0.1:{self.port}/postgres"

    def __enter__(self):
        self._run("initdb", "-U", "postgres", "-A", "trust", "-E", "UTF8", "--no-sync")
        self._control("start")
        return self

    def __exit__(self, *_):
        self._control("stop")
        shutil.rmtree(self.folder)

    def crash(self):
        self._control("stop")

    def start(self):
        self._control("start")

    def crash_and_restart(self):
        self._control("restart")

    def _control(self, action):
        options = f"-h 127.0.0.1 -p {self.port} -k {self.folder} -c fsync=off {self.options}"
        self._run("pg_ctl", action, "-w", "-m", "immediate", "-l", "log", "-o", options)

    def _run(self, program, *arguments):
        subprocess.run(
            [self.programs / program, "-D", self.folder / "data", *arguments],
            user=self.user,
            cwd=self.folder,
            check=True,
            stdout=subprocess.DEVNULL,
        )


def find_pgbouncer():
    return shutil.which("pgbouncer", path=f"{os.environ['PATH']}{os.pathsep}/usr/sbin")


@contextmanager
def pooled(url, connections, mode="transaction"):
    """The URL of a PgBouncer that shares so many connections to the database among its clients."""
    server, port = make_url(url), _free_port()
    password = f"password={server.password}" if server.password else ""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder).chmod(0o755)
        Path(folder, "pool.ini").write_text(
            f"""
            [databases]
            pooled = host={server.host} port={server.port} dbname={server.database} \
                user={server.username} {password}
            [pgbouncer]
            listen_addr = 127.0.0.1
            listen_port = {port}
            unix_socket_dir =
            auth_type = any
            pool_mode = {mode}
            default_pool_size = {connections}
            log_connections = 0
            log_disconnections = 0
            """
        )
        with subprocess.Popen(
            [find_pgbouncer(), f"{folder}/pool.ini"],
            user="nobody" if os.geteuid() == 0 else None,
            stderr=subprocess.PIPE,
            text=True,
        ) as pool:
            try:
                assert any("process up" in line for line in pool.stderr)
                yield f"postgresql://{server.username}@127.0.0.1:{port}/pooled"
            finally:
                pool.kill()


def _free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]
