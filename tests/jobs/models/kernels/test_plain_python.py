"""A kernel gives the same bits as plain Python and compiled, and small work never starts Numba."""

import gc
import re
import subprocess
import sys
from copy import deepcopy
from pathlib import Path

import numpy as np

from jobs.models import ALL_MODELS
from jobs.models.kernels import Kernel
from tests.nights import night
from tests.sql import column
from tests.stock import rate_played_songs, stock

CALLS_COMPARED = 3  # Of each kernel with each set of types. Plain Python is slow.
VARIANTS = {
    "item_knn": {"neighbours": 2},
    "nmf": {"factors": 8},
    "biased_mf": {"factors": 3},
    "user_knn": {"among": "all"},
}


def test_every_kernel_gives_the_same_bits_either_way(sqlite, monkeypatch):
    calls, differing = {}, set()

    def both(kernel, *arguments):
        types = repr([getattr(each, "dtype", None) for each in arguments])
        own = calls.setdefault(kernel, [])
        if not kernel.is_exact or own.count(types) >= CALLS_COMPARED:
            return kernel.compiled(*arguments)
        own.append(types)
        copies = deepcopy(arguments)
        with np.errstate(all="ignore"):
            plain = kernel.plain(*copies)
        result = kernel.compiled(*arguments)
        try:
            np.testing.assert_equal((plain, copies), (result, arguments))
        except AssertionError:
            differing.add(kernel.__wrapped__.__qualname__)
        return result

    rate_played_songs(stock(sqlite, 110, 150, listeners=30))
    monkeypatch.setattr(Kernel, "__call__", both)
    monkeypatch.setattr("jobs.compute.threads.THREADS", 1)
    monkeypatch.setattr("jobs.models.ranker.QUERIES_PER_BLOCK", 8)
    monkeypatch.setattr("jobs.models.blend.training._QUERIES_PER_BLOCK", 8)
    night(sqlite, sorted(ALL_MODELS.keys() - {"als"}), settings={"models": VARIANTS})
    assert differing == set()
    kernels = {each for each in gc.get_objects() if type(each) is Kernel}
    untried = (
        kernels - calls.keys() - {inner for each in kernels for inner in each._called.values()}
    )
    assert [each.__wrapped__.__qualname__ for each in untried if each.is_exact] == []


def imports_of(*arguments):
    command = [sys.executable, "-X", "importtime", "-m", "segue", *arguments]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    return done.stdout, set(re.findall(r"\| +(\w+)$", done.stderr, re.MULTILINE))


def test_a_night_on_four_rows_does_not_start_numba(segue):
    rows = [
        "playlist_name,artist,title",
        "A,Kite,Ferry",
        "A,Owl,Lights",
        "B,Owl,Lights",
        "B,Fox,Line",
    ]
    Path("playlists.csv").write_text("\n".join(rows))
    segue("import", "playlists", "playlists.csv")
    assert imports_of("run")[1] & {"numpy", "numba"} == {"numpy"}
    assert "Line" in segue("sql", "SELECT title FROM served_recommendations").out


def test_one_list_of_blend_does_not_start_numba_and_is_the_nights(sqlite, segue):
    night(stock(sqlite), "blend", evaluate=False, similar=False)
    asked = "recommend", "--playlist", column(sqlite, "SELECT min(key) FROM playlists")[0], "--csv"
    printed, imported = imports_of(*asked)
    assert imported & {"numpy", "numba"} == {"numpy"}
    assert printed.splitlines() == segue(*asked).out.splitlines()
    assert len(printed.splitlines()) == 21
