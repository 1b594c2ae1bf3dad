"""Time the refusal of tiny files that hold too much: python -m benchmarks.limits.

Each is given to `segue import` in a process of its own, whose data segment is capped at 1 GB.
"""

import gzip
import io
import os
import resource
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter
from zipfile import ZIP_DEFLATED, ZipFile

from benchmarks.timing import gigabytes, print_table

_CAP_BYTES = 10**9


def main() -> None:
    with TemporaryDirectory() as folder:
        rows = [_refusal(Path(folder, name), *case) for name, case in _CASES.items()]
    print_table(["File", "KB", "Seconds", "Peak MB", "Refused for"], rows)


def _refusal(path: Path, content: Callable[[], bytes], cause: str) -> list[object]:
    path.write_bytes(content())
    start = perf_counter()
    process = subprocess.Popen(
        [sys.executable, "-m", "segue", "import", "playlists", path.name],
        cwd=path.parent,
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_DATA, (_CAP_BYTES, _CAP_BYTES)),
    )
    message = process.stderr.read()
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode, seconds = os.waitstatus_to_exitcode(status), perf_counter() - start
    if process.returncode != 2 or cause not in message:
        sys.exit(f"{path.name} was not refused for {cause!r}: {message}")
    size, peak = path.stat().st_size / 1000, 1000 * gigabytes(usage)
    return [path.name, f"{size:,.0f}", f"{seconds:.1f}", f"{peak:.0f}", cause]


def _repeated(start: str, piece: str, megabytes: int, end: str = "") -> bytes:
    """Return gzip of the start, the piece over and over, and the end, without holding them all."""
    megabyte = gzip.compress(piece.encode() * (10**6 // len(piece)))
    return gzip.compress(start.encode()) + megabyte * megabytes + gzip.compress(end.encode())


def _zipped(members: dict[str, bytes]) -> bytes:
    content = io.BytesIO()
    with ZipFile(content, "w", ZIP_DEFLATED) as archive:
        for name, member in members.items():
            archive.writestr(name, member)
    return content.getvalue()


def _table(megabytes: int) -> bytes:
    return _repeated("artist,title\n", "Milo,Pier\n", megabytes)


def _nested(levels: int) -> bytes:
    return f'{{"song_id": 1, "more": {"[" * levels}{"]" * levels}}}\n'.encode()


_WIDE = "keys, values and brackets"
_CASES: dict[str, tuple[Callable[[], bytes], str]] = {
    "three-tables.zip": (lambda: _zipped({f"{n}.csv.gz": _table(3233) for n in "abc"}), "unpacked"),
    "one-table.csv.gz": (lambda: _table(4100), "unpacked"),
    "many-numbers.json.gz": (lambda: _repeated('[{"a": [', "0,", 200, "0]}]"), _WIDE),
    "many-objects.json.gz": (lambda: _repeated('[{"a": [', "{},", 200, "0]}]"), _WIDE),
    "many-keys.json.gz": (lambda: _repeated("[{", '"a":0,', 200, '"a":0}]'), _WIDE),
    "100-levels.jsonl": (lambda: _nested(100), "64 levels"),
    "40000-levels.jsonl": (lambda: _nested(40_000), "64 levels"),
    "wide-row.xlsx": (lambda: _zipped({"xl/worksheets/sheet1.xml": b"<c/>" * 10**7}), "too large"),
}

if __name__ == "__main__":
    main()
