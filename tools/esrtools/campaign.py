"""Kills ranks from outside at random instants, and checks every answer with SciPy.

Each seed draws a matrix, a number of ranks, settings, victims and instants, all within the
tolerated number of failures. A seed repeats the draw, but not the instants to the microsecond.
"""

import argparse
import collections
import itertools
import random
import sys
import tempfile
import time
from enum import Enum
from pathlib import Path

from . import reference
from .draws import Burst, Draw, draw_run
from .job import Job, Result, solve, survives_failures

LAUNCHER = ["--recovery-timeout=20", "--finish-timeout=3"]
TIME_LIMIT = 90
# A killed process loses nothing to a page cache, so a disk would add only time.
FAST_FOLDER = "/dev/shm" if Path("/dev/shm").is_dir() else None


class Verdict(Enum):
    FINISHED = "finished with the right answer"
    RESUMED = "killed whole, and resumed to the right answer"
    OUTSIDE = "killed outside the solve: the whole solution, or status 3"
    STOPPED = "stopped, although the failures were within the tolerance"
    AFRESH = "killed whole, and started afresh although it had pools"
    CRASHED = "right answer, although a rank that was not killed died too"
    INEXACT = "right answer, but by a restart that should not have been needed"
    WRONG = "WRONG ANSWER, survivors or exit status"
    HUNG = "HUNG"


GOOD = (Verdict.FINISHED, Verdict.RESUMED, Verdict.OUTSIDE)


def kill_in_bursts(job: Job, bursts: list[Burst]) -> list[int]:
    killed: list[int] = []
    if not job.wait_for_event("start"):
        return killed
    job.find_ranks()
    for burst in bursts:
        if not job.wait_for_progress(lambda event, at=burst.residual: event["residual"] <= at):  # type: ignore[misc]
            break
        for victim, wait in burst.victims:
            time.sleep(wait)
            if job.signal_rank(victim):
                killed.append(victim)
        if not all(job.has_ended(victim) for victim in killed):
            break
        # Iterations need every working rank, so new ones show that protection stands again.
        needed = job.count_iterations() + 3
        if not job.wait_until(lambda at=needed: job.count_iterations() >= at):  # type: ignore[misc]
            break
    return killed


def kill_at_any_time(job: Job, draw: Draw, seed: int, lifetime: float) -> list[int]:
    chance = random.Random(seed)
    victim = chance.randrange(draw.ranks)
    job.wait_until(lambda: victim in job.find_ranks())
    time.sleep(max(0.0, chance.uniform(0, lifetime - (time.monotonic() - job.started))))
    return [victim] if job.signal_rank(victim) else []


def answer_is_right(draw: Draw, result: Result, folder: Path) -> bool:
    if result.report is None or not result.report["converged"] or not result.solution.exists():
        return False
    residual = draw.system.residual(result.solution)
    if residual <= reference.residual_bound(draw.system, result.solution, draw.tolerance, 0):
        return True
    (folder / "again").mkdir()
    failure_free = solve(folder / "again", draw.ranks, [*draw.options, "--policy=none"])
    return bool(residual <= 2 * failure_free["true_relative_residual"])


def judge(draw: Draw, result: Result, killed: list[int], folder: Path) -> Verdict:
    if result.status is None:
        return Verdict.HUNG
    wrote = result.solution.exists()
    if result.status not in (0, 3) or (
        (result.status == 0 or wrote) and not answer_is_right(draw, result, folder)
    ):
        return Verdict.WRONG
    events = [event["event"] for event in result.events]
    if result.report is None or result.status == 3:
        return Verdict.OUTSIDE if "done" in events or "start" not in events else Verdict.STOPPED

    if events.count("start") > 1:
        if not (draw.whole_job or "done" in events[:-1]):
            return Verdict.STOPPED
        resumed = result.report["resumed_from_iteration"] is not None
        return (
            Verdict.RESUMED
            if resumed
            else Verdict.OUTSIDE
            if "done" in events[:-1]
            else Verdict.AFRESH
        )

    recoveries = result.report["recoveries"]
    failed = [rank for recovery in recoveries for rank in recovery["failed_ranks"]]
    fewest = min(draw.workers, draw.workers - len(killed) + draw.spares)
    most = min(
        draw.workers,
        draw.workers + draw.spares - sum(r < draw.workers + draw.spares for r in failed),
    )
    if not set(failed) <= set(killed):
        return Verdict.CRASHED
    if not fewest <= result.report["ranks_end"] <= most:
        return Verdict.WRONG
    allowed = {"exact", "restart"} if draw.preconditioner in ("ilu", "amg") else {"exact"}
    if any(recovery["method"] not in allowed for recovery in recoveries):
        return Verdict.INEXACT
    return Verdict.FINISHED if failed else Verdict.OUTSIDE


def run(seed: int, anytime: bool) -> Verdict:
    with tempfile.TemporaryDirectory(dir=FAST_FOLDER) as name:
        folder = Path(name)
        draw = draw_run(seed, folder)
        restarts = ["--restarts=1"] if draw.whole_job and not anytime else []
        if anytime:
            lifetime = Job.solve(folder, draw.ranks, draw.options).finish(TIME_LIMIT).seconds
        job = Job.solve(folder, draw.ranks, draw.options, [*LAUNCHER, *restarts])
        if anytime:
            killed = kill_at_any_time(job, draw, seed, lifetime)
        else:
            killed = kill_in_bursts(job, draw.bursts)
        result = job.finish(TIME_LIMIT)
        verdict = judge(draw, result, killed, folder)
    if verdict not in GOOD:
        print(f"{verdict.value}: ./dev campaign --seed={seed} --once{' --anytime' * anytime}")
        print(f"  -n {draw.ranks}", *draw.options, f"killed {killed}, status {result.status}")
        print(
            "".join(f"  | {line}\n" for line in (result.stdout + result.stderr).splitlines()[:40])
        )
        sys.stdout.flush()
    return verdict


def main(command_line: list[str]) -> int:
    parser = argparse.ArgumentParser(prog="./dev campaign", description=__doc__)
    parser.add_argument("--runs", type=int, default=100, help="in which a kill hits the solve")
    parser.add_argument("--seed", type=int, default=1, help="of the first run; the next add 1")
    parser.add_argument("--once", action="store_true", help="run that seed alone")
    parser.add_argument(
        "--anytime", action="store_true", help="one kill between launch and exit; all runs count"
    )
    arguments = parser.parse_args(command_line)
    if not survives_failures():
        parser.error("this MPI has no ULFM")

    counts: collections.Counter[Verdict] = collections.Counter()
    for seed in itertools.count(arguments.seed):
        counts[run(seed, arguments.anytime)] += 1
        counted = counts.total() - (0 if arguments.anytime else counts[Verdict.OUTSIDE])
        if arguments.once or counted >= arguments.runs or counts.total() >= 3 * arguments.runs:
            break
    print(f"seeds {arguments.seed} to {seed}")
    for verdict in Verdict:
        print(f"{counts[verdict]:6}  {verdict.value}")
    good = sum(counts[verdict] for verdict in GOOD) == counts.total()
    return 0 if good and (arguments.once or counted >= arguments.runs) else 1


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
