"""The examples in the source's docstrings are true."""

import doctest
from importlib import import_module
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
WITH_EXAMPLES = [
    ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__")
    for package in ("segue", "jobs", "warehouse")
    for path in sorted((ROOT / package).rglob("*.py"))
    if ">>> " in path.read_text(encoding="utf-8")
]


@pytest.mark.parametrize("module", WITH_EXAMPLES)
def test_the_examples_give_the_results_that_they_show(module):
    failed, attempted = doctest.testmod(
        import_module(module), optionflags=doctest.NORMALIZE_WHITESPACE
    )
    assert (failed, attempted > 0) == (0, True)
