"""Pools that could be resumed from are found, and are neither deleted nor promised in vain."""

import os
import shutil
import subprocess

from checks import require_ulfm, show
from pools import DAMAGE, Run

from esrtools import hosts
from esrtools.job import Job

SHARES_CORES = True


def names(folder, pattern="*"):
    return {file.name for file in folder.glob(pattern)}


def test_pools_wait_for_one_that_is_missing_or_empty(folder):
    run = Run(folder, "--policy=local --medium=file")
    for damage in (os.unlink, lambda file: os.truncate(file, 0)):
        run.die(at=45)
        file = run.files()[2]
        contents = file.read_bytes()
        damage(file)
        assert "stay until this solve has passed it" in run.launch(4, "--kill=all@25").stderr
        file.write_bytes(contents)
        run.check_resumed(run.launch(3), 30, 40)
        assert not run.files()


def test_pools_go_once_passed_but_never_one_that_could_not_be_read(folder):
    run = Run(folder, "--policy=local --medium=file")
    run.die(at=25)
    unreadable, cut_short = run.files()[1:3]
    DAMAGE["header"](unreadable)
    DAMAGE["truncated"](cut_short)
    before = run.digest()
    run.die(at=55)
    assert names(run.pools, "esr-1-*") == {unreadable.name, cut_short.name}
    run.check_resumed(run.launch(3), 40, 50)
    assert run.digest() == {file: before[file] for file in (unreadable, cut_short)}


def test_snapshots_wait_for_a_part_that_is_missing(folder):
    snapshots = folder / "snapshots"
    run = Run(folder, f"--policy=local --medium=file --snapshots={snapshots} --snapshot-period=10")
    run.die(at=55)
    shutil.rmtree(run.pools)
    away = {file: file.read_bytes() for file in snapshots.glob("*-1-2.pool")}
    for file in away:
        file.unlink()
    run.die(at=29)
    for file, contents in away.items():
        file.write_bytes(contents)
    run.check_resumed(run.launch(3), 40, 50)


def with_a_directory_each(folder, program, directory):
    """`directory` is what the shell makes of the rank R."""
    pool = f"--pool={folder}/pools.{directory}"
    return ["sh", "-c", f'R=$OMPI_COMM_WORLD_RANK; exec "$@" {pool}', "sh", *program]


def check_resumes_after_a_recovery(folder, run, ranks, directory, launcher=(), kills="0@13"):
    def launch(*more):
        files = {"out": "x.mtx", "report": "report.json", "events": "events.jsonl"}
        outputs = [f"--{name}={folder / file}" for name, file in files.items()]
        program = ["esr", "solve", *outputs, *run.options, *more]
        if directory:
            program = with_a_directory_each(folder, program, directory)
        return show(Job(folder, ranks, program, launcher).finish())

    killed = launch(f"--kill={kills},all@45")
    assert killed.status == 3
    methods = [event["method"] for event in killed.events if "method" in event]
    assert methods == ["exact"] * kills.count("@")
    run.check_resumed(launch(), 30, 40)
    assert not list(folder.glob("pools*/*"))


def test_a_directory_a_socket_resumes_after_a_recovery(folder):
    require_ulfm()
    run = Run(folder, "--policy=local --medium=file")
    check_resumes_after_a_recovery(folder, run, 4, "$((R / 2))")


def test_a_directory_a_rank_resumes_after_a_spare_was_drafted(folder):
    require_ulfm()
    run = Run(folder, "--policy=local --medium=file --spares=1")
    check_resumes_after_a_recovery(folder, run, 4, "$R")


def test_pools_are_found_when_only_the_spares_have_any(folder):
    require_ulfm()
    run = Run(folder, "--policy=local --medium=file --spares=2")
    check_resumes_after_a_recovery(folder, run, 4, "$R", kills="0@13,1@23")


def test_storage_ranks_search_the_directory_of_each_compute_rank(folder):
    require_ulfm()
    run = Run(folder, "--policy=remote --medium=file")
    check_resumes_after_a_recovery(folder, run, 4, "$R")


