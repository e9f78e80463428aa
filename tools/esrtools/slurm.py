"""Debian's Slurm on the hosts of hosts.py. It has no authentication, and reaches only those."""

import contextlib
import os
import select
import signal
import subprocess
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from . import hosts
from .job import Unavailable

UNPACK = Path(__file__).parents[1] / "slurm-programs.sh"
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "esr"
SETTINGS = """\
ClusterName=test
SlurmctldHost={controller}({subnet}.254)
SlurmUser=root
AuthType=auth/none
CredType=cred/none
AuthInfo=cred_expire=5
PluginDir={plugins}
PlugStackConfig=/dev/null
StateSaveLocation={folder}
SlurmctldPidFile={folder}/controller.pid
SlurmctldLogFile={folder}/controller.log
SlurmdPidFile={folder}/%n.pid
SlurmdLogFile={folder}/%n.log
SlurmdSpoolDir={folder}/%n
SlurmdParameters=config_overrides
SlurmdTimeout=40
MailProg=/bin/true
MpiDefault=none
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
SelectType=select/linear
SchedulerParameters=requeue_delay=1,sched_interval=2
NodeName=host[1-{nodes}] NodeAddr={subnet}.[1-{nodes}] CPUs={cores}
PartitionName=all Nodes=ALL Default=YES
"""


def ask(*command: str) -> str:
    return subprocess.check_output(command, text=True, timeout=60).strip()


def wait_until(condition: Callable[[], object], seconds: float) -> bool:
    deadline = time.monotonic() + seconds
    while not condition():
        if time.monotonic() > deadline:
            return False
        time.sleep(0.05)
    return True


@contextlib.contextmanager
def cluster(folder: Path, nodes: int, cores: int, own_directory: Path) -> Iterator[None]:
    """While it runs, this process has Slurm's commands on its PATH."""
    if os.geteuid() != 0:
        raise Unavailable("Slurm's daemons need root")
    CACHE.mkdir(parents=True, exist_ok=True)
    programs = Path(subprocess.check_output([UNPACK, CACHE], text=True).strip()) / "usr"
    hosts.enter_own_namespaces(own_users=False)
    hosts.launcher_options(folder, nodes, cores, own_directory)
    state = folder / "slurm"
    [plugins] = programs.glob("lib/*/slurm-wlm")
    state.mkdir()
    names = {"controller": os.uname().nodename.split(".")[0], "subnet": hosts.SUBNET}
    (state / "slurm.conf").write_text(
        SETTINGS.format(folder=state, plugins=plugins, nodes=nodes, cores=cores, **names)
    )
    (state / "cgroup.conf").write_text("CgroupPlugin=disabled\n")
    os.environ.update(
        SLURM_CONF=str(state / "slurm.conf"),
        PATH=f"{programs}/bin:{os.environ['PATH']}",
        LD_LIBRARY_PATH=f"{plugins}:{plugins.parent}",
    )
    quiet = subprocess.DEVNULL
    controller = subprocess.Popen([programs / "sbin/slurmctld", "-D"], stderr=quiet)
    daemon = f"exec {programs}/sbin/slurmd -D -d {programs}/sbin/slurmstepd"
    daemons = [
        subprocess.Popen([folder / "agent", str(number), daemon], stderr=quiet)
        for number in range(1, nodes + 1)
    ]
    try:
        if not wait_until(lambda: ask("sinfo", "-ho", "%D %T") == f"{nodes} idle", 60):
            raise RuntimeError("Slurm has not started")
        yield
    finally:
        controller.kill()
        for number, node in enumerate(daemons, 1):
            for handle in hosts.open_processes(number) if node.poll() is None else []:
                with contextlib.suppress(ProcessLookupError):
                    signal.pidfd_send_signal(handle, signal.SIGKILL)
                select.select([handle], [], [], 10)
        for log in sorted(state.glob("*.log")):
            print(log.name, *log.read_text().splitlines()[-25:], sep="\n  ")
