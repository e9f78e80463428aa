"""Runs of the campaign that kill ranks from outside, within the tolerated number of failures."""

import functools
import math
import random
import signal
import time
from dataclasses import dataclass
from pathlib import Path

from . import hosts
from .draws import Burst, Draw, draw_run
from .job import Job, Json, Result
from .verdicts import TIME_LIMIT, Finding, Verdict, timeouts, why_wrong

# While a rank is stalled, the others go as far as they can, and then learn of the deaths.
SECONDS_TO_GET_AHEAD = 0.02
SECONDS_TO_NOTICE = 0.15
# The time limits are for up to so many ranks, which share the cores.
RANKS_FOR_LIMITS = 16


@dataclass
class Setting:
    """What is the same in all runs of a campaign."""

    anytime: bool
    workers: int | None  # drawn if None
    bursts: int | None  # likewise
    hosts: int  # at most
    reaching_hosts: list[str]  # the options for that


def spread_over_hosts(seed: int, draw: Draw, most: int) -> list[str]:
    """Returns the launcher's options, and keeps the bursts within what that placement tolerates."""
    if most == 1:
        return []
    chance = random.Random(f"hosts {seed}")
    count = chance.randint(2, min(most, draw.ranks))
    slots = math.ceil(draw.ranks / count)
    order = chance.choice(["slot", "node"])
    host_of = [rank // slots if order == "slot" else rank % count for rank in range(draw.ranks)]
    # Few nodes tolerate less than was asked for, but always the loss of one.
    if "--domain=node" in draw.options and not draw.has_pools:
        for burst in draw.bursts:
            host = host_of[burst.victims[0][0]]
            burst.victims = [(rank, wait) for rank, wait in burst.victims if host_of[rank] == host]
    return [*hosts.host_list(count, slots), "--map-by", order]


def has_begun(burst: Burst, event: Json) -> bool:
    return bool(event["residual"] <= burst.residual or event["iteration"] >= burst.iteration)


def kill_victims(job: Job, burst: Burst) -> list[int]:
    if burst.stalled is not None:
        job.signal_rank(burst.stalled, signal.SIGSTOP)
        time.sleep(SECONDS_TO_GET_AHEAD)
    killed = []
    for victim, wait in burst.victims:
        time.sleep(wait)
        if job.signal_rank(victim, signal.SIGSTOP if burst.stops else signal.SIGKILL):
            killed.append(victim)
    if burst.stalled is not None:
        time.sleep(SECONDS_TO_NOTICE)
        job.signal_rank(burst.stalled, signal.SIGCONT)
    return killed


def kill_in_bursts(job: Job, bursts: list[Burst]) -> list[int]:
    killed: list[int] = []
    if not job.wait_for_event("start"):
        return killed
    job.find_ranks()
    for burst in bursts:
        if not job.wait_for_progress(functools.partial(has_begun, burst)):
            break
        killed += kill_victims(job, burst)
        if not all(job.has_ended(victim) for victim in killed):
            break
        # Iterations need every working rank, so new ones show that protection stands again.
        needed = job.count_iterations() + 3
        if not job.wait_until(lambda at=needed: job.count_iterations() >= at):  # type: ignore[misc]
            break
    return killed


def signal_at_any_time(job: Job, draw: Draw, seed: int, lifetime: float, number: int) -> list[int]:
    chance = random.Random(seed)
    victim = chance.randrange(draw.ranks)
    job.wait_until(lambda: victim in job.find_ranks())
    time.sleep(max(0.0, chance.uniform(0, lifetime - (time.monotonic() - job.started))))
    return [victim] if job.signal_rank(victim, number) else []


def judge(draw: Draw, result: Result, killed: list[int]) -> Verdict:
    """Of a job that has ended, and has written no wrong answer."""
    if result.status not in (0, 3):
        return Verdict.WRONG
    events = [event["event"] for event in result.events]
    if result.report is None or result.status == 3:
        return Verdict.OUTSIDE if "done" in events or "start" not in events else Verdict.STOPPED

    if events.count("start") > 1:
        if not (draw.whole_job or "done" in events[:-1]):
            return Verdict.STOPPED
        if result.report["resumed_from_iteration"] is not None:
            return Verdict.RESUMED
        # A b that rounds otherwise does not fit the first generation, which holds only the guess.
        only_first = "the pools that reach iteration 0 stay" in result.stderr
        return Verdict.OUTSIDE if only_first or "done" in events[:-1] else Verdict.AFRESH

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
    may_restart = draw.preconditioner in ("ilu", "amg", "gs", "sgs") or draw.badly_scaled
    allowed = {"exact", "restart"} if may_restart else {"exact"}
    if any(recovery["method"] not in allowed for recovery in recoveries):
        return Verdict.INEXACT
    return Verdict.FINISHED if failed else Verdict.OUTSIDE


def conclude(draw: Draw, result: Result, killed: list[int], stops: bool) -> tuple[Verdict, str]:
    """The verdict, and what there is to add to it."""
    if result.status is None:
        return Verdict.HUNG, f", after the events {result.events[-3:]}"
    if result.status == 0 or result.solution.exists():
        why = why_wrong(draw.system, draw.tolerance, draw.workers, draw.options, result)
        if why:
            return Verdict.WRONG, f": {why}"
    if not stops:
        return judge(draw, result, killed), ""
    if result.status != 0:
        return Verdict.STOPPED, ""
    return Verdict.GIVEN_UP if killed else Verdict.OUTSIDE, ""


def run(seed: int, folder: Path, kind: str, setting: Setting) -> Finding:
    draw = draw_run(seed, folder, kind, setting.workers, setting.bursts)
    stops = kind == "stop"
    slowness = math.ceil(draw.ranks / RANKS_FOR_LIMITS)
    placement = spread_over_hosts(seed, draw, setting.hosts)
    launcher = [*timeouts(slowness), *setting.reaching_hosts, *placement]
    restarts = ["--restarts=1"] if stops or (draw.whole_job and not setting.anytime) else []
    if setting.anytime or stops:
        undisturbed = Job.solve(folder, draw.ranks, draw.options, launcher)
        lifetime = undisturbed.finish(TIME_LIMIT * slowness).seconds
    job = Job.solve(folder, draw.ranks, draw.options, [*launcher, *restarts])
    if setting.anytime or stops:
        number = signal.SIGSTOP if stops else signal.SIGKILL
        killed = signal_at_any_time(job, draw, seed, lifetime, number)
    else:
        killed = kill_in_bursts(job, draw.bursts)
    result = job.finish(TIME_LIMIT * slowness)
    verdict, why = conclude(draw, result, killed, stops)
    what = f"-n {draw.ranks} {' '.join([*placement, *draw.options])} killed {killed}{why}"
    return Finding(verdict, what, result, len(killed))
