"""Ranks that stand still and do not die, and those that only seem to."""

import contextlib
import ctypes
import os
import select
import signal
import subprocess
import time
from pathlib import Path

from checks import (
    check_answer,
    check_as_if_nothing_happened,
    failed_ranks,
    require_program,
    require_ulfm,
    show,
)
from pools import Run

from esrtools import hosts, reference
from esrtools.job import Job, Unavailable, descendants, world_rank

SHARES_CORES = True
TIMEOUT = 2
OPTION = f"--silence-timeout={TIMEOUT}"
LONGER = 1.6 * TIMEOUT
SILENT = f"has shown no sign of life for {TIMEOUT} seconds (--silence-timeout), and"
PTRACE_ATTACH, PTRACE_DETACH, ANY_CHILD = 16, 17, 0x40000000


def start(folder, launcher=(), options="--policy=local --mirrors=1"):
    run = Run(folder, options, reference.galeri("Laplace2D", 300, 300))
    job = run.start(4, launcher=[OPTION, *launcher])
    assert job.wait_for_event("start")
    job.find_ranks()
    assert job.wait_for_progress(lambda event: event["iteration"] >= 30)
    return run, job


def hosts_out_of_sight(folder, *slots):
    launcher = hosts.launcher_options(folder, len(slots), 1)
    hosts.detach_daemons(folder)
    return [*launcher[:-1], ",".join(f"host{i}:{count}" for i, count in enumerate(slots, 1))]


def check_finished(run, job, dead):
    result = show(job.finish())
    check_answer(result, run.system, run.failure_free)
    assert failed_ranks(result.report) == dead
    assert result.report["ranks_end"] == 4 - len(dead)
    if dead:
        check_as_if_nothing_happened(result.report, run.failure_free)
    return result


def processes_of(rank, among):
    return [process for process in among if world_rank(process) == rank]


@contextlib.contextmanager
def under_a_debugger(process):
    libc = ctypes.CDLL(None, use_errno=True)
    threads = [int(task.name) for task in Path(f"/proc/{process}/task").iterdir()]
    for thread in threads:
        if libc.ptrace(PTRACE_ATTACH, thread, None, None) != 0:
            raise Unavailable(f"no debugger may attach here: {os.strerror(ctypes.get_errno())}")
        os.waitpid(thread, ANY_CHILD)
    yield
    for thread in threads:
        libc.ptrace(PTRACE_DETACH, thread, None, None)


def test_a_stopped_rank_is_named_and_recovered_from(folder):
    require_ulfm()
    run, job = start(folder)
    assert job.signal_rank(0, signal.SIGSTOP)
    errors = check_finished(run, job, [0]).stderr
    assert errors.count(f"rank 0 on {os.uname().nodename} {SILENT} is killed") == 1
    assert job.has_ended(0)


def test_a_rank_that_stops_in_a_recovery_is_recovered_from_too(folder):
    require_ulfm()
    run, job = start(folder, ["--recovery-timeout=1.5"], "--policy=local")
    assert job.signal_rank(2, signal.SIGSTOP)
    assert job.signal_rank(1)
    check_finished(run, job, [1, 2])


def test_a_rank_that_stops_before_it_loads_the_library_ends_in_a_restart(folder):
    script = "[ $OMPI_COMM_WORLD_RANK$ESR_RUN_RESTART = 10 ] && kill -STOP $$; exec minimal"
    result = show(Job(folder, 3, ["sh", "-c", script], [OPTION, "--restarts=1"]).finish())
    assert result.status == 0
    assert result.stderr.count(f"rank 1 {SILENT} is killed") == 1
    assert result.stdout.startswith("converged on 3 ranks")


def test_a_rank_that_stops_after_the_others_have_exited_is_killed(folder):
    script = "minimal; [ $OMPI_COMM_WORLD_RANK = 0 ] || kill -STOP $$"
    result = show(Job(folder, 2, ["sh", "-c", script], [OPTION]).finish())
    assert result.status is not None
    assert result.stderr.count(f"{SILENT} is killed") == 1
    assert result.stdout.startswith("converged on 2 ranks")


def test_a_rank_that_computes_for_long_is_left_alone(folder):
    case = "--gtest_filter=KillSilence.OneRankComputesForSeconds"
    script = f"[ $OMPI_COMM_WORLD_RANK = 1 ] && sleep {LONGER}; exec test_comm {case}"
    result = show(Job(folder, 3, ["sh", "-c", script], [OPTION]).finish())
    assert (result.status, result.stdout.count(" passed\n"), result.stderr) == (0, 3, "")


