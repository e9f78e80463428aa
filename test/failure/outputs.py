"""The files that `esr solve` writes, and running out of room for them or out of memory."""

import os
import resource
import stat
import subprocess

import numpy as np
from alone import GRID, check_refused, run, solved
from checks import check_one_message, require_ulfm, show

from esrtools.job import Job, Unavailable

SHARES_CORES = True
MATRIX = "%%MatrixMarket matrix array real symmetric\n2 2\n4\n-1\n3\n"

# Logs the syncs and removals of rank 0, and kills the rank VICTIM when rank 0 syncs a file or
# directory for the AT-th time.
SPY = r"""
#define _GNU_SOURCE
#include <dlfcn.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

static int number(const char* name) { return getenv(name) ? atoi(getenv(name)) : 0; }

static void kill_victim(void) {
  int process = 0;
  if (fscanf(fopen("victim", "r"), "%d", &process) != 1) abort();
  struct pollfd ended = {syscall(SYS_pidfd_open, process, 0), POLLIN, 0};
  kill(process, SIGKILL);
  poll(&ended, 1, 10000);
}

int fsync(int descriptor) {
  static int count;
  char link[64], path[4096] = "";
  sprintf(link, "/proc/self/fd/%d", descriptor);
  if (readlink(link, path, sizeof path - 1) > 0 && strstr(path, "/results")) {
    printf("synced %s beside %s pools\n", path, access("pools", F_OK) == 0 ? "the" : "no");
    if (++count == number("AT")) kill_victim();
  }
  return syscall(SYS_fsync, descriptor);
}
"""


def spy_in(folder):
    """The variables that load it."""
    (folder / "results").mkdir()
    command = ["cc", "-shared", "-fPIC", "-o", folder / "spy.so", "-xc", "-"]
    subprocess.run(command, input=SPY, text=True, check=True)
    options = os.environ.get("ASAN_OPTIONS", "") + ":verify_asan_link_order=0"
    return {"LD_PRELOAD": str(folder / "spy.so"), "ASAN_OPTIONS": options}


def test_an_output_destroys_no_other_file(folder):
    (folder / "A").write_text(MATRIX)
    (folder / "list").write_text("ESR:\n  Maximum Iterations: 9\n")
    (folder / "soft").symlink_to("A")
    (folder / "hard").hardlink_to(folder / "list")
    (folder / "ahead").symlink_to("new")
    for outputs in (
        ["--out=soft"],
        ["--events=hard"],
        ["--report=./new", "--plot=ahead"],
    ):
        check_refused(folder, ["--matrix=A", "--params=list", *outputs], "would overwrite")
    assert (folder / "A").read_text() == MATRIX
    assert not (folder / "new").exists()
    assert run(folder, "--matrix=A", "--out=/dev/null", "--plot=/dev/null").returncode == 0


def test_a_replaced_output_keeps_its_mode_and_its_link(folder):
    (folder / "x").touch()
    (folder / "x").chmod(0o606)
    (folder / "report").symlink_to("r" * 255)
    solved(folder, *GRID)
    assert stat.S_IMODE((folder / "x").stat().st_mode) == 0o606
    assert sorted(path.name for path in folder.iterdir()) == ["report", "r" * 255, "x"]


def test_an_output_that_cannot_be_written_is_found_before_the_solve(folder):
    # A solve that began would be killed.
    for output in ("--out=/proc/x", "--report=/dev/full", "--plot=" + "n" * 256):
        check_refused(folder, [*GRID, "--kill=0@set-up", output], "cannot write")
    check_refused(
        folder,
        ["--galeri=Laplace1D", "--nx=400000", "--kill=0@set-up", "--out=x"],
        "cannot write x: File too large",
        env=os.environ | {"OMPI_MCA_btl": "self"},  # Shared memory is a larger file.
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (9 * 10**6,) * 2),
    )


def test_the_solution_is_synced_before_the_pools_go(folder):
    options = [*GRID, "--policy=local", "--pool=pools", "--medium=file", "--out=results/x"]
    done = run(folder, *options, env=os.environ | spy_in(folder))
    file, directory = [line for line in done.stdout.splitlines() if line.startswith("synced")]
    assert file.endswith("beside the pools")
    assert directory.endswith("/results beside the pools")
    assert not list(folder.glob("pools/*"))


def test_a_kill_during_output_leaves_status_and_solution_in_agreement(folder):
    require_ulfm()
    variables = [f"{name}={value}" for name, value in spy_in(folder).items()]
    x = folder / "results/x"
    # The first sync is of the draft, and the second of the directory with the new x.
    for victim, at, status in [(0, 1, 3), (0, 2, 0), (1, 1, 0), (2, 2, 0)]:
        x.write_text("as before")
        script = (
            f'cd "{folder}"; [ "$OMPI_COMM_WORLD_RANK" != {victim} ] || echo $$ >victim; exec "$@"'
        )
        program = ["env", *variables, f"AT={at}", "esr", "solve", *GRID, f"--out={x}"]
        result = show(Job(folder, 3, ["sh", "-c", script, "sh", *program]).finish(30))
        assert result.status == status
        assert list(x.parent.iterdir()) == [x]
        if status == 0:
            assert np.allclose(np.loadtxt(x, skiprows=2), np.ones(64))
            assert result.stdout.count("Converged") == 1
            assert result.stdout.count("synced") == 2 or victim == 0
        else:
            assert x.read_text() == "as before"


def test_out_of_memory_is_one_message(folder):
    if "-fsanitize" in os.environ.get("CXXFLAGS", ""):
        raise Unavailable("a sanitizer cannot start with so few addresses")
    for ranks in ("*", "1"):
        script = f'case $OMPI_COMM_WORLD_RANK in {ranks}) ulimit -v 500000;; esac; exec "$@"'
        program = ["sh", "-c", script, "sh", "esr", "solve", "--galeri=Laplace3D", "--nx=200"]
        result = show(Job(folder, 3, program).finish(30))
        check_one_message(result, 3, "esr: out of memory")
