"""The manual's batch script, under a real Slurm and with commands that stand in for Slurm's."""

import contextlib
import json
import os
import re
import signal
import subprocess
from pathlib import Path

from checks import SOURCE, TOLERANCE

from esrtools import hosts, reference, slurm
from esrtools.job import solve

SHARES_CORES = True


def write_script(folder, changes=()):
    [script] = re.findall(r"```sh\n(.*?)```", (SOURCE / "doc/cluster.md").read_text(), re.DOTALL)
    for old, new in changes:
        assert old in script, old
        script = script.replace(old, new)
    (folder / "job.sh").write_text(script)
    os.chdir(folder)


def test_the_batch_script_passes_on_the_solvers_status(folder):
    write_script(folder)
    commands = {
        "esr-run": 'trap "exit $STATUS" TERM; touch began; while :; do sleep 0.05; done',
        "scontrol": 'echo "$@" >>calls',
        "squeue": "echo $STATE",
    }
    for name, text in commands.items():
        (folder / name).write_text(f"#!/bin/sh\n{text}\n")
        (folder / name).chmod(0o700)
    for status, state, requeues in [(0, "RUNNING", 0), (75, "RUNNING", 1), (75, "COMPLETING", 0)]:
        variables = {"STATUS": str(status), "STATE": state, "SLURM_JOB_ID": "7"}
        variables["PATH"] = f"{folder}:{os.environ['PATH']}"
        with subprocess.Popen(["bash", "job.sh"], env=os.environ | variables) as shell:
            assert slurm.wait_until((folder / "began").exists, 20)
            shell.terminate()
            assert shell.wait(20) == status
        assert (folder / "calls").read_text().count("requeue 7") == requeues
        (folder / "calls").unlink()
        (folder / "began").unlink()


class Batch:
    """Four ranks on two of three nodes."""

    def __init__(self, folder, minutes):
        self.folder = folder
        self.system = reference.galeri("Laplace2D", 400, 400)
        self.failure_free = solve(folder, 4, self.system.options)
        for name in ("x.mtx", "report.json", "events.jsonl"):
            (folder / name).unlink()
        outputs = "--report=report.json --events=events.jsonl"
        changes = [
            ("--nodes=9 --ntasks-per-node=32", "--nodes=3 --ntasks-per-node=2"),
            ("24:00:00", str(minutes)),
            ("slots=32", "slots=2"),
            ("-n 256", "-n 4 --silence-timeout=5 --bind-to none --mca btl_tcp_if_include eth0"),
            ("--matrix=A.mtx", " ".join([*self.system.options, outputs, "--period=20"])),
            ('/mnt/pmem/"$USER"', f"{folder}/pools"),
        ]
        write_script(folder, changes)
        os.environ["SCRATCH"] = str(folder)
        self.job = slurm.ask("sbatch", "--parsable", "--output=log", "job.sh")
        self.wait_for('"iteration":100,', "events.jsonl")

    def read(self, name="log"):
        return (self.folder / name).read_text() if (self.folder / name).exists() else ""

    def wait_for(self, text, name="log"):
        assert slurm.wait_until(lambda: text in self.read(name), 120), self.read()

    def wait_for_the_end(self):
        assert slurm.wait_until(lambda: not slurm.ask("squeue", "-h"), 180), self.read()
        print(self.read())
        return dict(re.findall(r"(\w+)=(\S*)", slurm.ask("scontrol", "show", "job", self.job)))

    def check_answer(self, requeues):
        ending = self.wait_for_the_end()
        assert (ending["JobState"], ending["ExitCode"]) == ("COMPLETED", "0:0")
        assert ending["Restarts"] == str(requeues)
        assert self.system.residual(self.folder / "x.mtx") <= 2 * TOLERANCE
        report = json.loads(self.read("report.json"))
        assert abs(report["iterations"] - self.failure_free["iterations"]) <= 5
        return report


def signal_all(handles, number):
    for handle in handles:
        with contextlib.suppress(ProcessLookupError):
            signal.pidfd_send_signal(handle, number)


def count_signalled(host):
    """Stopped processes there, for which a signal waits."""
    states = [Path(f"/proc/{each}/status").read_text() for each in hosts.list_processes(host)]
    return sum(
        bool(re.search(r"\(stopped\).*ShdPnd:\s0*[1-9a-f]", each, re.DOTALL)) for each in states
    )


def long_test_a_time_limit_and_a_requeue_under_slurm(folder):
    with slurm.cluster(folder, 3, 2, folder / "pools"):
        batch = Batch(folder, 5)
        # Slurm looks at its time limits twice a minute, and the solve must not end before that.
        ranks = hosts.open_processes(1, "esr") + hosts.open_processes(2, "esr")
        signal_all(ranks, signal.SIGSTOP)
        assert slurm.wait_until(lambda: count_signalled(2) == 2, 120), batch.read()
        signal_all(ranks, signal.SIGCONT)
        assert batch.check_answer(1)["resumed_from_iteration"] >= 100
        assert "stop requested" in batch.read()  # The first run's output is kept.


def long_test_a_failed_node_under_slurm(folder):
    with slurm.cluster(folder, 3, 2, folder / "pools"):
        batch = Batch(folder, 60)
        hosts.remove(2, folder / "pools")
        report = batch.check_answer(0)
        assert report["resumed_from_iteration"] >= 60
        assert report["ranks_start"] == 4


def long_test_a_suspension_and_a_stopped_rank_under_slurm(folder):
    with slurm.cluster(folder, 3, 2, folder / "pools"):
        batch = Batch(folder, 60)
        stopped = hosts.open_processes(2, "esr")[:1]
        signal_all(stopped, signal.SIGSTOP)  # so that the solve waits for the suspension
        slurm.ask("scontrol", "suspend", batch.job)
        assert not slurm.wait_until(lambda: "sign of life" in batch.read(), 12)
        slurm.ask("scontrol", "resume", batch.job)
        batch.wait_for('"iteration":200,', "events.jsonl")
        signal_all(stopped, signal.SIGSTOP)
        report = batch.check_answer(0)
        assert batch.read().count("sign of life") == 1
        assert (report["ranks_end"], report["resumed_from_iteration"]) == (3, None)


def long_test_a_job_cancelled_under_slurm_is_not_requeued(folder):
    with slurm.cluster(folder, 3, 2, folder / "pools"):
        batch = Batch(folder, 60)
        slurm.ask("scancel", batch.job)
        ending = batch.wait_for_the_end()
        assert (ending["JobState"], ending["Restarts"]) == ("CANCELLED", "0")