def test_a_job_that_is_suspended_as_a_whole_goes_on(folder):
    """First its ranks alone, and then all as a batch system does it."""
    run, job = start(folder)
    mpirun, *ranks = descendants(job.process.pid)
    for stopped in (ranks, [job.process.pid, mpirun, *ranks]):
        for process in stopped:
            os.kill(process, signal.SIGSTOP)
        time.sleep(LONGER)
        for process in reversed(stopped):
            os.kill(process, signal.SIGCONT)
        needed = job.count_iterations() + 25
        assert job.wait_until(lambda at=needed: job.count_iterations() >= at)
    assert check_finished(run, job, []).stderr == ""


def test_a_rank_under_a_debugger_is_left_alone(folder):
    run, job = start(folder)
    [process] = processes_of(1, descendants(job.process.pid))
    with under_a_debugger(process):
        assert job.wait_until(lambda: SILENT in (folder / "stderr").read_text())
    assert f"{SILENT} is left to its debugger" in check_finished(run, job, []).stderr


def test_on_another_host_a_debugger_is_seen_and_a_stopped_rank_is_killed(folder):
    require_ulfm()
    run, job = start(folder, hosts_out_of_sight(folder, 2, 2))
    [process] = processes_of(3, hosts.list_processes(2))
    with under_a_debugger(process):
        assert job.wait_until(lambda: SILENT in (folder / "stderr").read_text())
    os.kill(process, signal.SIGSTOP)
    errors = check_finished(run, job, [3]).stderr
    assert f"rank 3 on host2 {SILENT} is left to its debugger" in errors
    assert f"rank 3 on host2 {SILENT} is killed" in errors


@contextlib.contextmanager
def frozen(number):
    """All that runs on a host stands still, and the host cannot be logged in to."""
    handles = hosts.open_processes(number)
    ranks = [os.pidfd_open(each) for each in hosts.list_processes(number) if world_rank(each)]
    try:
        for handle in handles:
            signal.pidfd_send_signal(handle, signal.SIGSTOP)
        subprocess.run(["ip", "netns", "delete", f"host{number}"], check=True)
        yield ranks
    finally:
        for handle in handles:
            with contextlib.suppress(ProcessLookupError):
                signal.pidfd_send_signal(handle, signal.SIGKILL)


def test_a_spare_host_takes_the_place_of_a_frozen_one(folder):
    """All share one directory, in which its ranks keep their pools locked."""
    run, job = start(folder, [*hosts_out_of_sight(folder, 2, 2, 2), "--restarts=1"])
    with frozen(2) as ranks:
        result = show(job.finish())
        assert not select.select(ranks, [], [], 0)[0]
    run.check_resumed(result, 10, run.failure_free["iterations"])
    assert result.stderr.count(f"on host2 {SILENT} cannot be killed") == 2
    assert "going on without host2, on 4 ranks" in result.stderr
    assert result.report["ranks_start"] == 4


def test_ranks_that_wake_before_their_daemon_change_no_pool(folder):
    wake_after_being_given_up(folder, daemon_dies=False)


def test_ranks_that_wake_without_their_daemon_change_no_pool(folder):
    wake_after_being_given_up(folder, daemon_dies=True)


def wake_after_being_given_up(folder, daemon_dies):
    require_ulfm()
    launcher = hosts_out_of_sight(folder, 1, 4)
    program = [require_program("test_storage"), "--gtest_filter=KillSilence.PoolsAreChangedOnCue"]
    os.chdir(folder)
    job = Job(folder, 5, program, [*launcher, OPTION])
    assert job.wait_until(lambda: (folder / "ready").exists())

    def pools():
        return {file: file.read_bytes() for file in folder.glob("pools/*")}

    before = pools()
    assert len(before) == 5
    daemons = hosts.open_processes(2, "prted")
    with frozen(2) as ranks:
        assert show(job.finish()).status == 3
        assert not select.select(ranks, [], [], 0)[0]
        (folder / "cue").touch()
        for daemon in daemons * daemon_dies:
            signal.pidfd_send_signal(daemon, signal.SIGKILL)
            assert select.select([daemon], [], [], 20)[0]
        for handle in ranks:
            with contextlib.suppress(ProcessLookupError):
                signal.pidfd_send_signal(handle, signal.SIGCONT)
        if not daemon_dies:
            time.sleep(1)  # in which they would change their pools
            assert len(list(folder.glob("began-*"))) == 4
            for daemon in daemons:
                signal.pidfd_send_signal(daemon, signal.SIGCONT)
        assert all(select.select([handle], [], [], 20)[0] for handle in ranks)
    assert pools() == before
