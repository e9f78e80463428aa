"""Runs one scenario by name, or lists them all for ctest."""

import sys
import tempfile
from pathlib import Path

import applications
import inputs
import installs
import manual
import outside
import pools
import programs
import scenarios

from esrtools.job import Unavailable

SKIPPED = 77
ROWS = {row.name: row.run for row in scenarios.TABLE}
ALL = ROWS | {
    name.replace("test_", "", 1).replace("_", "-"): function
    for module in (applications, inputs, installs, manual, outside, pools, programs)
    for name, function in vars(module).items()
    if name.startswith(("test_", "long_test_"))
}

if sys.argv[1] == "--list":
    print(";".join(ALL), end="")
elif sys.argv[1] == "--list-rows":
    print(";".join(ROWS), end="")
else:
    with tempfile.TemporaryDirectory() as folder:
        try:
            ALL[sys.argv[1]](Path(folder))
        except Unavailable as reason:
            print("skipped:", reason)
            sys.exit(SKIPPED)
