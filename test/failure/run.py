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


def tests_in(*modules):
    return {
        name.replace("test_", "", 1).replace("_", "-"): function
        for module in modules
        for name, function in vars(module).items()
        if name.startswith(("test_", "long_test_"))
    }


# The others are timed from outside, or have ranks that expect a core each.
SHARING_CORES = {row.name: row.run for row in scenarios.TABLE} | tests_in(inputs, pools)
ALL = SHARING_CORES | tests_in(applications, installs, manual, outside, programs)

if sys.argv[1] == "--list":
    print(";".join(ALL), end="")
elif sys.argv[1] == "--list-sharing":
    print(";".join(SHARING_CORES), end="")
else:
    with tempfile.TemporaryDirectory() as folder:
        try:
            ALL[sys.argv[1]](Path(folder))
        except Unavailable as reason:
            print("skipped:", reason)
            sys.exit(SKIPPED)
