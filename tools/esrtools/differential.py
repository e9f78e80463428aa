"""Compares ESR with stock Belos and a direct solve, on drawn problems, with kills and resumes.

The draws and the judgement are in test/differential. One launch takes eight seeds, from a multiple
of eight, and a wrong draw prints the command that repeats its launch.
"""

import argparse
import collections
import re
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from .campaign import FAST_FOLDER
from .job import Job, survives_failures

SEEDS_A_LAUNCH = 8
RANKS = 2 + SEEDS_A_LAUNCH // 2
TIME_LIMIT = 90


def launch(first: int) -> list[str]:
    """What each draw did, or "WRONG"."""
    with tempfile.TemporaryDirectory(dir=FAST_FOLDER) as folder:
        program = ["differential", str(first), str(SEEDS_A_LAUNCH), folder]
        result = Job(Path(folder), RANKS, program, ["--finish-timeout=2"]).finish(TIME_LIMIT)
    kinds = re.findall(r"^draw \d+ right: (.*)$", result.stdout, re.MULTILINE)
    if result.status == 0 and len(kinds) == SEEDS_A_LAUNCH:
        return kinds
    print(
        f"status {result.status}: ./dev differential --seed={first} --draws={SEEDS_A_LAUNCH}\n"
        f"{result.stdout}{result.stderr[-3000:]}",
        flush=True,
    )
    return kinds + ["WRONG"] * max(1, SEEDS_A_LAUNCH - len(kinds))


def main(command_line: list[str]) -> int:
    parser = argparse.ArgumentParser(prog="./dev differential", description=__doc__)
    parser.add_argument("--draws", type=int, default=200)
    parser.add_argument("--seed", type=int, default=0, help="of the first draw")
    parser.add_argument("--jobs", type=int, default=1, help="launches at a time")
    arguments = parser.parse_args(command_line)
    if not survives_failures():
        parser.error("this MPI has no ULFM")

    first = arguments.seed - arguments.seed % SEEDS_A_LAUNCH
    with ThreadPoolExecutor(arguments.jobs) as pool:
        launches = pool.map(launch, range(first, arguments.seed + arguments.draws, SEEDS_A_LAUNCH))
        counts = collections.Counter(kind for kinds in launches for kind in kinds)
    wrong = counts.pop("WRONG", 0)
    for kind, count in sorted(counts.items()):
        print(f"{count:6}  right, {kind}")
    print(f"{wrong:6}  wrong, crashed or hung")
    return 0 if counts and not wrong else 1


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
