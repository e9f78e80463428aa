"""The methods, beside stock Belos and under each kind of protection."""

from dataclasses import dataclass

from checks import (
    TOLERANCE,
    check_answer,
    check_one_message,
    failed_ranks,
    require_host_vectors,
    require_program,
    require_ulfm,
    shared_matrix,
    show,
)
from rows import Program

from esrtools import reference
from esrtools.job import Job, solve

SHARES_CORES = True


@dataclass
class ReachesTheTolerance:
    """On a real matrix, as stock Belos does: undisturbed, and with a kill half-way."""

    method: str
    matrix: str
    preconditioner: str
    recovery: str = "exact"
    share: float | None = None  # by which the iterations may differ from stock Belos'
    tolerance: float = TOLERANCE

    @property
    def name(self):
        return f"{self.method}-{self.matrix}-{self.preconditioner}"

    def run(self, folder):
        system = shared_matrix(self.matrix)
        options = [*system.options, f"--method={self.method}", f"--precond={self.preconditioner}"]
        options.append(f"--tol={self.tolerance}")
        stock = Job.solve(folder, 2, [*options, "--solver=belos"]).finish().report
        # Rounding decides whether stock BiCGStab breaks down. The tolerance alone then counts.
        if not stock["converged"]:
            assert self.method == "bicgstab"
            stock = {"true_relative_residual": 0}
        result = show(Job.solve(folder, 2, [*options, "--check-period=50"]).finish())
        check_answer(result, system, stock, self.tolerance)
        assert (result.report["method"], result.report["corruptions"]) == (self.method, [])
        self.check_iterations(result, stock)
        require_ulfm()
        kill = f"--kill=1@{result.report['iterations'] // 2}"
        result = show(Job.solve(folder, 2, [*options, "--period=10", kill]).finish())
        check_answer(result, system, stock, self.tolerance)
        assert [each["method"] for each in result.report["recoveries"]] == [self.recovery]
        assert (failed_ranks(result.report), result.report["ranks_end"]) == ([1], 1)
        self.check_iterations(result, stock)

    def check_iterations(self, result, stock):
        if self.share is not None:
            assert abs(result.report["iterations"] / stock["iterations"] - 1) <= self.share, stock


@dataclass
class GoesOn:
    """After the kill, or after a second launch on `survivors` ranks if that takes all."""

    name: str  # begins with the method
    options: str
    kill: str = "1@13"
    recovery: str = "exact"
    survivors: int = 3
    most_repeated: int = 10  # in each recovery

    def run(self, folder):
        require_ulfm()
        if "amg" in self.options:
            require_program("heat")
        if "invariant" in self.options:
            require_host_vectors()
        method = self.name.split("-")[0]
        if method in ("cg", "minres"):
            system = reference.scattered(folder, 32, 2, 1)
        else:
            system = reference.convection(folder, 48, 2, 1, 0.2 * (method == "richardson"))
        options = [*system.options, f"--method={method}", "--period=5"]
        options += self.options.format(folder=folder).split()
        result = show(Job.solve(folder, 4, [*options, f"--kill={self.kill}"]).finish())
        if self.kill.startswith("all"):
            first = residuals(result)
            result = show(Job.solve(folder, self.survivors, options).finish())
            start = result.report["resumed_from_iteration"]
            assert start in (5, 10)
            # GMRES begins a new cycle from that x.
            compared = start + 1 if self.recovery == "restart" else start + 2
            allowed = 0.3 if self.recovery == "restart" else 1e-6
            assert abs(residuals(result)[compared] / first[compared] - 1) < allowed
        else:
            victims = sorted(int(kill.split("@")[0]) for kill in self.kill.split(","))
            assert failed_ranks(result.report) == victims
            assert result.report["recoveries"][-1]["method"] == self.recovery
            for each in result.report["recoveries"]:
                assert each["iteration"] - each["resumed_at"] <= self.most_repeated
        assert result.report["ranks_end"] == self.survivors
        check_answer(result, system, {"true_relative_residual": 0})
        assert system.error(result.solution) < 1e-5


def residuals(result):
    return {event["iteration"]: event["residual"] for event in result.events if "residual" in event}


