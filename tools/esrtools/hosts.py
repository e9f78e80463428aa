"""Several hosts on one machine: network namespaces on a bridge, each with its own host name."""

import contextlib
import os
import select
import shutil
import signal
import subprocess
import sys
from pathlib import Path

from . import delay as slow_link
from .job import Unavailable

MARKER = "ESR_OWN_NETWORK"
SUBNET = "10.77.0"
AGENT = """#!/bin/sh
# Stands in for ssh.
while [ "${1#-}" != "$1" ]; do shift; done
name=host${1##*[!0-9]}
shift
exec ip netns exec "$name" unshare --uts sh -c "hostname $name; MOUNT; $*"
"""


def enter_own_namespaces(own_users: bool = True) -> None:
    """Runs this program again from its start, where no address leads anywhere else."""
    if MARKER in os.environ:
        subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
        return
    isolate = ["unshare", *["--map-root-user"] * own_users, "--net", "--mount"]
    probe = "mount -t tmpfs none /run && ip link add hub type bridge && ip netns add probe"
    trial = subprocess.run(
        [*isolate, "sh", "-c", probe], capture_output=True, text=True, check=False
    )
    if trial.returncode != 0:
        raise Unavailable(f"network namespaces are not allowed here: {trial.stderr.strip()}")
    variables = {MARKER: "1", "OMPI_ALLOW_RUN_AS_ROOT": "1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1"}
    sys.exit(subprocess.call([*isolate, *sys.orig_argv], env=os.environ | variables))


def launcher_options(
    folder: Path,
    hosts: int,
    ranks_on_each: int,
    own_directory: Path | None = None,
    delay: float | None = None,
) -> list[str]:
    return [*make(folder, hosts, own_directory, delay), *host_list(hosts, ranks_on_each)]


def host_list(hosts: int, ranks_on_each: int) -> list[str]:
    return ["-H", ",".join(f"{SUBNET}.{n}:{ranks_on_each}" for n in range(1, hosts + 1))]


def make(
    folder: Path, hosts: int, own_directory: Path | None = None, delay: float | None = None
) -> list[str]:
    """Makes the hosts, which last as long as this process, and tells esr-run how to reach them.

    Each host sees other files in `own_directory`. The first has a `delay` in seconds each way.
    """
    enter_own_namespaces()
    script = [
        "mount -t tmpfs none /run",
        # Else it takes one of its ports' addresses, and changes it when that host is removed.
        "ip link add hub address 02:00:00:00:00:01 type bridge",
        f"ip address add {SUBNET}.254/24 dev hub",
        "ip link set hub up",
    ]
    for number in range(1, hosts + 1):
        name = f"host{number}"
        script.append(f"ip netns add {name}")
        if delay is not None and number == 1:
            slow_link.connect(f"to-{name}", "eth0", delay)
            script.append(f"ip link set eth0 netns {name}")
        else:
            script.append(f"ip link add to-{name} type veth peer name eth0 netns {name}")
        script += [
            f"ip link set to-{name} master hub up",
            f"ip -n {name} address add {SUBNET}.{number}/24 dev eth0",
            f"ip -n {name} link set eth0 up",
            f"ip -n {name} link set lo up",
        ]
    subprocess.run(["sh", "-ec", "\n".join(script)], check=True)
    agent = folder / "agent"
    mount = f"mount --bind {own_directory}.$name {own_directory}" if own_directory else "true"
    agent.write_text(AGENT.replace("MOUNT", mount))
    if own_directory:
        for suffix in ["", *(f".host{number}" for number in range(1, hosts + 1))]:
            Path(f"{own_directory}{suffix}").mkdir()
    agent.chmod(0o700)
    return [
        *("--prtemca", "plm_ssh_agent", str(agent), "--prtemca", "plm_ssh_no_tree_spawn", "1"),
        *("--mca", "btl_tcp_if_include", "eth0"),
        *("--bind-to", "none", "--mca", "mpi_yield_when_idle", "1"),
    ]


def detach_daemons(folder: Path) -> None:
    """As on real hosts, what the agent in `folder` starts will then not descend from mpirun."""
    agent = folder / "agent"
    agent.write_text(agent.read_text().replace("exec ip", "exec setsid --fork ip"))


def list_processes(number: int) -> list[int]:
    listing = subprocess.check_output(["ip", "netns", "pids", f"host{number}"], text=True)
    return [int(process) for process in listing.split()]


def open_processes(number: int, name: str | None = None) -> list[int]:
    """A pidfd for each process on a host, or for each that runs the program `name`."""
    handles = []
    for process in list_processes(number):
        with contextlib.suppress(OSError):
            if name in (None, Path(f"/proc/{process}/comm").read_text().strip()):
                handles.append(os.pidfd_open(process))
    return handles


def remove(number: int, own_directory: Path) -> None:
    """Kills all that runs on a host, its daemon too, and deletes the host and its files."""
    handles = open_processes(number)
    for handle in handles:
        with contextlib.suppress(ProcessLookupError):
            signal.pidfd_send_signal(handle, signal.SIGKILL)
    # One that is still dying may yet make a file.
    for handle in handles:
        select.select([handle], [], [], 60)
        os.close(handle)
    subprocess.run(["ip", "netns", "delete", f"host{number}"], check=True)
    shutil.rmtree(f"{own_directory}.host{number}")
