"""How many cores this process may use, in a container or a service that has a CPU quota.

More threads than the quota allows only make the system pause them all. DuckDB reads the quota
itself.
"""

import os
from collections.abc import Iterator
from contextlib import suppress
from math import ceil
from pathlib import Path

_MEMBERSHIPS, _GROUPS = Path("/proc/self/cgroup"), Path("/sys/fs/cgroup")


def usable_cores() -> int:
    """Return the number of cores that the process may run on, or its quota if that is less."""
    return min([_visible_cores(), *_quotas()])


def keep_blas_within_quota() -> None:
    """Limit BLAS's threads if there is a quota, unless the environment sets their number."""
    is_set = any(f"{name}_NUM_THREADS" in os.environ for name in ("OMP", "OPENBLAS", "MKL"))
    if not is_set and (cores := usable_cores()) < _visible_cores():
        from threadpoolctl import threadpool_limits

        threadpool_limits(cores)  # This reaches only the libraries that are loaded already.
        os.environ["OMP_NUM_THREADS"] = str(cores)  # OpenBLAS and MKL read this as they load.


def _visible_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _quotas() -> Iterator[int]:
    """Yield the quota, in whole cores, of each control group that the process is within."""
    try:
        memberships = _MEMBERSHIPS.read_text(errors="surrogateescape").splitlines()
    except OSError:
        return
    for membership in memberships:
        _, controllers, path = membership.split(":", 2)
        if not controllers:  # This is cgroup v2.
            root, files = _GROUPS, ["cpu.max"]
        elif "cpu" in controllers.split(","):
            root, files = _GROUPS / "cpu", ["cpu.cfs_quota_us", "cpu.cfs_period_us"]
        else:
            continue
        # A container may have its own group mounted as the root, whatever the path says.
        own = Path(path.lstrip("/"))
        for group in (own, *own.parents):
            with suppress(OSError, ValueError):  # Without a limit, the quota is "max" or -1.
                words = " ".join((root / group / name).read_text() for name in files).split()
                quota, period = map(int, words)
                if quota > 0:
                    yield ceil(quota / period)
