"""Mark a shelf's file, so that it proves by itself that Segue wrote it.

The mark is the file's last word. It says whose shelf it is, and has a digest of the file's name and
content, so it does not hold for a copy or an edited file.
"""

import hashlib
import re
from pathlib import Path

_MARKED = re.compile(r"(?s)(.*segue-shelf:(\w+:\w{12}:\w{12}:))\w{12}(\W*)")
_SUFFIXES = {".m3u8", ".jspf"}
_MAX_BYTES = 2**24  # No shelf is this large.


def digest(*texts: str) -> str:
    return hashlib.sha256("\0".join(texts).encode(errors="replace")).hexdigest()[:12]


def scope_of(unit: str, source: str | None = None, key: str | None = None) -> str:
    """Return how the scopes of all such units' files start, or of one source's, or one unit's."""
    return "".join(f"{part}:" for part in [unit, *map(digest, filter(None, [source, key]))])


def blank_mark(scope: str) -> str:
    """Return the mark for one unit's file, which `signed` completes."""
    return f"segue-shelf:{scope}{digest()}"


def signed(name: str, text: str) -> str:
    """Return the text of a file with this name, with the digest in its mark."""
    marked = _MARKED.fullmatch(text)
    assert marked is not None
    return f"{marked[1]}{digest(name, marked[1], marked[3])}{marked[3]}"


def written_for(path: Path) -> str | None:
    """Return the file's scope, or None unless Segue wrote it just as it is."""
    if path.suffix not in _SUFFIXES:
        return None
    try:
        if path.is_symlink() or not path.is_file() or path.stat().st_size > _MAX_BYTES:
            return None
        text = path.read_bytes().decode()
    except (OSError, UnicodeDecodeError):
        return None
    marked = _MARKED.fullmatch(text)
    return marked[2] if marked and signed(path.name, text) == text else None