POOL = "--pool={folder}/pools"
TABLE = [
    ReachesTheTolerance("cg", "494_bus", "jacobi", share=0.01),
    # Its residual stays near 1e-8 for five steps, so there the processor's rounding sets the count.
    ReachesTheTolerance("cg", "bcsstk14", "jacobi", share=0.01, tolerance=1e-9),
    ReachesTheTolerance("cg", "bodyy6", "jacobi", share=0.01),
    GoesOn("cg-pipelined", "--pipelined --precond=chebyshev", "1@7,2@18", survivors=2),
    GoesOn("cg-pipelined-in-full", "--pipelined --precond=ilu --spares=1 --state=full"),
    GoesOn("cg-pipelined-resumes", f"--pipelined --precond=ilu {POOL}", "all@13", survivors=4),
    *(
        ReachesTheTolerance("bicgstab", matrix, preconditioner, recovery)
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
    ReachesTheTolerance("gmres", "orsirr_1", "jacobi", share=0.03),
    ReachesTheTolerance("fgmres", "orsirr_1", "ilu", "restart"),
    ReachesTheTolerance("minres", "tuma1", "none", share=0.03),
    GoesOn("gmres-step-25-of-30", "--period=0", "1@25,2@115", survivors=2, most_repeated=2),
    GoesOn("gmres-two-at-once", "--tolerate=2", "0@13,2@13", survivors=2, most_repeated=2),
    GoesOn(
        "gmres-during-a-recovery",
        "--tolerate=2",
        "1@30,2@protect-again",
        survivors=2,
        most_repeated=2,
    ),
    GoesOn("gmres-ilu", "--precond=ilu", "1@24", "restart", most_repeated=5),
    GoesOn("fgmres-spare-keeps-ilu-exact", "--precond=ilu --spares=1", most_repeated=2),
    GoesOn("gmres-amg", "--precond=amg --period=1", "1@2", "restart", most_repeated=1),
    GoesOn("gmres-past-the-tolerance", "--static=callback", "1@43,3@43", "interpolated", 2),
    GoesOn("gmres-files", f"{POOL} --medium=file", "1@31,0@85", survivors=2, most_repeated=2),
    GoesOn("gmres-remote", f"{POOL} --policy=remote", survivors=2, most_repeated=2),
    GoesOn("gmres-invariant", f"{POOL} --consistency=invariant", "1@43", most_repeated=2),
    GoesOn("gmres-resumes-a-cycle", f"{POOL} --restart=10 --period=10", "all@13"),
    GoesOn("gmres-invariant-resumes", f"{POOL} --consistency=invariant", "all@13", "restart"),
    Program("belos", "KillGmres.TheSolveGoesOnFromWhereEachRankDied", 4, 1),
    Program("belos", "KillGmres.APreconditionerThatChangesRestartsFromAnXWithinThePeriod", 4, 3),
    Program("belos", "KillGmres.ADeathInTheFirstProductOfACycleRepeatsNothing", 4, 3),
    Program("belos", "KillGmres.ABasisThatFailsItsCheckHasItsCycleRepeated", 4, 3),
    Program("belos", "KillGmres.ALeftPreconditionerThatIsLostDoesNotMoveTheTolerance", 4, 3),
    GoesOn("minres-ilu", "--precond=ilu", recovery="restart"),
    GoesOn("minres-past-the-tolerance", "--static=callback", "1@13,3@13", "interpolated", 2),
    GoesOn("minres-invariant-resumes", f"{POOL} --consistency=invariant", "all@13"),
    Program("belos", "KillMinres.ARecoveryContinuesTheSameRecurrence", 4, 3),
    GoesOn("richardson-jacobi", "--omega=0.9"),
    GoesOn("richardson-sor", "--precond=sor --omega=1.2", recovery="restart"),
    GoesOn("richardson-invariant-resumes", f"{POOL} --consistency=invariant", "all@13"),
]


def test_a_method_refuses_what_it_cannot_solve_and_the_pools_of_another(folder):
    grid = ["--galeri=ConvectionDiffusion3D", "--nx=8"]
    for options in ([*grid, "--method=minres"], ["--galeri=Laplace1D", "--precond=gs"]):
        check_one_message(show(Job.solve(folder, 2, options).finish()), 2, "--method=gmres")
    pools = [*grid, f"--pool={folder}/pools", "--period=2", "--keep-pools"]
    assert Job.solve(folder, 2, [*pools, "--method=gmres", "--max-iters=9"]).finish().status == 1
    assert show(Job.solve(folder, 2, [*pools, "--method=richardson"]).finish()).status == 2
    assert solve(folder, 3, [*pools, "--method=gmres"])["resumed_from_iteration"] == 8


def test_gmres_takes_no_more_memory_than_belos_and_the_copies(folder):
    require_host_vectors()
    require_ulfm()
    options = ["--galeri=ConvectionDiffusion3D", "--nx=60", "--ny=60", "--nz=98", "--method=gmres"]
    options += ["--measure-heap", "--tol=1e-2"]
    stock, ours = (solve(folder, 2, [*options, f"--solver={name}"]) for name in ("belos", "esr"))
    assert ours["iterations"] > 60
    vector = 8 * ours["rows"]
    static_data = ours["redundant_bytes"] - 2 * vector
    private_copy = 7 * vector
    assert ours["peak_heap_bytes"] <= stock["peak_heap_bytes"] + static_data + private_copy


def test_bicgstab_takes_the_rounding_of_a_peak_for_no_corruption(folder):
    """The residual grows by 5e4 on the way, and not alike in all rows."""
    require_ulfm()
    system = shared_matrix("sherman3")
    options = [*system.options, "--method=bicgstab", "--tol=1e-10", "--period=1"]
    result = show(Job.solve(folder, 6, [*options, "--check-period=9", "--kill=0@91"]).finish())
    check_answer(result, system, {"true_relative_residual": 0})
    assert not result.report["corruptions"]
    assert failed_ranks(result.report) == [0]
    assert result.report["ranks_end"] == 5
    assert [each["method"] for each in result.report["recoveries"]] == ["exact"]


def test_each_method_resumes_on_ranks_whose_b_rounds_otherwise(folder):
    for method in ("fgmres", "richardson"):
        options = ["--galeri=ConvectionDiffusion3D", "--nx=8", f"--method={method}", "--period=2"]
        options += [f"--pool={folder}/{method}", "--keep-pools"]
        assert Job.solve(folder, 2, [*options, "--max-iters=5"]).finish().status == 1
        assert solve(folder, 3, options)["resumed_from_iteration"] == 4
