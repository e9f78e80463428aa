"""Runs of the campaign in which one rank of test/quitter exits, aborts or throws."""

import random
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import scipy

from . import reference
from .job import Job, Result
from .verdicts import LAUNCHER, TIME_LIMIT, Finding, Verdict

POINTS, STEPS = 300, 6  # as in the program
SECONDS_TO_END = 10


@dataclass
class Fault:
    how: str
    place: str
    rank: int
    step: int
    iteration: int
    status: int

    def last_commit(self) -> int:
        """The step that must have been saved, as each solve begins with a commit; or -1."""
        return self.step if self.place in ("iteration", "after-solve") else self.step - 1


def draw_fault(draw: random.Random, workers: int) -> Fault:
    how = draw.choice(["exit", "abort", "runtime-error", "esr-error"])
    place = draw.choice(
        ["start", "end", *2 * ["assembly", "before-solve", "iteration", "after-solve"]]
    )
    step = {"start": 0, "end": STEPS}.get(place, draw.randrange(STEPS))
    return Fault(
        how, place, draw.randrange(workers), step, draw.randint(1, 15), draw.randint(1, 125)
    )


def error_in(field: reference.Array) -> float:
    matrix = scipy.sparse.diags([-1.0, 3.0, -1.0], [-1, 0, 1], (POINTS, POINTS), format="csc")
    expected = np.zeros(POINTS)
    for _ in range(STEPS):
        expected = scipy.sparse.linalg.spsolve(matrix, expected + np.arange(POINTS) % 7)
    if field.shape != expected.shape:
        return float("inf")
    return float(np.linalg.norm(field - expected) / np.linalg.norm(expected))


def why_not_ended_rightly(fault: Fault, workers: int, folder: Path, result: Result) -> str:
    if not (folder / "quit").exists():
        return "the fault was never reached"
    if (folder / "result").exists():
        return "it gave a result"
    if fault.how in ("exit", "abort"):
        return "" if result.status == fault.status else "another status"
    silent = [rank for rank in range(workers) if not (folder / f"threw-{rank}").exists()]
    return f"run() did not throw on ranks {silent}" if silent else ""


def judge_relaunch(fault: Fault, folder: Path, result: Result) -> tuple[Verdict, str]:
    if result.status is None:
        return Verdict.HUNG, ""
    if result.status != 0 or not (folder / "result").exists():
        errors = {file.read_text().strip() for file in folder.glob("threw-*")}
        return Verdict.WRONG, f"no result {sorted(errors)}"
    numbers = np.loadtxt(folder / "result")
    # The matrix' condition number is 5, and each step is solved to 1e-12.
    if not (error := error_in(numbers[1:])) < 1e-10:
        return Verdict.WRONG, f"error {error:.1e}"
    verdict = Verdict.ENDED if numbers[0] >= fault.last_commit() else Verdict.LOST
    return verdict, f"from step {numbers[0]:.0f}"


def run(seed: int, folder: Path) -> Finding:
    draw = random.Random(seed)
    workers, spares = draw.randint(2, 4), draw.choice([0, 0, 1])
    medium = draw.choice(["", "", "PMDK", "File"])
    storage = draw.choice([0, 0, 1]) if medium else 0
    program = ["quitter", f"--folder={folder}", f"--spares={spares}", f"--storage-ranks={storage}"]
    program += [f"--medium={medium}"] * bool(medium)
    fault = draw_fault(draw, workers)
    faulty = [*program, *(f"--{name}={value}" for name, value in vars(fault).items())]
    what = f"-n {workers + spares + storage} {' '.join(faulty)}"

    job = Job(folder, workers + spares + storage, faulty, LAUNCHER)
    job.wait_until((folder / "quit").exists)
    result = job.finish(SECONDS_TO_END)
    if result.status is None:
        return Finding(Verdict.HUNG, what, result)
    if why := why_not_ended_rightly(fault, workers, folder, result):
        return Finding(Verdict.WRONG, f"{what}: {why}", result)
    if not medium:
        return Finding(Verdict.ENDED, what, result)

    for file in folder.glob("threw-*"):
        file.unlink()
    ranks = draw.randint(2, 4) + spares + storage
    result = Job(folder, ranks, program, LAUNCHER).finish(TIME_LIMIT)
    verdict, why = judge_relaunch(fault, folder, result)
    return Finding(verdict, f"{what}; again on {ranks} ranks: {why}", result)
