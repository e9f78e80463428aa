"""Runs one scenario by name, or lists them all for ctest.

A scenario is a function `test_*` or a row of `TABLE`, in any module of this folder.
"""

import importlib
import os
import sys
import tempfile
from pathlib import Path

from esrtools.job import Unavailable

SKIPPED = 77


def tests_in(module):
    rows = {row.name: row.run for row in getattr(module, "TABLE", [])}
    return rows | {
        name.replace("test_", "", 1).replace("_", "-"): function
        for name, function in vars(module).items()
        if name.startswith(("test_", "long_test_"))
    }


ALL = {}
SHARING_CORES = []
for path in sorted(Path(__file__).parent.glob("*.py")):
    if path.stem != "run":
        module = importlib.import_module(path.stem)
        ALL |= tests_in(module)
        # The others are timed from outside, or have ranks that expect a core each.
        if getattr(module, "SHARES_CORES", False):
            SHARING_CORES += [name for name in tests_in(module) if not name.startswith("long-")]

if sys.argv[1] == "--list":
    print(";".join(ALL), end="")
elif sys.argv[1] == "--list-sharing":
    print(";".join(SHARING_CORES), end="")
else:
    if sys.argv[1] in SHARING_CORES:
        # A job that has a core for each rank would spin on cores that other tests need.
        os.environ.setdefault("OMPI_MCA_mpi_yield_when_idle", "1")
    with tempfile.TemporaryDirectory() as folder:
        try:
            ALL[sys.argv[1]](Path(folder))
        except Unavailable as reason:
            print("skipped:", reason)
            sys.exit(SKIPPED)
