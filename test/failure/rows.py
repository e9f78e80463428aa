"""The kinds of row in the table of scenarios."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from checks import (
    check_answer,
    check_as_if_nothing_happened,
    check_one_message,
    failed_ranks,
    require_host_vectors,
    require_part,
    require_program,
    require_ulfm,
    shared_matrix,
    show,
)

from esrtools import hosts, reference
from esrtools.job import Job, has_device_memory, solve


def laplace():
    return reference.galeri("Laplace3D", 24, 24, 24)


def launcher_for(folder, ranks, host_count):
    return hosts.launcher_options(folder, host_count, ranks // host_count) if host_count else []


@dataclass
class Survives:
    """`esr solve --kill` ends with the right answer, on the right ranks, by the right method."""

    name: str
    kill: str
    options: str = ""
    ranks: int = 4
    survivors: int | None = None  # by default, those that were not killed
    method: str = "exact"
    on_devices: str = ""  # the method where no copy rides on a product, if it is another
    recoveries: int | None = None
    idle: tuple = ()  # victims that die as waiting spares
    system: Callable = laplace
    hosts: int = 0
    most_iterations: float = 10  # over the failure-free run's

    def run(self, folder):
        require_ulfm()
        if "amg" in self.options:
            require_program("heat")
        if "invariant" in self.options:
            require_host_vectors()
        launcher = launcher_for(folder, self.ranks, self.hosts)
        system = self.system()
        options = [*system.options, "--period=20", *self.options.format(folder=folder).split()]
        failure_free = solve(folder, self.ranks, options)
        kill = self.kill.format(half=failure_free["iterations"] // 2)
        job = Job.solve(folder, self.ranks, [*options, f"--kill={kill}"], launcher)
        result = show(job.finish())
        check_answer(result, system, failure_free)

        report = result.report
        victims = {int(item.split("@")[0]) for item in kill.split(",")}
        assert failed_ranks(report) == sorted(victims - set(self.idle))
        assert report["ranks_end"] == (self.survivors or self.ranks - len(victims))
        assert self.recoveries in (None, len(report["recoveries"]))
        method = self.on_devices if self.on_devices and has_device_memory() else self.method
        if method == "exact":
            check_as_if_nothing_happened(report, failure_free)
        assert report["recoveries"][-1]["method"] == method
        assert report["iterations"] <= self.most_iterations * failure_free["iterations"]
        repeats = [each["iteration"] - each["resumed_at"] for each in report["recoveries"]]
        assert max(repeats) <= 2 * report["period"] or "--period=0" in options
        assert report["repeated_iterations"] == sum(repeats)
        if "--pool" in self.options and "replicated" not in self.options:
            assert report["redundant_bytes"] == 0
            assert not list((folder / "pools").iterdir())
        if report["rows"] > 100 * self.ranks:
            balanced = 1.1 * report["entries"] / report["ranks_end"]
            limit = max(balanced, failure_free["most_entries_on_a_rank"])
            assert report["most_entries_on_a_rank"] <= limit


@dataclass
class Elasticity:
    """SciPy has no such matrix, but b is A times ones. A rank dies half-way."""

    name: str
    preconditioner: str
    method: str
    most_iterations: float  # over the failure-free run's

    def run(self, folder):
        require_ulfm()
        if self.preconditioner == "amg":
            require_program("heat")
        options = ["--galeri=Elasticity3D", "--nx=12", f"--precond={self.preconditioner}"]
        failure_free = solve(folder, 4, options)
        kill = f"--kill=1@{failure_free['iterations'] // 2}"
        result = show(Job.solve(folder, 4, [*options, "--period=2", kill]).finish())
        report = result.report
        assert [each["method"] for each in report["recoveries"]] == [self.method]
        assert report["iterations"] <= self.most_iterations * failure_free["iterations"]
        assert report["ranks_end"] == 3
        assert report["true_relative_residual"] <= 2e-8
        assert np.allclose(np.loadtxt(result.solution, skiprows=2), 1, atol=1e-5)


@dataclass
class Stops:
    """`esr solve --kill` ends with status 3, says why once, and writes no solution."""

    name: str
    kill: str
    message: str
    options: str = ""
    ranks: int = 4
    hosts: int = 0

    def run(self, folder):
        require_ulfm()
        launcher = launcher_for(folder, self.ranks, self.hosts)
        options = [*laplace().options, *self.options.split(), f"--kill={self.kill}"]
        result = show(Job.solve(folder, self.ranks, options, launcher).finish())
        check_one_message(result, 3, self.message)


@dataclass
class MatchesBelos:
    """Without a failure, ESR needs as many iterations as stock Belos, and raises no alarm."""

    name: str
    system: Callable
    share: float
    extra: int

    def run(self, folder):
        system = self.system()
        stock = solve(folder, 4, [*system.options, "--solver=belos"])
        result = show(Job.solve(folder, 4, [*system.options, "--check-period=10"]).finish())
        check_answer(result, system, stock)
        assert not result.report["corruptions"]
        difference = abs(result.report["iterations"] - stock["iterations"])
        assert difference <= self.share * stock["iterations"] + self.extra, stock


@dataclass
class Program:
    """A GoogleTest case that kills ranks passes on all that should be left."""

    package: str
    case: str
    ranks: int
    survivors: int
    needs: str = ""  # a part of the build

    @property
    def name(self):
        return self.case

    def run(self, folder):
        require_ulfm()
        if self.needs:
            require_part(self.needs)
        program = [require_program(f"test_{self.package}"), f"--gtest_filter={self.case}"]
        result = show(Job(folder, self.ranks, program).finish())
        assert result.status == 0
        assert result.stdout.count(" passed\n") == self.survivors


def matrix(name):
    return lambda: shared_matrix(name)


def grid(name, *sides):
    return lambda: reference.galeri(name, *sides)
