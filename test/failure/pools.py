"""Solves that outlive their job, and pools in a bad state."""

import contextlib
import hashlib
import os
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from checks import check_answer, check_one_message, require_host_vectors, require_ulfm, show
from rows import laplace

from esrtools import hosts, reference
from esrtools.job import Job, solve

SHARES_CORES = True


class Run:
    """One system and one directory of pools, launched several times."""

    def __init__(self, folder, options="--policy=local", system=None):
        self.folder = folder
        self.pools = folder / "pools"
        self.system = system or laplace()
        self.failure_free = solve(folder, 4, self.system.options)
        extra = options.format(folder=folder).split()
        self.options = [*self.system.options, f"--pool={self.pools}", "--period=10", *extra]

    def start(self, ranks, *more, launcher=()):
        return Job.solve(self.folder, ranks, [*self.options, *more], launcher)

    def launch(self, ranks, *more):
        return show(self.start(ranks, *more).finish())

    def die(self, ranks=4, at=35):
        assert self.launch(ranks, f"--kill=all@{at}").status == 3

    def check_resumed(self, result, earliest, latest, exactly=True):
        check_answer(result, self.system, self.failure_free)
        assert earliest <= result.report["resumed_from_iteration"] <= latest
        assert "resumed" in [event["event"] for event in result.events]
        expected = self.failure_free["iterations"]
        assert not exactly or abs(result.report["iterations"] - expected) <= 0.03 * expected + 2

    def check_afresh(self, result, warning):
        check_answer(result, self.system, self.failure_free)
        assert result.report["resumed_from_iteration"] is None
        assert result.stderr.count(warning) == 1

    def files(self):
        return sorted(self.pools.iterdir())

    def digest(self):
        return {file: hashlib.sha256(file.read_bytes()).digest() for file in self.files()}


@dataclass
class Resumes:
    """The whole job is killed at iteration 35, and launched again on other ranks."""

    name: str
    options: str
    first: int = 4
    second: int = 3
    exactly: bool = True

    def run(self, folder):
        if "invariant" in self.options:
            require_host_vectors()
        run = Run(folder, self.options)
        run.die(self.first)
        result = run.launch(self.second)
        run.check_resumed(result, 15, 35, self.exactly)
        assert result.report["redundant_bytes"] == 0 < result.report["persistent_bytes"]
        assert not run.files()


def overwrite(file, offset, data):
    with file.open("r+b") as stream:
        stream.seek(file.read_bytes().index(b"ESR pool") + offset)
        stream.write(data)


DAMAGE = {
    "deleted": Path.unlink,
    "truncated": lambda file: os.truncate(file, file.read_bytes().index(b"ESR pool") + 9000),
    "header": lambda file: overwrite(file, 40, b"\xff"),
    "contents": lambda file: overwrite(file, 4000, b"\xa5" * 1000000),
}


@contextlib.contextmanager
def restored_afterwards(folder):
    shutil.copytree(folder, f"{folder}.saved")
    yield
    shutil.rmtree(folder)
    shutil.move(f"{folder}.saved", folder)


def check_any_one_file_may_go(run, ranks):
    run.die(ranks)
    kinds = list(DAMAGE.values())
    for index, file in enumerate(run.files()):
        for damage in {kinds[0], kinds[1 + index % 3]}:
            with restored_afterwards(run.pools):
                damage(file)
                run.check_resumed(run.launch(ranks - 1), 15, 35)


def test_with_a_mirror_any_one_file_may_go(folder):
    check_any_one_file_may_go(Run(folder, "--policy=local --mirrors=1"), 4)


def long_test_with_a_remote_mirror_any_one_file_may_go(folder):
    check_any_one_file_may_go(Run(folder, "--policy=remote --mirrors=1"), 4)


def test_without_a_mirror_damage_starts_afresh_and_names_the_file(folder):
    run = Run(folder)
    run.die()
    for damage in DAMAGE.values():
        with restored_afterwards(run.pools):
            file = run.files()[2]
            damage(file)
            run.check_afresh(run.launch(4), str(file))


def test_a_damaged_generation_falls_back_to_the_one_before(folder):
    run = Run(folder, "--policy=local --medium=file")
    run.die(at=40)
    file = run.files()[1]
    entry = file.read_bytes().index(b"x".ljust(80, b"\0") + (30).to_bytes(8, "little"))
    overwrite(file, int.from_bytes(file.read_bytes()[entry + 96 : entry + 104], "little"), b"\xff")
    result = run.launch(4)
    run.check_resumed(result, 20, 20)
    assert f"{file} is damaged" in result.stderr


