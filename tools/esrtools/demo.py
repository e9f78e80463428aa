"""Solves a problem twice on 4 ranks, and kills a rank the second time: with CG, and with GMRES."""

import sys
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path

from .job import Job, Json, survives_failures

PROBLEMS = [
    ["--galeri=Laplace3D", "--nx=50"],
    ["--galeri=ConvectionDiffusion3D", "--nx=40", "--method=gmres"],
]
ROWS: dict[str, Callable[[Json], object]] = {
    "converged": lambda report: "yes" if report["converged"] else "no",
    "ranks": lambda report: f"{report['ranks_start']} -> {report['ranks_end']}",
    "iterations": lambda report: report["iterations"],
    "repeated iterations": lambda report: report["repeated_iterations"],
    "recovery": lambda report: ", ".join(r["method"] for r in report["recoveries"]) or "-",
    "resumed from": lambda report: report["resumed_from_iteration"] or "-",
    "true residual": lambda report: f"{report['true_relative_residual']:.3e}",
    "seconds": lambda report: f"{report['solve_seconds']:.2f}",
}


def run(options: list[str], launcher: Sequence[str] = ()) -> Json:
    print("$ esr-run -n 4", *launcher, "-- esr solve", *options, flush=True)
    with tempfile.TemporaryDirectory() as folder:
        result = Job.solve(Path(folder), 4, options, launcher).finish()
    print(result.stdout)
    if result.status != 0 or result.report is None:
        sys.exit(f"{result.stderr}The solve failed, with status {result.status}.")
    return result.report


def compare(problem: list[str]) -> None:
    reports = [run(problem)]
    if survives_failures():
        event = "rank 2 killed"
        reports.append(run([*problem, "--kill=2@70"]))
    else:
        event = "job killed"
        print(
            "This MPI has no ULFM, so a job cannot outlive a rank. It resumes from pools instead."
        )
        with tempfile.TemporaryDirectory() as pools:
            options = ["--policy=local", f"--pool={pools}", "--period=20", "--kill=all@70"]
            reports.append(run([*problem, *options], ["--restarts=1"]))
    print(f"{'':20}{'no failure':>14}{event:>16}")
    for label, field in ROWS.items():
        print(f"{label:20}{field(reports[0])!s:>14}{field(reports[1])!s:>16}")
    print()


if __name__ == "__main__":
    for each in PROBLEMS:
        compare(each)
