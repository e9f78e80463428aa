"""The file cache after kills, power failures and lost nodes, and with too little room."""

import os
import re
import shutil
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
from checks import SOURCE, require_ulfm, show
from power import NEVER, Power
from scribes import MIB, Plan, esr, library, preloaded

from esrtools import hosts
from esrtools.job import Job, Unavailable

SHARES_CORES = True


def contents_of(*folders):
    return {p: p.read_bytes() for folder in folders for p in folder.rglob("*") if p.is_file()}


def crash(folder, ranks=3, launcher=(), **hints):
    """All ranks die, with writes from before and after a sync."""
    random = np.random.default_rng(ranks)
    (folder / "disk").mkdir(exist_ok=True)
    plan = Plan(ranks, folder / "disk/file").add("open").draw_rounds(random, 1, syncs=1)
    plan.draw_rounds(random, 2, syncs=0).add("die")
    plan.run(folder, folder / "pools", launcher=launcher, **hints)
    assert min(plan.progress()) >= len(plan.lines) - 2
    return plan


def reopen(folder, plan, pools, ranks=2, **options):
    (folder / "again").mkdir(exist_ok=True)
    return Plan(ranks, plan.file).add("open", "close").run(folder / "again", pools, **options)


def check_versions(plan, kept):
    syncs = [number for number, (_, line) in enumerate(plan.lines, 1) if line == "sync"]
    returned = sum(number <= max(plan.progress()) for number in syncs)
    versions = {int(path.name[-6:]): path for path in plan.file.parent.glob("file.esr-*")}
    assert set(range(max(1, returned - kept + 2), returned + 1)) <= set(versions)
    assert len(versions) <= kept + 1
    for number, path in versions.items():
        assert path.read_bytes() == plan.contents_after(syncs[number - 1]).tobytes()


def fail_power(folder, seed, trials=None, ranks=3):
    """Without a number of trials, at every event in turn."""
    random = np.random.default_rng(seed)
    mirrors = seed % 2
    hints = {"mirrors": mirrors, "versions": 2, "size": ["1M", "64M", "256K"][seed % 3]}
    power = Power(folder)
    plan = Plan(ranks, power.disk / "file").add("open").draw_rounds(random, 4).add("close")
    assert plan.run(folder, power.pools, power.failing_at(NEVER, library()), **hints).status == 0
    plan.check()
    events = power.events()
    for trial in range(trials or events):
        power = Power(folder)
        event = random.integers(1, events + 1) if trials else trial + 1
        print(f"seed {seed}, trial {trial}: event {event} of {events}")
        plan.run(folder, power.pools, power.failing_at(event, library()), **hints)
        power.lose(random, [1, 0.5][trial % 2])
        check_versions(plan, 2)
        if mirrors and max(plan.progress()) > 0:
            for pool in power.pools.glob(f"*/esr-*-{random.integers(ranks)}-*.pool"):
                pool.unlink()
        esr("recover", power.pools, before=power.failing_at(2 ** random.integers(9)))
        power.lose(random, 0.5)
        assert esr("recover", power.pools).returncode == 0
        plan.check()
        assert not list(power.pools.iterdir())
        assert not list(power.disk.glob(".esr-draft-*"))
        check_versions(plan, 2)