def test_a_snapshot_stands_in_for_lost_pools(folder):
    run = Run(folder, "--policy=local --snapshots={folder}/snapshots --snapshot-period=10")
    run.die(at=50)
    numbers = {file.name.split("-")[1] for file in (folder / "snapshots").iterdir()}
    assert "000001" not in numbers
    assert {"000003", "000004"} <= numbers
    shutil.rmtree(run.pools)
    run.die(ranks=3, at=48)
    shutil.rmtree(folder / "snapshots")
    run.check_resumed(run.launch(5), 40, 40)


def test_foreign_pools_are_refused_and_left_untouched(folder):
    run = Run(folder)
    run.die()
    before = run.digest()
    check_one_message(run.launch(4, "--nz=25"), 2, "belongs to the run")
    assert run.digest() == before
    overwrite(run.files()[3], 16, b"\x02")
    before = run.digest()
    check_one_message(run.launch(4), 2, "newer format")
    assert run.digest() == before


def test_a_resume_obeys_the_scaling_that_it_is_given(folder):
    run = Run(folder)
    run.die()
    (folder / "list.yaml").write_text("ESR:\n  Implicit Residual Scaling: None\n")
    result = run.launch(3, f"--params={folder}/list.yaml")
    run.check_resumed(result, 15, 35, exactly=False)
    assert run.system.residual(result.solution) * np.linalg.norm(run.system.rhs) <= 1.01e-8


def test_directions_alone_cannot_outlive_all_ranks(folder):
    run = Run(folder, "--policy=local --state=directions")
    run.die()
    run.check_afresh(run.launch(4), "starts afresh")


def test_restarts_resume_by_themselves(folder):
    run = Run(folder)
    result = show(run.start(4, "--kill=all@35", launcher=["--restarts=1"]).finish())
    run.check_resumed(result, 15, 35)


def test_a_storage_rank_dies_and_then_a_compute_rank(folder):
    require_ulfm()
    run = Run(folder, "--policy=remote --mirrors=1", reference.galeri("Laplace2D", 300, 300))
    job = run.start(5, "--kill=0@400")
    assert job.wait_for_event("iteration")
    assert job.signal_rank(3)
    result = show(job.finish())
    check_answer(result, run.system, run.failure_free)
    recoveries = [(each["failed_ranks"], each["method"]) for each in result.report["recoveries"]]
    assert recoveries == [([3], "exact"), ([0], "exact")]
    assert result.report["ranks_end"] == 2


def test_one_sided_recovers_by_relaunch(folder):
    run = Run(folder, "--policy=remote --transport=one-sided")
    result = show(run.start(5, "--kill=1@35", launcher=["--restarts=1"]).finish())
    run.check_resumed(result, 15, 35)
    assert "One-Sided cannot recover from a failure within the job" in result.stderr


def test_a_full_disk(folder):
    hosts.enter_own_namespaces()
    run = Run(folder, "--policy=local --medium=file")
    run.pools.mkdir()
    subprocess.run(["mount", "-t", "tmpfs", "-o", "size=1m", "none", run.pools], check=True)
    try:
        check_one_message(run.launch(4), 2, "No space left on device")
        assert not run.files()
        elsewhere = [f"--pool={folder}/roomy", f"--snapshots={run.pools}", "--snapshot-period=10"]
        result = run.launch(4, *elsewhere)
        check_answer(result, run.system, run.failure_free)
        assert "No space left on device. The solve goes on" in result.stderr
        subprocess.run(["mount", "-o", "remount,ro", run.pools], check=True)
        check_one_message(run.launch(4, "--medium=pmdk"), 2, "Read-only file system")
        check_one_message(run.launch(4, *elsewhere), 2, "Read-only file system")
    finally:
        subprocess.run(["umount", run.pools], check=True)


def test_inspect_and_keep_pools(folder):
    def inspect():
        done = subprocess.run(
            ["esr", "inspect", run.pools], capture_output=True, text=True, check=False
        )
        print(done.stdout)
        return done.returncode, done.stdout

    run = Run(folder)
    assert run.launch(4, "--keep-pools").status == 0
    status, text = inspect()
    assert (status, text.count(": sound"), text.count("whole, can be resumed")) == (0, 4, 2)
    DAMAGE["header"](run.files()[1])
    status, text = inspect()
    assert (status, text.count(": damaged"), text.count("lacks the rows of rank 1")) == (1, 1, 2)


def test_format_1_still_resumes(folder):
    run = Run(folder, system=reference.galeri("Laplace2D", 8, 8))
    shutil.copytree(Path(__file__).parents[1] / "fixtures/format-1", run.pools)
    run.check_resumed(run.launch(3), 4, 4)
