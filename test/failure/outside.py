"""Signals from outside the job, at instants that the solver does not choose."""

import os
import random
import select
import signal
import subprocess
import time
from pathlib import Path

from checks import (
    check_answer,
    check_as_if_nothing_happened,
    check_one_message,
    failed_ranks,
    require_ulfm,
    show,
)
from pools import Run

from esrtools import hosts, reference
from esrtools.job import Job, descendants, solve


def test_five_kills_at_random_instants(folder):
    kill_at_random_instants(folder, 5)


def long_test_twenty_kills_at_random_instants(folder):
    kill_at_random_instants(folder, 20)


def kill_at_random_instants(folder, count):
    require_ulfm()
    system = reference.galeri("Laplace2D", 300, 300)
    failure_free = solve(folder, 4, system.options)
    draw = random.Random(20)
    for _ in range(count):
        victim = draw.randrange(4)
        iteration = draw.randrange(failure_free["iterations"] - 60)
        job = Job.solve(folder, 4, [*system.options, f"--period={draw.choice([1, 5, 20])}"])
        assert job.wait_for_event("start")
        job.find_ranks()
        assert job.wait_for_progress(lambda event, at=iteration: event["iteration"] >= at)
        time.sleep(draw.uniform(0, 0.001))
        assert job.signal_rank(victim)
        result = show(job.finish())
        check_answer(result, system, failure_free)
        check_as_if_nothing_happened(result.report, failure_free)
        assert failed_ranks(result.report) == [victim]
        assert result.report["ranks_end"] == 3


def test_a_kill_while_mpi_starts(folder):
    require_ulfm()
    job = Job.solve(folder, 4, ["--galeri=Laplace3D", "--nx=60"])
    assert job.wait_until(lambda: job.signal_rank(1))
    assert show(job.finish(60)).status == 3


def start_endless_solve(folder, launcher):
    options = ["--galeri=Laplace1D", "--nx=400000", "--max-iters=1000000"]
    job = Job.solve(folder, 4, options, launcher)
    assert job.wait_for_event("start")
    return job


def test_a_stalled_recovery_ends_the_job(folder):
    require_ulfm()
    job = start_endless_solve(folder, ["--recovery-timeout=2"])
    assert job.signal_rank(2, signal.SIGSTOP)
    assert job.signal_rank(1)
    result = show(job.finish(60))
    assert result.status == 3
    assert "a recovery has made no progress for 2 seconds" in result.stderr
    assert all(job.has_ended(rank) for rank in range(4))


def test_sigterm_ends_the_job_without_a_restart(folder):
    job = start_endless_solve(folder, ["--restarts=3"])
    job.find_ranks()
    job.process.terminate()
    result = show(job.finish(60))
    assert result.status == 128 + signal.SIGTERM
    assert "restart" not in result.stderr
    assert all(job.has_ended(rank) for rank in range(4))


def test_a_jobs_shared_memory_is_in_a_folder_of_its_own(folder):
    require_ulfm()
    job = start_endless_solve(folder, [])
    maps = "".join(Path(f"/proc/{each}/maps").read_text() for each in descendants(job.process.pid))
    [place] = {Path(word).parent for word in maps.split() if "/sm_segment." in word}
    job.process.terminate()
    show(job.finish(60))
    assert not place.exists()


def test_sigterm_saves_and_a_second_job_is_refused_meanwhile(folder):
    run = Run(folder, "--policy=local --state=directions", reference.galeri("Laplace2D", 300, 300))
    first = run.start(4)
    assert first.wait_for_event("iteration")
    assert first.signal_rank(0, signal.SIGSTOP)
    (folder / "other").mkdir()
    second = show(Job.solve(folder / "other", 2, run.options).finish())
    check_one_message(second, 2, "in use by a job that is running")

    first.process.terminate()
    assert first.signal_rank(0, signal.SIGCONT)
    stopped = show(first.finish())
    assert (stopped.status, stopped.report["reason"]) == (75, "stop requested")
    assert not stopped.solution.exists()
    reached = stopped.report["iterations"]
    run.check_resumed(run.launch(3), reached, reached)


def test_a_host_is_lost_from_a_host_list(folder):
    lose_a_host(folder, hosts.launcher_options(folder, 3, 2, own_directory=folder / "pools"))


def test_a_host_is_lost_from_a_slurm_allocation(folder):
    launcher = hosts.launcher_options(folder, 3, 2, own_directory=folder / "pools")
    allocation = {"JOBID": "1", "JOB_ID": "1", "NODELIST": "host[1-3]", "TASKS_PER_NODE": "2(x3)"}
    lose_a_host(
        folder,
        [*launcher[:-2], "--prtemca", "plm", "ssh"],
        {f"SLURM_{name}": value for name, value in allocation.items()},
    )


def lose_a_host(folder, launcher, variables=()):
    """With its daemon and its directory."""
    require_ulfm()
    # So long a solve that the other ranks cannot finish it before mpirun ends them.
    run = Run(folder, "--policy=local --mirrors=1", reference.galeri("Laplace2D", 360, 360))
    os.environ.update(variables)
    job = run.start(6, launcher=[*launcher, "--restarts=1"])
    assert job.wait_for_event("start")
    assert job.wait_for_progress(lambda event: event["iteration"] >= 100)
    others = hosts.open_processes(1, "esr") + hosts.open_processes(3, "esr")
    hosts.remove(2, folder / "pools")
    # They would recover among themselves, and replace the pools that the restart is reading.
    if job.wait_until(lambda: "restart 1" in (folder / "stderr").read_text()):
        assert len(select.select(others, [], [], 0)[0]) == 4
    result = show(job.finish())
    if "Open MPI v5." in subprocess.check_output(["ompi_info", "--version"], text=True):
        run.check_resumed(result, 80, run.failure_free["iterations"])
        assert result.report["ranks_start"] == 4
    else:  # Open MPI 6 keeps the job going.
        assert "restart 1" not in result.stderr
        check_answer(result, run.system, run.failure_free)
        assert [each["method"] for each in result.report["recoveries"]] == ["exact"]
    assert result.report["ranks_end"] == 4
