"""Ranks that end or throw of their own will, and what esr-run takes from its surroundings."""

import os
import signal
import subprocess
from dataclasses import dataclass

from checks import require_program, require_ulfm, show
from rows import Program

from esrtools.job import Job, descendants, world_rank

SHARES_CORES = True
SECONDS = 10
MPIRUN = ["mpirun", "-n", "5", "--oversubscribe", "--mca", "btl", "self,vader"]


@dataclass
class Ends:
    """The job ends soon with this status and no result, and is not launched again."""

    how: str
    where: str
    status: int = 7
    needs_ulfm: bool = False

    @property
    def name(self):
        return f"{self.how}-{self.where}"

    def run(self, folder):
        if self.needs_ulfm:
            require_ulfm()
        job = Job(folder, 5, ["ending", self.how, self.where], ["--restarts=1"])
        result = show(job.finish(SECONDS))
        assert result.status == self.status
        assert "finished" not in result.stdout
        assert "restart" not in result.stderr


@dataclass
class Passes:
    """GoogleTest cases in which nobody dies."""

    name: str
    cases: str

    def run(self, folder):
        require_ulfm()
        result = show(Job(folder, 4, ["test_endings", f"--gtest_filter={self.cases}"]).finish(30))
        assert result.status == 0
        assert result.stdout.count(" passed\n") == 4


TABLE = [
    Ends("abort", "before-the-job"),
    Ends("abort-self", "on-a-spare"),
    Ends("fatal", "after-run"),
    Ends("exit", "in-run"),
    Ends("exit-at-once", "in-run"),
    Ends("exit-with-0", "in-run", 3),
    Ends("throw", "after-run", 3, needs_ulfm=True),
    Passes("an-error-of-one-rank", "AnErrorOfOneRank.*:AnotherError.*"),
    Passes("an-error-of-all-ranks", "AnErrorOfAllRanks.*"),
    Program("endings", "KillAnErrorOfOneRank.FromAnObserverOfTheRepairReachesAll", 4, 3),
    Program("endings", "KillRevoked.AnUncheckedCollectiveDoesNotPass", 4, 2),
    Program("belos", "KillContext.AnUncheckedCallThrowsAtTheFirstFailure", 4, 3),
    Program("endings", "KillRevoked.TheApplicationKeepsItsOwnHandler", 4, 3),
    Program("endings", "KillRevoked.KillsInsideASplitAreSurvived", 7, 2),
    Program("comm", "KillSum.AHaloBehindADroppedResultIsNotWaitedFor", 3, 2),
    Program("comm", "KillSum.ItsFailureEndsLongHalosBetweenTheLiving", 3, 2),
    Program("comm", "KillSum.ItsFailureIsThrownThoughTheOtherWorkSurvivedIt", 3, 2),
    Program("comm", "KillAgreement.ARootThatLearnsOfADeathLateAnswersAll", 4, 3),
    Program("comm", "KillRevocation.ItReachesARankWhoseNeighboursAllDie", 8, 3),
]


def mpirun(*arguments):
    command = [*MPIRUN, *arguments]
    # `timeout` ends it in a way that lets it end its ranks.
    limit = ["timeout", "--foreground", "--kill-after=5", str(SECONDS)]
    result = subprocess.run(
        [*limit, *command], stdin=subprocess.DEVNULL, capture_output=True, text=True, check=False
    )
    print(result)
    assert "finished" not in result.stdout
    return result


def test_an_exit_under_plain_mpirun(_folder):
    require_ulfm()
    command = [*MPIRUN, "--with-ft", "ulfm", "ending", "exit", "in-run"]
    with subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE) as launcher:
        try:
            assert b"finished" not in launcher.communicate(timeout=SECONDS)[0]
            assert launcher.returncode == 7
        except subprocess.TimeoutExpired:
            # mpirun's own deadlock, which test/openmpi shows with MPI alone, leaves no rank alive.
            left = [each for each in descendants(launcher.pid) if world_rank(each) is not None]
            for process in [*left, launcher.pid]:
                os.kill(process, signal.SIGKILL)
            assert not left


def test_an_exception_without_ulfm(_folder):
    result = mpirun("ending", "throw", "in-run")
    assert result.returncode == 3
    assert "on rank 4: a bad element" in result.stderr