def test_a_spare_on_its_own_node_has_its_pools_found(folder):
    require_ulfm()
    launcher = hosts.launcher_options(folder, 2, 2, own_directory=folder / "pools")
    run = Run(folder, "--policy=local --medium=file --spares=2")
    check_resumes_after_a_recovery(folder, run, 4, None, launcher)


def test_a_spare_on_its_own_node_has_its_commits_found(folder):
    launcher = hosts.launcher_options(folder, 2, 2)
    case = "--gtest_filter=PoolsOfAContext.ACommitIsFoundInTheDirectoriesOfRanksThatAreSparesNow"
    result = show(Job(folder, 4, ["test_belos", case], launcher).finish())
    assert (result.status, result.stdout.count(" passed\n")) == (0, 4)


def test_a_dead_spare_does_not_hide_the_pools_of_another(folder):
    require_ulfm()
    launcher = hosts.launcher_options(folder, 3, 2, own_directory=folder / "pools")
    run = Run(folder, "--policy=local --medium=file --spares=4")
    assert show(run.start(6, "--kill=0@13,all@45", launcher=launcher).finish()).status == 3
    result = show(run.start(6, "--kill=4@standby", launcher=launcher).finish())
    run.check_resumed(result, 30, 40)
    assert result.report["ranks_end"] == 2


class Endless:
    """A solve with pools that only a signal ends."""

    def __init__(self, folder, ranks, *options):
        self.folder, self.ranks = folder, ranks
        self.options = ["--galeri=Laplace1D", "--nx=200000", "--period=20", "--medium=file"]
        self.options += [f"--pool={folder}/pools", *options]
        self.job = Job.solve(folder, ranks, [*self.options, "--max-iters=1000000"])
        assert self.job.wait_for_event("start")
        assert self.job.wait_for_progress(lambda event: event["iteration"] >= 50)

    def lose(self, rank):
        assert self.job.signal_rank(rank)
        assert self.job.wait_for_event("recovered")
        needed = self.job.count_iterations() + 100
        assert self.job.wait_until(lambda: self.job.count_iterations() >= needed)

    def stop(self):
        self.job.process.terminate()
        return show(self.job.finish())

    def check_resumes_from_what_it_says(self):
        stopped = self.stop()
        saved = stopped.report["saved_iteration"]
        assert stopped.status == 75
        assert 20 <= saved < stopped.report["iterations"] - 50
        assert "saved" not in stopped.stdout
        assert f"resumes from iteration {saved}\n" in stopped.stdout
        return saved

    def resume(self):
        resumed = show(
            Job.solve(self.folder, self.ranks, [*self.options, "--max-iters=1"]).finish()
        )
        return resumed.report["resumed_from_iteration"]


def test_a_stop_after_the_directory_was_removed_promises_nothing(folder):
    solve = Endless(folder, 2, "--policy=local")
    shutil.rmtree(folder / "pools")
    stopped = solve.stop()
    assert stopped.status not in (0, 75)
    assert stopped.report["saved_iteration"] is None
    assert "saved" not in stopped.stdout
    assert "start afresh" in stopped.stdout


def test_a_stop_after_the_only_storage_rank_died_names_an_older_iteration(folder):
    require_ulfm()
    solve = Endless(folder, 3, "--policy=remote")
    solve.lose(2)
    assert solve.check_resumes_from_what_it_says() == solve.resume()


def test_a_stop_after_a_recovery_on_a_full_disk_names_an_older_iteration(folder):
    require_ulfm()
    hosts.enter_own_namespaces()
    pools = folder / "pools"
    pools.mkdir()
    subprocess.run(["mount", "-t", "tmpfs", "-o", "size=30m", "none", pools], check=True)
    try:
        solve = Endless(folder, 3, "--policy=local")
        solve.lose(1)
        saved = solve.check_resumes_from_what_it_says()
        subprocess.run(["mount", "-o", "remount,size=100m", pools], check=True)
        assert solve.resume() == saved
    finally:
        subprocess.run(["umount", pools], check=True)
