import os
from pathlib import Path

import numpy  # noqa: F401  It loads BLAS.
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

from jobs.compute import cores

V1 = "4:memory:/x\n3:cpu,cpuacct:/docker/1\n0::/\n"


@pytest.fixture
def machine(monkeypatch):
    """Give the process eight cores, and these control groups with these files."""

    def set_up(memberships, files):
        for name, text in {"memberships": memberships, **files}.items():
            Path(name).parent.mkdir(parents=True, exist_ok=True)
            Path(name).write_text(text)

    monkeypatch.setattr(cores, "_visible_cores", lambda: 8)
    monkeypatch.setattr(cores, "_MEMBERSHIPS", Path("memberships"))
    monkeypatch.setattr(cores, "_GROUPS", Path())
    return set_up


@pytest.mark.parametrize(
    ("memberships", "files", "expected"),
    [
        ("0::/\n", {"cpu.max": "150000 100000\n"}, 2),
        ("0::/\n", {"cpu.max": "10000 100000\n"}, 1),
        ("0::/\n", {"cpu.max": "max 100000\n"}, 8),
        ("0::/\n", {"cpu.max": "6400000 100000\n"}, 8),
        ("0::/a/b\n", {"a/cpu.max": "300000 100000\n", "a/b/cpu.max": "max 100000\n"}, 3),
        (V1, {"cpu/cpu.cfs_quota_us": "200000\n", "cpu/cpu.cfs_period_us": "50000\n"}, 4),
        (V1, {"cpu/cpu.cfs_quota_us": "-1\n", "cpu/cpu.cfs_period_us": "100000\n"}, 8),
        (V1, {}, 8),
    ],
)
def test_the_tightest_quota_limits_the_cores(machine, memberships, files, expected):
    machine(memberships, files)
    assert cores.usable_cores() == expected


def test_a_system_without_control_groups_uses_every_core(machine):
    assert cores.usable_cores() == 8


@pytest.mark.parametrize(("environment", "expected"), [({}, 1), ({"OMP_NUM_THREADS": "2"}, 2)])
def test_blas_keeps_to_the_quota_unless_told_otherwise(machine, monkeypatch, environment, expected):
    machine("0::/\n", {"cpu.max": "100000 100000\n"})
    monkeypatch.setattr(os, "environ", {**environment})
    with threadpool_limits(2):
        cores.keep_blas_within_quota()
        assert {pool["num_threads"] for pool in threadpool_info()} == {expected}
    assert os.environ == {"OMP_NUM_THREADS": str(expected)}
