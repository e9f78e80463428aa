"""Several hosts on one machine: network namespaces on a bridge, each with its own host name."""

import os
import subprocess
import sys
from pathlib import Path

from .job import Unavailable

ISOLATE = ["unshare", "--map-root-user", "--net", "--mount"]
MARKER = "ESR_OWN_NETWORK"
SUBNET = "10.77.0"
AGENT = """#!/bin/sh
# Stands in for ssh.
while [ "${1#-}" != "$1" ]; do shift; done
name=host${1##*.}
shift
exec ip netns exec "$name" unshare --uts sh -c "hostname $name; $*"
"""


def _enter_own_network() -> None:
    """Runs this program again from its start, where no address leads anywhere else."""
    if MARKER in os.environ:
        return
    probe = "mount -t tmpfs none /run && ip link add hub type bridge && ip netns add probe"
    trial = subprocess.run(
        [*ISOLATE, "sh", "-c", probe], capture_output=True, text=True, check=False
    )
    if trial.returncode != 0:
        raise Unavailable(f"network namespaces are not allowed here: {trial.stderr.strip()}")
    variables = {MARKER: "1", "OMPI_ALLOW_RUN_AS_ROOT": "1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1"}
    sys.exit(subprocess.call([*ISOLATE, *sys.orig_argv], env=os.environ | variables))


def launcher_options(folder: Path, hosts: int, ranks_on_each: int) -> list[str]:
    """Makes the hosts, which last as long as this process, and tells esr-run how to use them."""
    _enter_own_network()
    script = [
        "mount -t tmpfs none /run",
        "ip link set lo up",
        "ip link add hub type bridge",
        f"ip address add {SUBNET}.254/24 dev hub",
        "ip link set hub up",
    ]
    for number in range(1, hosts + 1):
        name = f"host{number}"
        script += [
            f"ip netns add {name}",
            f"ip link add to-{name} type veth peer name eth0 netns {name}",
            f"ip link set to-{name} master hub up",
            f"ip -n {name} address add {SUBNET}.{number}/24 dev eth0",
            f"ip -n {name} link set eth0 up",
            f"ip -n {name} link set lo up",
        ]
    subprocess.run(["sh", "-ec", "\n".join(script)], check=True)
    agent = folder / "agent"
    agent.write_text(AGENT)
    agent.chmod(0o700)
    return [
        *("--prtemca", "plm_ssh_agent", str(agent), "--prtemca", "plm_ssh_no_tree_spawn", "1"),
        *("--bind-to", "none", "--mca", "mpi_yield_when_idle", "1"),
        *("-H", ",".join(f"{SUBNET}.{n}:{ranks_on_each}" for n in range(1, hosts + 1))),
    ]