def test_a_kill_outside_run_is_worth_a_restart(folder):
    job = Job(folder, 5, ["ending", "kill", "after-run"], ["--restarts=1"])
    result = show(job.finish(2 * SECONDS))
    assert result.status == 3
    assert "restart 1 of 1" in result.stderr


def test_giving_up_after_a_kill_is_worth_a_restart(folder):
    require_ulfm()
    job = Job(folder, 4, ["ending", "kill", "and-give-up"], ["--restarts=1"])
    result = show(job.finish(2 * SECONDS))
    assert result.status == 3
    assert "restart 1 of 1" in result.stderr


def test_a_kill_before_the_first_job_ends_those_that_wait_for_it(folder):
    require_ulfm()
    job = Job(folder, 4, ["ending", "kill", "and-hold-one"], ["--restarts=1"])
    result = show(job.finish(3 * SECONDS))
    assert result.status == 3
    assert "a rank died while MPI was starting" in result.stderr
    assert "restart 1 of 1" in result.stderr


def test_a_failed_mpi_init_is_not_taken_for_the_programs_status(folder):
    """A death in mid-start has this effect, but only in a very short window."""
    options = ["--galeri=Laplace1D", "--nx=10"]
    launcher = ["--restarts=1", "--mca", "btl", "self"]
    result = show(Job.solve(folder, 2, options, launcher).finish(2 * SECONDS))
    assert "MPI_Init" in result.stderr
    assert result.status == 3
    assert "restart 1 of 1" in result.stderr


def test_a_child_does_not_stand_for_its_rank(folder):
    result = show(Job(folder, 1, ["ending", "kill-after-a-child", "in-run"]).finish(SECONDS))
    assert result.status == 3


def test_a_kill_under_a_script_is_survived(folder):
    require_ulfm()
    result = show(Job(folder, 4, ["sh", "-c", "ending kill in-run; exit $?"]).finish(SECONDS))
    assert result.stdout == "finished on 3 ranks\n"
    # mpirun counts the script's failure twice, and so may end the last rank a moment too soon.
    assert result.status in (0, 3)


def test_the_process_is_left_as_it_was(folder):
    """Neither the thread level nor SIGPIPE changes, and MPI_Finalize is the program's affair."""
    result = show(Job(folder, 2, ["ending", "nothing", "without-finalize"]).finish(SECONDS))
    require_ulfm()
    assert (result.status, result.stdout) == (0, "finished on 2 ranks\n")


def test_inherited_settings_do_not_break_ulfm(folder):
    require_ulfm()
    os.environ.update(OMPI_MCA_pml="ucx", OMPI_MCA_coll="^ftagree")
    result = show(Job(folder, 4, ["ending", "kill", "in-run"]).finish(SECONDS))
    assert (result.status, result.stdout) == (0, "finished on 3 ranks\n")
    assert "using pml=ob1 in place of ucx" in result.stderr


def test_a_second_signal_ends_a_job_with_a_stopped_rank(folder):
    options = ["--galeri=Laplace1D", "--nx=100000", "--max-iters=1000000", "--policy=local"]
    require_program("esr")
    job = Job.solve(folder, 2, [*options, f"--pool={folder}/pools"], ["--restarts=1"])
    assert job.wait_for_event("start")
    assert job.signal_rank(1, signal.SIGSTOP)

    def signal_again():
        job.process.terminate()
        return False

    job.wait_until(signal_again, SECONDS)
    result = show(job.finish(1))
    assert result.status in (75, 128 + signal.SIGTERM)
    assert job.has_ended(0)
    assert job.has_ended(1)


def test_a_reported_id_is_not_signalled(folder):
    """A rank in a PID namespace, or on another host, has an id that is somebody else's here."""
    with subprocess.Popen(["sleep", "60"]) as bystander:
        try:
            records = [f"S 0 {bystander.pid}", "T 0 0"]
            script = "".join(f'printf "\\036$ESR_RUN_TOKEN {each}\\n" >&2; ' for each in records)
            script += "echo ready >&2; exec sleep 60"
            job = Job(folder, 1, ["sh", "-c", script])
            assert job.wait_until(lambda: "ready" in (folder / "stderr").read_text())
            job.process.terminate()
            result = show(job.finish(SECONDS))
            assert bystander.poll() is None
            assert result.status == 128 + signal.SIGTERM
        finally:
            bystander.kill()
