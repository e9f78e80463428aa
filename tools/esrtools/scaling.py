"""Counts what the busiest rank does in each phase, on few ranks and many, with its rows fixed."""

import argparse
import os
import sys
import tempfile
from pathlib import Path

from .campaign import FAST_FOLDER
from .job import Job

QUANTITIES = ("messages", "bytes", "file operations", "heap")
Counts = dict[str, list[int]]


def launch(folder: Path, ranks: int, arguments: list[str], counts: Counts) -> None:
    result = Job(folder, ranks, ["scaling", *arguments]).finish(600)
    if result.status != (3 if "all" in arguments else 0):
        raise RuntimeError(f"status {result.status}\n{result.stderr}")
    for phase, *numbers in map(str.split, result.stdout.splitlines()):
        before = counts.get(phase, [0] * len(QUANTITIES))
        counts[phase] = [max(pair) for pair in zip(before, map(int, numbers), strict=True)]


def measure(ranks: int, redundancy: str, pools: bool) -> Counts:
    counts: Counts = {}
    with tempfile.TemporaryDirectory(dir=FAST_FOLDER) as name:
        if pools:
            launch(Path(name), ranks, [redundancy, "all", name], counts)
        launch(Path(name), ranks, [redundancy, "one", *[name] * pools], counts)
    return counts


def main(command_line: list[str]) -> int:
    parser = argparse.ArgumentParser(prog="./dev scaling", description=__doc__)
    parser.add_argument("--ranks", type=int, nargs=2, default=[8, 128], metavar=("FEW", "MANY"))
    parser.add_argument("--redundancy", choices=["Copies", "Parity"], default="Copies")
    arguments = parser.parse_args(command_line)
    os.environ.setdefault("OMPI_MCA_mpi_yield_when_idle", "1")
    print(f"{'':20}" + "".join(f"{name:>30}" for name in QUANTITIES))
    for pools in (False, True):
        few, many = (measure(ranks, arguments.redundancy, pools) for ranks in arguments.ranks)
        for phase, numbers in few.items():
            cells = [
                f"{a} -> {b}" + (f" ({b / a:.2f})" if a else "")
                for a, b in zip(numbers, many[phase], strict=True)
            ]
            name = f"{'pools' if pools else 'RAM'}, {phase}"
            print(f"{name:20}" + "".join(f"{cell:>30}" for cell in cells), flush=True)
    return 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
