"""Times CG with and without pipelining on two hosts whose link is slow."""

import argparse
import statistics
import tempfile
from pathlib import Path

from . import hosts
from .job import Job

CONTENDERS = {"Belos": "--solver=belos", "ESR": "--solver=esr", "ESR, pipelined": "--pipelined"}


def seconds_of(folder: Path, options: list[str], launcher: list[str]) -> float:
    result = Job.solve(folder, 2, options, launcher).finish(300)
    if result.status != 0 or result.report is None:
        raise RuntimeError(result.stderr)
    return float(result.report["solve_seconds"])


def main() -> None:
    parser = argparse.ArgumentParser(prog="./dev latency", description=__doc__)
    parser.add_argument("--milliseconds", type=float, default=1, help="added each way")
    parser.add_argument("--repeats", type=int, default=5)
    parser.add_argument("--precond", default="ilu")
    arguments = parser.parse_args()
    hosts.enter_own_namespaces()
    # Long and thin, so that the halo is small and the iterations are many.
    problem = ["--galeri=Laplace2D", "--nx=300", "--ny=1000", f"--precond={arguments.precond}"]
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        launcher = hosts.launcher_options(folder, 2, 1, delay=arguments.milliseconds / 1000)
        # Open MPI's default reduces to one rank, which answers only when its other work is done.
        launcher += ["--mca", "coll_libnbc_iallreduce_algorithm", "recursive_doubling"]
        rounds = [
            [seconds_of(folder, [*problem, option], launcher) for option in CONTENDERS.values()]
            for _ in range(arguments.repeats)
        ]
    print(f"Belos takes {statistics.median(times[0] for times in rounds):.2f} s. Over that:")
    for place, contender in list(enumerate(CONTENDERS))[1:]:
        ratios = [times[place] / times[0] for times in rounds]
        median = statistics.median(ratios)
        print(f"  {contender:16}{median:.2f} ({min(ratios):.2f} to {max(ratios):.2f})")


if __name__ == "__main__":
    main()
