"""BiCGStab on nonsymmetric systems, beside stock Belos and under each kind of protection."""

from dataclasses import dataclass

from checks import (
    check_answer,
    failed_ranks,
    require_program,
    require_ulfm,
    shared_matrix,
    show,
)
from rows import Program

from esrtools import reference
from esrtools.job import Job, solve

SHARES_CORES = True
METHOD = "--method=bicgstab"


@dataclass
class ReachesTheTolerance:
    """On a real matrix, as stock Belos does: undisturbed, and with a kill half-way."""

    matrix: str
    preconditioner: str
    recovery: str

    @property
    def name(self):
        return f"bicgstab-{self.matrix}-{self.preconditioner}"

    def run(self, folder):
        system = shared_matrix(self.matrix)
        options = [*system.options, METHOD, f"--precond={self.preconditioner}"]
        stock = solve(folder, 2, [*options, "--solver=belos"])
        result = show(Job.solve(folder, 2, [*options, "--check-period=50"]).finish())
        check_answer(result, system, stock)
        assert (result.report["method"], result.report["corruptions"]) == ("bicgstab", [])
        require_ulfm()
        kill = f"--kill=1@{result.report['iterations'] // 2}"
        result = show(Job.solve(folder, 2, [*options, "--period=10", kill]).finish())
        check_answer(result, system, stock)
        assert [each["method"] for each in result.report["recoveries"]] == [self.recovery]
        assert (failed_ranks(result.report), result.report["ranks_end"]) == ([1], 1)


@dataclass
class GoesOn:
    """After the kill, or after a second launch on 3 ranks if that takes all."""

    name: str
    options: str
    kill: str = "1@13"
    recovery: str = "exact"
    survivors: int = 3

    def run(self, folder):
        require_ulfm()
        if "amg" in self.options:
            require_program("heat")
        system = reference.convection(folder, 48, 2, 1)
        options = [*system.options, METHOD, "--period=5"]
        options += self.options.format(folder=folder).split()
        result = show(Job.solve(folder, 4, [*options, f"--kill={self.kill}"]).finish())
        if self.kill.startswith("all"):
            first = residuals(result)
            result = show(Job.solve(folder, 3, options).finish())
            start = result.report["resumed_from_iteration"]
            assert start in (5, 10)
            assert abs(residuals(result)[start + 2] / first[start + 2] - 1) < 1e-6
        else:
            victims = sorted(int(kill.split("@")[0]) for kill in self.kill.split(","))
            assert failed_ranks(result.report) == victims
            assert result.report["recoveries"][-1]["method"] == self.recovery
        assert result.report["ranks_end"] == self.survivors
        check_answer(result, system, {"true_relative_residual": 0})
        assert system.error(result.solution) < 1e-5


def residuals(result):
    return {event["iteration"]: event["residual"] for event in result.events if "residual" in event}


POOL = "--pool={folder}/pools"
TABLE = [
    *(
        ReachesTheTolerance(matrix, preconditioner, recovery)
        for matrix in ("orsirr_1", "sherman3")
        for preconditioner, recovery in [("jacobi", "exact"), ("ilu", "restart")]
    ),
    GoesOn("bicgstab-two-at-once", "--tolerate=2 --precond=none", "0@13,2@13", survivors=2),
    GoesOn("bicgstab-spare-keeps-ilu-exact", "--precond=ilu --spares=1"),
    GoesOn("bicgstab-amg", "--precond=amg --period=1", "1@2", "restart"),
    GoesOn("bicgstab-past-the-tolerance", "--static=callback", "1@13,3@13", "interpolated", 2),
    GoesOn("bicgstab-mirrors", f"{POOL} --mirrors=1", "1@13,0@27", survivors=2),
    GoesOn("bicgstab-remote", f"{POOL} --policy=remote", survivors=2),
    GoesOn("bicgstab-invariant", f"{POOL} --consistency=invariant"),
    GoesOn("bicgstab-resumes", POOL, "all@13"),
    GoesOn("bicgstab-invariant-resumes", f"{POOL} --consistency=invariant", "all@13"),
    Program("belos", "KillBiCGStab.ARecoveryContinuesTheSameRecurrence", 4, 3),
    Program("belos", "KillBiCGStab.AZeroOnTheDiagonal", 4, 3),
]
