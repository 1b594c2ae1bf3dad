"""Compiled kernels are kept between processes, but only while they are current and sound."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[4]
PROBE = """
from jobs.models.kernels import kernel
from warehouse.data.probed import inner

@kernel
def number():
    return inner()

print(number.compiled(), "loaded" if number.compiled.stats.cache_hits else "compiled")
"""
INNER = """
from jobs.models.kernels import kernel
from warehouse.data.constant import NUMBER

@kernel
def inner():
    return NUMBER
"""


@pytest.fixture
def call(tmp_path):
    """Install a copy of Segue with one more kernel, and return what calls it in a new process."""
    for package in ("jobs", "warehouse"):
        shutil.copytree(ROOT / package, package, ignore=shutil.ignore_patterns("__pycache__"))
    Path("jobs/models/kernels/probe.py").write_text(PROBE)
    Path("warehouse/data/probed.py").write_text(INNER)
    Path("warehouse/data/constant.py").write_text("NUMBER = 1")

    def run(**settings):
        usual = {name: value for name, value in os.environ.items() if "NUMBA" not in name}
        command = [sys.executable, "-B", "-c", "import jobs.models.kernels.probe"]
        return subprocess.check_output(command, env=usual | settings, text=True).strip()

    return run


def cached_files(folder="jobs/models/kernels/__pycache__"):
    files = [*Path(folder).rglob("probe.number*")]
    assert files
    return files


def test_a_change_to_another_file_reaches_the_kernel(call):
    assert [call(), call()] == ["1 compiled", "1 loaded"]
    Path("warehouse/data/constant.py").write_text("NUMBER = 2")
    assert call() == "2 compiled"
    Path("warehouse/data/probed.py").write_text(INNER.replace("return", "return 1 +"))
    assert call() == "3 compiled"
    assert len(cached_files()) == 1


def test_a_damaged_cache_is_made_again(call):
    call()
    for damage in (
        lambda data: bytes(len(data)),
        lambda data: data[: len(data) // 2],
        lambda data: data.replace(b"ELF", bytes(3))[:-9] + bytes(9),
    ):
        for file in cached_files():
            file.write_bytes(damage(file.read_bytes()))
        assert call() == "1 compiled"
    assert call() == "1 loaded"


def test_a_read_only_install_uses_the_users_cache_or_none(call):
    Path("jobs/models/kernels/__pycache__").touch()  # Not even root can write into a file.
    assert call(HOME=os.devnull, XDG_CACHE_HOME="") == "1 compiled"
    assert [call(), call()] == ["1 compiled", "1 loaded"]
    assert cached_files(".cache")


def test_no_code_is_loaded_from_where_other_users_can_write(call):
    call(NUMBA_CACHE_DIR="shared")
    cached_files("shared")[0].parent.chmod(0o777)
    assert call(NUMBA_CACHE_DIR="shared") == "1 compiled"


def test_kernels_with_bounds_checks_are_kept_apart(call):
    assert [call(), call(NUMBA_BOUNDSCHECK="1"), call()] == ["1 compiled", "1 compiled", "1 loaded"]
