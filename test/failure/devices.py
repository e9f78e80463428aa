"""PMDK pools on file systems that this machine lacks, for which a preloaded library stands in."""

import errno
import os
import subprocess
from pathlib import Path

from checks import check_answer, show

from esrtools import reference
from esrtools.job import Job, Unavailable

SHARES_CORES = True
MSYNC = "pretend: msync"


def solve_on(folder, variables, *options):
    if "without PMDK" in subprocess.check_output(["esr", "--version"], text=True):
        raise Unavailable("this ESR was built without PMDK")
    system = reference.galeri("Laplace2D", 12, 12)
    library = Path(os.environ["ESR_BUILD_DIR"], "test/libpretend.so")
    sanitizer = f"ASAN_OPTIONS={os.environ.get('ASAN_OPTIONS', '')}:verify_asan_link_order=0"
    command = ["env", "-u", "PMEM_IS_PMEM_FORCE", f"LD_PRELOAD={library}", sanitizer]
    command += [*variables.split(), "esr", "solve", *system.options, *options]
    command += ["--policy=local", f"--pool={folder}/pools", "--period=4"]
    command += [f"--out={folder}/x.mtx", f"--report={folder}/report.json"]
    result = show(Job(folder, 2, command).finish())
    if not options:
        check_answer(result, system, {"true_relative_residual": 0})
    return result


def test_persistent_memory_is_flushed_and_not_synced(folder):
    killed = solve_on(folder, "PRETEND_DAX=1", "--kill=all@14")
    assert (killed.status, killed.stderr.count(MSYNC)) == (3, 0)
    resumed = solve_on(folder, "PRETEND_DAX=1 PMEM_IS_PMEM_FORCE=0")
    assert resumed.report["resumed_from_iteration"] in (8, 12)
    assert MSYNC in resumed.stderr


def test_pmdk_pools_work_without_flock(folder):
    killed = solve_on(folder, f"PRETEND_FLOCK_ERROR={errno.ENOSYS}", "--kill=all@14")
    assert killed.status == 3
    assert MSYNC in killed.stderr
    resumed = solve_on(folder, f"PRETEND_FLOCK_ERROR={errno.ENOLCK}")
    assert resumed.report["resumed_from_iteration"] in (8, 12)
    assert "SIGBUS" not in resumed.stderr


def test_a_file_system_that_reserves_nothing_is_warned_of_once(folder):
    result = solve_on(folder, "PRETEND_FS_TYPE=0x2fc12fc1")
    assert result.stderr.count("pools is on ZFS") == result.stderr.count("SIGBUS") == 1
