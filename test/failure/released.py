"""What ESR 0.1.0 stored still opens, and a program written against it still builds and passes."""

import itertools
import os
import subprocess
from dataclasses import dataclass, replace
from pathlib import Path

import installs
import numpy as np
import scipy
from checks import SOURCE, require_ulfm, show

from esrtools.job import Job, Unavailable, has_device_memory

SHARES_CORES = True
GRID = "--galeri=Laplace2D --nx=12 --policy=local"
FILES = "--matrix=A.mtx --rhs=b.mtx --policy=local"
ROWS = np.arange(144)[:, None]
PATTERN = 1.0 + (ROWS * ROWS + np.arange(3)) % 7
SOLUTIONS = {"scaled": PATTERN / 10.0 ** (ROWS * 5 % 13 - 6), "penalty": PATTERN[:, :1]}


def has_pmdk():
    return "without PMDK" not in subprocess.check_output(["esr", "--version"], text=True)


def unpack(folder, archive, without):
    subprocess.run(
        ["tar", "-xf", SOURCE / f"test/fixtures/0.1.0/{archive}.tar.xz", "-C", folder], check=True
    )
    if without:
        (folder / "pools" / without).unlink()
    os.chdir(folder)


def run_part(folder, part, ranks, medium="File", survivors=None):
    result = show(Job(folder, ranks, ["released", part, str(folder / "pools"), medium]).finish())
    assert (result.status, result.stdout.count("passed")) == (0, survivors or ranks)
    return result


@dataclass
class Stored:
    archive: str
    ranks: int  # three computed when it was written
    iteration: int | None = None
    without: str = ""

    @property
    def name(self):
        return f"released-{self.archive}-on-{self.ranks}" + "-less-a-file" * bool(self.without)


@dataclass
class Solve(Stored):
    options: str = GRID

    def run(self, folder):
        if "--medium=file" not in self.options and not has_pmdk():
            raise Unavailable("this ESR was built without PMDK")
        unpack(folder, self.archive, self.without)
        options = [*self.options.split(), "--pool=pools", "--period=4"]
        if has_device_memory():  # which cannot write such pools, but reads them
            options = [each for each in options if each != "--consistency=invariant"]
        result = show(Job.solve(folder, self.ranks, options).finish())
        assert result.status == 0
        assert result.report["resumed_from_iteration"] == self.iteration
        expected = SOLUTIONS.get(self.archive, np.ones((144, 1)))
        x = scipy.io.mmread(result.solution)
        assert x.shape == expected.shape
        assert np.max(abs(x / expected - 1)) < 1e-6


class Saved(Stored):
    """Checkpoints, or a Context's commit, whose values the program checks."""

    def run(self, folder):
        part, medium = self.archive.split("-")
        if medium == "pmdk" and not has_pmdk():
            raise Unavailable("this ESR was built without PMDK")
        unpack(folder, self.archive, self.without)
        result = run_part(folder, f"read-{part}", self.ranks, medium.title())
        assert self.iteration is None or f"resumed from {self.iteration}\n" in result.stdout


REMOTE = f"{GRID} --policy=remote"
CHECKPOINT = "checkpoints/esr-1-1-0.pool"
TABLE = [
    Solve("pmdk", 3, 8),
    Solve("file", 2, 8, options=f"{GRID} --medium=file --precond=chebyshev --tol=1e-13"),
    Solve("mirrored", 4, 8, "esr-1-1-0.pool", f"{GRID} --mirrors=1"),
    Solve("remote", 4, 12, "esr-1-0-0.pool", f"{REMOTE} --mirrors=1"),
    Solve("one-sided", 3, 12, options=f"{REMOTE} --transport=one-sided"),
    Solve("invariant", 2, 8, options=f"{GRID} --consistency=invariant"),
    Solve("snapshots", 2, 8, options=f"{GRID} --snapshots=snapshots --snapshot-period=4"),
    Solve("scaled", 2, 8, options=f"{FILES} --medium=file --tol=1e-12"),
    Solve("penalty", 2, 8, options=f"{FILES} --params=list.yaml"),
    Saved("checkpoints-pmdk", 3, without=CHECKPOINT),
    Saved("checkpoints-file", 2),
    Saved("c-pmdk", 3),
    Saved("c-file", 3, without=CHECKPOINT),
    Saved("context-pmdk", 3, 8),
    Saved("context-file", 2, 8, CHECKPOINT),
]


def test_released_pools_of_another_load_are_not_resumed(folder):
    """The loads differ only in rows that the penalty rows outweigh by 20 orders of magnitude."""
    unpack(folder, "penalty", "")
    expected = SOLUTIONS["penalty"] * np.where(ROWS < 12, 1, 5)
    scipy.io.mmwrite("b.mtx", scipy.io.mmread("A.mtx") @ expected, precision=17)
    options = [*FILES.split(), "--params=list.yaml", "--pool=pools", "--medium=file"]
    result = show(Job.solve(folder, 2, options).finish())
    if result.status == 2:
        assert "belongs to the run" in result.stderr
    else:
        assert result.status == 0
        assert np.max(abs(scipy.io.mmread(result.solution) / expected - 1)) < 1e-6


def test_released_interface(folder):
    run_part(folder, "interface", 4, "PMDK" if has_pmdk() else "File")


def test_released_interface_through_failures(folder):
    require_ulfm()
    for part, survivors in [("job", 4), ("solver", 2), ("context", 4)]:
        run_part(folder, f"survive-with-{part}", 5, survivors=survivors)


def long_test_released_against_the_installed_package(folder):
    prefix = folder / "prefix"
    installs.run("cmake", "--install", installs.build_folder(), "--prefix", prefix)
    built = installs.build(folder, SOURCE / "test/released", f"-DCMAKE_PREFIX_PATH={prefix}")
    installs.use_programs_in(prefix / "bin")
    os.environ["PATH"] = f"{built / 'bin'}:{os.environ['PATH']}"
    test_released_interface(folder)
    for row, ranks in itertools.product(TABLE, [3, 4, 5]):
        if ranks == 3 or not row.archive.startswith("c-"):  # C has no call for other ranks' data
            own = Path(folder, f"{row.archive}-{ranks}")
            own.mkdir()
            replace(row, ranks=ranks).run(own)
    test_released_interface_through_failures(folder)