def kill_a_rank(folder, seed):
    random = np.random.default_rng(seed)
    plan = Plan(3, folder / "file").add("open").draw_rounds(random, 40, syncs=0.1).add("close")
    job = plan.start(folder, folder / "pools", mirrors=seed % 3, size=["4M", "64M"][seed % 2])
    line = random.integers(1, len(plan.lines) // 2)
    job.wait_until(lambda: len(job.find_ranks()) == 3)
    job.wait_until(lambda: max(plan.progress()) >= line)
    time.sleep(0.002 * random.random())
    job.signal_rank(random.integers(3))
    assert show(job.finish()).status is not None
    assert reopen(folder, plan, folder / "pools", ranks=1 + seed % 4).status == 0
    plan.check()
    assert not list((folder / "pools").iterdir())
    plan.file.unlink()


def test_cache_after_power_failures(folder):
    fail_power(folder, 3, 4)


def test_cache_after_power_failures_in_one_recovery_after_another(folder):
    """Each tears one of the two places of the log's mark."""
    random = np.random.default_rng(0)
    power = Power(folder)
    plan = Plan(1, power.disk / "file").add("open").draw_rounds(random, 1, syncs=0).add("die")
    plan.run(folder, power.pools, power.failing_at(NEVER, library()))
    power.lose(random, 0)
    for event in (3, 2, 3, 2):
        assert esr("recover", power.pools, before=power.failing_at(event)).returncode < 0
        power.tear()
    assert esr("recover", power.pools).returncode == 0
    plan.check()


def test_cache_after_a_kill_at_any_instant(folder):
    kill_a_rank(folder, 1)


def long_test_cache_after_many_failures(folder):
    first = int(os.environ.get("ESR_TEST_SEED", "0"))
    for seed in range(first, first + 18):
        fail_power(folder, seed, 12)
    for seed in range(first, first + 60):
        kill_a_rank(folder, seed)


def long_test_cache_after_a_power_failure_at_every_event(folder):
    fail_power(folder, 4, ranks=1)
    fail_power(folder, 7, ranks=2)


def test_cache_of_a_changed_file_is_refused(folder):
    plan, pools = crash(folder), folder / "pools"
    assert "is whole" in esr("inspect", pools).stdout
    original, status = plan.file.read_bytes(), plan.file.stat()
    plan.file.write_bytes(original[:-1] + b"\0")
    os.utime(plan.file, ns=(status.st_atime_ns, status.st_mtime_ns))
    before = contents_of(pools, plan.file.parent)
    assert reopen(folder, plan, pools).stderr.count("someone else has changed") == 1
    assert esr("inspect", pools).returncode == 1
    assert esr("recover", pools).returncode == 3
    assert contents_of(pools, plan.file.parent) == before
    plan.file.unlink()
    assert "removed the file" in esr("recover", pools).stderr
    assert not plan.file.exists()
    plan.file.write_bytes(original)
    assert esr("recover", pools, f"{pools}/.", "--file", folder / "other").returncode == 0
    assert plan.file.read_bytes() == original
    assert "written back" in esr("recover", pools, f"{pools}/.").stdout
    plan.check()


def fail_during_write_back(folder):
    """The power fails when the file first is synced with the writes."""
    power = Power(folder)
    plan = Plan(1, power.disk / "file").add("open")
    plan.write(0, 100, 5000)
    plan.add("die").run(folder, power.pools, power.failing_at(NEVER, library()))
    for event in range(1, 20):
        esr("recover", power.pools, before=power.failing_at(event))
        if plan.file.stat().st_size > 0:
            assert "is whole" in esr("inspect", power.pools).stdout
            return plan, power.pools
    raise AssertionError("the file was never written")


def test_cache_of_a_file_that_changed_after_half_a_write_back_is_refused(folder):
    plan, pools = fail_during_write_back(folder)
    os.truncate(plan.file, 5101)
    assert "someone else" in esr("inspect", pools).stdout
    os.truncate(plan.file, 5100)
    assert "is whole" in esr("inspect", pools).stdout
    assert "may lack its last writes" in reopen(folder, plan, "", ranks=1).stderr
    assert "someone else" in esr("inspect", pools).stdout
    plan.file.unlink()
    plan.file.write_bytes(b"new")
    assert esr("recover", pools).returncode == 3
    plan.file.unlink()
    assert esr("recover", "--force", pools).returncode == 0
    plan.check()


def test_caches_of_ranks_that_open_a_file_each_alone(folder):
    plan, pools = Plan(3, folder / "file").add("alone", "open", "world"), folder / "pools"
    for rank in range(3):
        plan.write(rank, rank * 3 * MIB, 2 * MIB)
    plan.add("sync", rank=1).add("world", "die").run(folder, pools)
    again = Plan(3, plan.file).add("alone", "open")
    for rank in range(3):
        again.write(rank, rank * 3 * MIB, 99)
    (folder / "again").mkdir()
    assert again.add("close").run(folder / "again", pools).status == 0
    again.before = plan.contents_after(len(plan.lines))
    again.check()


def test_large_versions_are_whole_though_the_program_goes_on(folder):
    (folder / "file").write_bytes(bytes(range(256)) * (66 * MIB // 256))
    plan = Plan(2, folder / "file").add("open")
    for step in range(2):
        plan.write(step, 66 * MIB - 5, 9)
        plan.add("sync").write(step, 66 * MIB - 9, 20)
        plan.add("barrier")
    plan.add("die").run(folder, folder / "pools", versions=2)
    assert esr("recover", folder / "pools").returncode == 0
    plan.check()
    check_versions(plan, 2)
    assert (folder / "file.esr-000002").exists()
    assert not list(folder.glob(".esr*"))


def test_cache_with_damage_is_never_removed(folder):
    plan, pools = crash(folder, mirrors=1), folder / "pools"
    own, mirror = sorted(pools.glob("*/esr-0-?-0.pool"))
    sound = mirror.read_bytes()
    for path in (own, mirror):
        path.write_bytes(sound[:1500] + bytes([sound[1500] ^ 1]) + sound[1501:])
    before = contents_of(pools, plan.file.parent)
    assert "the logs of rank 0 are missing or damaged" in esr("recover", pools).stderr
    assert contents_of(pools, plan.file.parent) == before
    mirror.write_bytes(sound)
    assert "could not be read" in esr("recover", pools).stderr
    plan.check()
    assert list(pools.glob(f"damaged-*/{own.name}"))
    assert "no file caches" in esr("recover", pools).stdout
    unreadable = pools / own.parent.name
    unreadable.symlink_to(unreadable)
    assert "cannot be read" in esr("recover", pools).stderr


def test_cache_of_a_running_job_is_left_to_it(folder):
    os.mkfifo(folder / "gate")
    plan = Plan(2, folder / "file").add("open").draw_rounds(np.random.default_rng(1), 1, syncs=0)
    waiting = len(plan.lines)
    # It ends without closing the file.
    job = plan.add(f"run cat {folder}/gate", rank=0).start(folder, folder / "pools")
    assert job.wait_until(lambda: min(plan.progress()) == waiting)
    assert "in use by a running job" in esr("recover", "--discard", folder / "pools").stderr
    assert "MPI_ERR_FILE_IN_USE" in reopen(folder, plan, folder / "pools", ranks=1).stdout
    (folder / "gate").write_text("")
    assert show(job.finish()).status == 0
    plan.check()
    assert not list((folder / "pools").iterdir())


def test_cache_is_taken_up_by_the_survivors(folder):
    require_ulfm()
    random = np.random.default_rng(2)
    plan = Plan(3, folder / "file").add("survive", "open").draw_rounds(random, 2, syncs=0)
    plan.add("die", rank=0).add("sync?", "shrink", "open")
    plan.view = None
    plan.write(1, MIB, 1000)
    result = plan.add("close").run(folder, folder / "pools")
    assert result.stdout.count("sync?: MPI_ERR_PROC_FAILED") == 2
    assert list(plan.progress()[1:]) == [len(plan.lines)] * 2
    plan.check()


def test_cache_outlives_a_node_with_mirrors(folder):
    pools = folder / "pools"
    agent = hosts.make(folder, 3, own_directory=pools)
    plan = crash(folder, 6, [*agent, *hosts.host_list(3, 2)], mirrors=1)
    assert "are missing" in esr("recover", f"{pools}.host1").stderr
    on_two = [*agent, *hosts.host_list(2, 1)]
    recovered = show(Job(folder, 2, ["esr", "recover", str(pools)], on_two).finish())
    assert (recovered.status, recovered.stdout.count("written back")) == (0, 1)
    plan.check()
    # The third comes back, with logs that no longer count.
    assert "nothing to write back" in esr("recover", f"{pools}.host3").stdout
    plan.check()
    assert not list(folder.glob("pools*/*"))


def test_cache_without_a_node_and_without_mirrors_is_refused(folder):
    pools = folder / "pools"
    launcher = hosts.launcher_options(folder, 2, 1, own_directory=pools)
    plan = crash(folder, 2, launcher)
    synced = plan.file.read_bytes()
    shutil.rmtree(f"{pools}.host1")
    os.mkdir(f"{pools}.host1")
    assert reopen(folder, plan, pools, launcher=launcher).stderr.count("logs of rank 0 are") == 1
    assert plan.file.read_bytes() == synced
    assert esr("recover", "--force", f"{pools}.host2").returncode == 0
    lost = [
        n
        for n, (rank, *_) in plan.writes.items()
        if rank == 0 and n > plan.lines.index((-1, "sync"))
    ]
    plan.check(failed=lost)


def test_cache_calls_across_nodes(folder):
    launcher = hosts.launcher_options(folder, 2, 2)
    result = show(
        Job(
            folder,
            4,
            ["env", "ESR_TEST_PROGRAMS=3", "test_mpiio", "--gtest_filter=-Plain*"],
            launcher,
        ).finish(120)
    )
    assert result.stdout.count(" passed\n") == 4


def mount_small(path, size):
    path.mkdir(exist_ok=True)
    subprocess.run(["mount", "-t", "tmpfs", "-o", f"size={size}", "none", path], check=True)


def test_cache_with_too_little_room(folder):
    hosts.enter_own_namespaces()
    pools, disk = folder / "pools", folder / "disk"
    mount_small(pools, "8M")
    mount_small(disk, "3M")
    try:
        plan = Plan(2, folder / "large").add("open")
        for step in range(24):
            plan.write(step % 2, step * MIB, [MIB // 2, 5 * MIB, 20 * MIB][step // 11])
            plan.add("barrier")
        assert "too large for" in plan.add("die").run(folder, pools, mirrors=1).stderr
        assert esr("recover", pools).returncode == 0
        assert min(plan.progress()) >= len(plan.lines) - 2
        plan.check()

        plan = Plan(2, disk / "file").add("open")
        for rank in (0, 1):
            plan.write(rank, rank * 2 * MIB, 2 * MIB - 99)
        subprocess.run(["mount", "-o", "remount,size=20M", pools], check=True)
        result = plan.add("sync?", "close?").run(folder, pools)
        assert len(re.findall(r"(sync|close)\?: MPI_ERR_NO_SPACE", result.stdout)) == 4
        assert "No space left" in esr("recover", pools).stderr
        subprocess.run(["mount", "-o", "remount,size=9M", disk], check=True)
        assert esr("recover", pools).returncode == 0
        plan.check()

        subprocess.run(["mount", "-o", "remount,size=2M", pools], check=True)
        assert "open: MPI_ERR_NO_SPACE" in reopen(folder, plan, pools).stdout
        assert not list(pools.iterdir())
    finally:
        subprocess.run(["umount", pools, disk], check=True)


def test_stored_cache_and_arrays_of_format_1(_folder):
    hosts.enter_own_namespaces()
    mount_small(Path("/mnt"), "32M")
    archive = SOURCE / "test/fixtures/caches-and-arrays.tar.xz"
    subprocess.run(["tar", "-xf", archive, "-C", "/mnt"], check=True)
    assert esr("recover", "/mnt/pools").returncode == 0
    records = np.fromfile("/mnt/file", dtype=[("step", np.int64), ("population", np.float64)])
    assert list(records["step"]) == [1 + index // 2 for index in range(12)]
    assert np.allclose(records["population"][:2], [3.7 * 3 / 16, 3.7 / 4])
    resumed, fresh = (
        subprocess.check_output(["montecarlo", pools, "2000000", "20"], text=True, timeout=60)
        for pools in ("/mnt/pools", "/mnt/none")
    )
    assert resumed.splitlines()[0] != fresh.splitlines()[0]
    assert re.findall(r"\d+ times", resumed) == re.findall(r"\d+ times", fresh)


def test_history_example(folder):
    def run(name, *options, pools=folder / "pools"):
        program = ["env", f"ESR_CACHE_DIRECTORY={pools}", "history", str(folder / name), "900"]
        return show(Job(folder, 2, [*program, *options]).finish())

    assert run("plain", pools="").status == 0
    run("cached", "600")
    assert (folder / "cached").stat().st_size == 0
    assert "1200 writes of 19200 bytes" in esr("inspect", folder / "pools").stdout
    resumed = run("cached")
    assert (resumed.status, resumed.stderr) == (0, "")
    assert "found 600 steps\n" in resumed.stdout
    assert (folder / "cached").read_bytes() == (folder / "plain").read_bytes()


FROM_PYTHON = """
import os, sys
from mpi4py import MPI
hints = MPI.Info.Create()
hints["esr_cache_directory"] = sys.argv[2]
file = MPI.File.Open(MPI.COMM_WORLD, sys.argv[1], MPI.MODE_WRONLY | MPI.MODE_CREATE, hints)
file.Iwrite_at(MPI.COMM_WORLD.rank, b"ab"[MPI.COMM_WORLD.rank :][:1]).Wait()
MPI.COMM_WORLD.Barrier()
os.kill(os.getpid(), 9)
"""


def test_cache_from_mpi4py(folder):
    if subprocess.run([sys.executable, "-c", "import mpi4py"], check=False).returncode != 0:
        raise Unavailable("this Python has no mpi4py")
    file, pools = folder / "file", folder / "pools"
    program = [*preloaded(), sys.executable, "-c", FROM_PYTHON, str(file), str(pools)]
    show(Job(folder, 2, program).finish())
    assert file.read_bytes() == b""
    assert esr("recover", pools).returncode == 0
    assert file.read_bytes() == b"ab"
