"""On import, refuse to go on if another package hides one of Segue's.

Segue installs the packages `jobs` and `warehouse`, and many applications have one of those names.
"""

import sys
from importlib.util import find_spec
from pathlib import Path


def _check(package: str) -> None:
    if package in sys.modules:
        found = getattr(sys.modules[package], "__file__", None)
    else:
        found = getattr(find_spec(package), "origin", None)
    ours = Path(__file__).parents[1] / package / "__init__.py"
    if found is None or Path(found).resolve() != ours.resolve():
        raise ImportError(
            f"Segue needs its own package `{package}`, in {ours.parent}, but Python finds another "
            f"of that name first: {found or 'a folder without __init__.py'}. Rename that one, or "
            f"move it into your application's package, as in `myapp.{package}`.",
            name="segue",
        )


_check("jobs")
_check("warehouse")
