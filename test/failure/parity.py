"""Solves whose static data and pools have parity in place of copies."""

import itertools
import json
import subprocess

from checks import (
    check_answer,
    check_as_if_nothing_happened,
    check_one_message,
    failed_ranks,
    require_ulfm,
    show,
)
from pools import Run, check_any_one_file_may_go, restored_afterwards
from rows import Program, Stops, Survives, laplace

from esrtools import reference
from esrtools.job import Job, solve

SHARES_CORES = True
PARITY = "--redundancy=parity"

TABLE = [
    Survives("parity-one-by-one", "0@12,2@31,3@50", f"{PARITY} --period=5", recoveries=3),
    Survives("parity-two-at-once", "1@33,4@33", f"{PARITY} --tolerate=2 --precond=none", 6),
    Survives("parity-in-small-groups", "1@33", f"{PARITY} --parity-group=2 --method=gmres", 5),
    Survives("parity-with-a-spare", "1@12,4@45", f"{PARITY} --spares=1", 5, recoveries=2),
    Survives("parity-again-in-fetch", "1@33,0@fetch", f"{PARITY} --tolerate=2", recoveries=1),
    Survives("parity-again-in-commit", "1@33,0@commit", f"{PARITY} --tolerate=2", recoveries=1),
    Survives("parity-node", "2@33,3@33", PARITY, 6, hosts=3),
    Stops("parity-past-the-tolerance", "1@33,2@33", "parity covered the loss of 1", PARITY),
    Program("storage", "KillParity.RepairsCarryAStoreDownToOneRankTwoAtATime", 7, 1),
    Program("storage", "KillParity.OneLossTooManyIsTheSameErrorOnAllSurvivors", 4, 2),
    Program("belos", "KillKeptData.ParityCarriesItThroughTwoFailures", 4, 2),
]


def pools_of(run, owners):
    return [file for owner in owners for file in run.pools.glob(f"esr-*-{owner}-*.pool")]


def lose_ranks_and_pools(run, ranks, victims, owners):
    job = run.start(ranks)
    assert job.wait_for_event("start")
    job.find_ranks()
    assert job.wait_for_progress(lambda event: event["iteration"] >= 30)
    files = pools_of(run, owners)
    assert len(files) == len(owners)
    for file in files:
        file.unlink()
    assert all(job.signal_rank(victim) for victim in victims)
    result = show(job.finish())
    check_answer(result, run.system, run.failure_free)
    check_as_if_nothing_happened(result.report, run.failure_free)
    assert failed_ranks(result.report) == victims
    return result.report


def test_ranks_that_die_with_their_pools_come_back_from_parity(folder):
    require_ulfm()
    run = Run(folder, f"{PARITY} --mirrors=2", reference.galeri("Laplace2D", 200, 200))
    assert lose_ranks_and_pools(run, 5, [0, 3], [0, 3])["ranks_end"] == 3


def test_a_rank_that_dies_with_its_storage_rank_comes_back_from_parity(folder):
    require_ulfm()
    options = f"{PARITY} --policy=remote --storage-ranks=3"
    run = Run(folder, options, reference.galeri("Laplace2D", 200, 200))
    # Ranks 1 and 4 write to the second storage rank.
    assert lose_ranks_and_pools(run, 8, [1, 6], [1, 4])["ranks_end"] == 4


def test_with_parity_any_one_file_may_go(folder):
    check_any_one_file_may_go(Run(folder, PARITY), 3)


def test_inspect_knows_what_parity_makes_whole(folder):
    run = Run(folder, f"{PARITY} --method=bicgstab --period=2")
    run.die(at=7)
    for expected in ("whole by its parity, can be resumed", "lacks the rows of ranks 0, 1"):
        run.files()[0].unlink()
        found = subprocess.run(["esr", "inspect", run.pools], capture_output=True, check=False)
        assert expected in found.stdout.decode()
    assert found.returncode == 1


def test_a_parity_group_must_outnumber_the_losses(folder):
    options = [*laplace().options, PARITY, "--parity-group=2", "--tolerate=2"]
    check_one_message(show(Job.solve(folder, 3, options).finish()), 2, "must be from 3 to 255")


def test_plan_counts_the_room_of_parity(_folder):
    def pools(*options):
        plan = subprocess.check_output(["esr", "plan", "--nodes=64", "--json", *options])
        return {each["policy"]: each["persistent_bytes"] for each in json.loads(plan)["policies"]}

    for options, share in (([], 2), ([PARITY], 8 / 7), ([PARITY, "--parity-group=4"], 4 / 3)):
        room = pools(*options)
        assert abs(room["Local NVRAM, mirrored"] / room["Local NVRAM"] - share) < 1e-9


def long_test_parity_takes_little_room_on_16_ranks(folder):
    system = ["--galeri=Laplace3D", "--nx=64", "--max-iters=1000"]
    pools = [*system, f"--pool={folder}/pools", "--medium=file"]
    plain = solve(folder, 16, pools)["persistent_bytes"]
    for losses, most in ((1, 1.2), (2, 1.4)):
        share = (
            solve(folder, 16, [*pools, PARITY, f"--mirrors={losses}"])["persistent_bytes"] / plain
        )
        print(f"{losses} at once: {share:.3f}")
        assert 1 < share <= most
    cases = "--gtest_filter=*ParityOfRecords.EveryPattern*:ParityOfAStore.*"
    result = show(Job(folder, 16, ["test_storage", cases]).finish(600))
    assert (result.status, result.stdout.count(" passed\n")) == (0, 16)


def long_test_any_two_of_16_pools_may_go(folder):
    run = Run(folder, f"{PARITY} --mirrors=2 --medium=file")
    run.die(16)
    for pair in itertools.combinations(range(16), 2):
        with restored_afterwards(run.pools):
            for file in pools_of(run, pair):
                file.unlink()
            run.check_resumed(run.launch(2), 15, 35)
