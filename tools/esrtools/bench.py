"""Times `esr solve` against stock Belos, in interleaved runs. Run nothing else meanwhile."""

import argparse
import statistics
import tempfile
from pathlib import Path

from .job import solve

DEFAULT_PROBLEM = "--galeri=Laplace3D --nx=60 --ny=60 --nz=98"
DEFAULT_VARIANTS = ["--period=1", "--period=20", "--policy=none"]
BASELINE = "--solver=belos"


def main() -> None:
    parser = argparse.ArgumentParser(prog="./dev bench", description=__doc__)
    parser.add_argument("--ranks", type=int, default=2)
    parser.add_argument("--repeats", type=int, default=11)
    parser.add_argument("--problem", default=DEFAULT_PROBLEM, help="options for every run")
    parser.add_argument("--variant", action="append", help="options for one contender; repeatable")
    arguments = parser.parse_args()

    variants = [BASELINE, *(arguments.variant or DEFAULT_VARIANTS)]
    seconds: dict[str, list[float]] = {variant: [] for variant in variants}
    iterations = {}
    with tempfile.TemporaryDirectory() as folder:
        for _ in range(arguments.repeats):
            for variant in variants:
                options = [*f"{arguments.problem} {variant}".split(), "--out=", "--events="]
                report = solve(Path(folder), arguments.ranks, options, seconds=3600)
                seconds[variant].append(report["solve_seconds"])
                iterations[variant] = report["iterations"]

    print(f"{arguments.problem}, {arguments.ranks} ranks, {arguments.repeats} repeats")
    width = max(map(len, variants))
    print(f"{'':{width}}{'iterations':>10}{'median s':>10}{'ratio':>8}  range of the ratio")
    for variant, times in seconds.items():
        ratios = [ours / theirs for ours, theirs in zip(times, seconds[BASELINE], strict=True)]
        print(
            f"{variant:{width}}{iterations[variant]:10}{statistics.median(times):10.3f}"
            f"{statistics.median(ratios):8.2f}  {min(ratios):.2f} to {max(ratios):.2f}"
        )


if __name__ == "__main__":
    main()
