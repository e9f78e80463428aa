"""How a run of the campaign can end, and what makes a solve's answer right."""

from dataclasses import dataclass
from enum import Enum

from . import reference
from .job import Job, Result

TIMEOUTS = {"recovery": 20, "finish": 3, "silence": 2}
TIME_LIMIT = 90


def timeouts(slowness: int = 1) -> list[str]:
    return [f"--{name}-timeout={seconds * slowness}" for name, seconds in TIMEOUTS.items()]


LAUNCHER = timeouts()


class Verdict(Enum):
    FINISHED = "finished with the right answer"
    RESUMED = "killed whole, and resumed to the right answer"
    RETURNED = "a pool went and came back, and the solve resumed from it to the right answer"
    ENDED = "a rank exited, aborted or threw, and the job ended; with pools it resumed rightly"
    GIVEN_UP = "a rank was stopped between launch and exit, and the job gave the right answer"
    OUTSIDE = "killed outside the solve: the whole solution, or status 3"
    STOPPED = "stopped, although the failures were within the tolerance"
    AFRESH = "killed whole, and started afresh although it had pools"
    CRASHED = "right answer, although a rank that was not killed died too"
    INEXACT = "right answer, but by a restart that should not have been needed"
    LOST = "LOST POOL: it resumed from before a point that had been saved"
    WRONG = "WRONG ANSWER, survivors or exit status"
    HUNG = "HUNG"


GOOD = (
    Verdict.FINISHED,
    Verdict.RESUMED,
    Verdict.RETURNED,
    Verdict.ENDED,
    Verdict.GIVEN_UP,
    Verdict.OUTSIDE,
)


@dataclass
class Finding:
    verdict: Verdict
    what: str  # was done, and went wrong
    result: Result  # of the last launch
    kills: int = 0  # of the kinds that signal from outside


def why_wrong(
    system: reference.System, tolerance: float, workers: int, options: list[str], result: Result
) -> str:
    """Empty if the residual and the error in x are about those of an undisturbed solve."""
    if result.report is None or not result.report["converged"] or not result.solution.exists():
        return "no solution"
    residual, error = system.residual(result.solution), system.error(result.solution)
    # With so small an error, no solve that stops at this tolerance need be compared.
    if residual <= reference.residual_bound(system, result.solution, tolerance, 0) and (
        error <= 10 * tolerance
    ):
        return ""

    folder = result.solution.parent / "undisturbed"
    folder.mkdir()
    kept = (
        "--matrix",
        "--rhs",
        "--galeri",
        "--nx",
        "--ny",
        "--nz",
        "--method",
        "--restart",
        "--precond",
        "--tol",
        "--params",
    )
    plain = [option for option in options if option.split("=")[0] in kept]
    undisturbed = Job.solve(folder, workers, [*plain, "--policy=none"]).finish(TIME_LIMIT)
    if undisturbed.status != 0:
        return f"the undisturbed solve has status {undisturbed.status}"
    usual = system.residual(undisturbed.solution)
    if not residual <= reference.residual_bound(system, result.solution, tolerance, usual):
        return f"residual {residual:.1e}, and {usual:.1e} undisturbed"
    usual = system.error(undisturbed.solution)
    if not error <= 10 * max(usual, tolerance):
        return f"error {error:.1e}, and {usual:.1e} undisturbed"
    return ""
