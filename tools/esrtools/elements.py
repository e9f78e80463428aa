"""Runs of the campaign that kill ranks of example/fe, and compare its field with stock Belos'."""

import functools
import random
import re
import tempfile
import time
from pathlib import Path

import numpy as np

from .job import Job, Result
from .reference import Array
from .verdicts import LAUNCHER, TIME_LIMIT, Finding, Verdict

STEPS = 8


@functools.cache
def stock_field() -> Array:
    with tempfile.TemporaryDirectory() as folder:
        out = Path(folder, "field.txt")
        Job(Path(folder), 2, ["fe-stock", f"--steps={STEPS}", f"--out={out}"]).finish(TIME_LIMIT)
        return np.loadtxt(out)


def steps_in(folder: Path) -> list[tuple[int, ...]]:
    """Each with its number, its ranks and the most ghosts of any."""
    lines = re.findall(r"step (\d+) on (\d+) ranks, .* (\d+) gh", (folder / "stdout").read_text())
    return [tuple(map(int, line)) for line in lines]


def launch(folder: Path, ranks: int, spares: int, tolerate: int, pools: bool) -> Job:
    nvram = (
        '<Parameter name="Policy" type="string" value="Local NVRAM"/><ParameterList name="NVRAM">'
        f'<Parameter name="Directory" type="string" value="{folder}/pools"/></ParameterList>'
    )
    (folder / "solver.xml").write_text(
        '<ParameterList><ParameterList name="Resilience">'
        f'<Parameter name="Spare Ranks" type="int" value="{spares}"/>'
        f'<Parameter name="Tolerated Failures" type="int" value="{tolerate}"/>'
        f"{nvram * pools}</ParameterList></ParameterList>"
    )
    options = [f"--steps={STEPS}", f"--solver={folder}/solver.xml", f"--out={folder}/field.txt"]
    return Job(folder, ranks, ["fe", *options], LAUNCHER)


def wait_for_an_instant(job: Job, draw: random.Random) -> bool:
    """Of the step after two more have ended, which shows that protection stands."""
    ends = []
    for _ in range(2):
        seen = len(steps_in(job.folder))
        if not job.wait_until(lambda at=seen: len(steps_in(job.folder)) > at):  # type: ignore[misc]
            return False
        ends.append(time.monotonic())
    time.sleep(draw.uniform(0, ends[1] - ends[0]))
    return True


def why_wrong(folder: Path, result: Result) -> str:
    if result.status != 0 or not (folder / "field.txt").exists():
        return "no field"
    field, expected = np.loadtxt(folder / "field.txt"), stock_field()
    error = np.abs(field - expected).max() / np.abs(expected).max()
    return "" if error < 1e-8 else f"error {error:.1e}"


def kill_some(folder: Path, draw: random.Random, workers: int, spares: int) -> Finding:
    tolerate, pools = draw.choice([1, 1, 2]), draw.random() < 0.25
    job = launch(folder, workers + spares, spares, tolerate, pools)
    alive, killed = list(range(workers + spares)), []
    for _ in range(draw.randint(1, 2)):
        if len(alive) <= tolerate or not wait_for_an_instant(job, draw):
            break
        for victim in draw.sample(alive, tolerate):
            alive.remove(victim)
            killed += [victim] * job.signal_rank(victim)
            time.sleep(draw.uniform(0, 0.1))  # The next may fall in the recovery.
    result = job.finish(TIME_LIMIT)
    what = f"fe on {workers} + {spares} ranks, tolerating {tolerate}, {pools=}, killed {killed}"
    if result.status is None:
        return Finding(Verdict.HUNG, what, result)
    if why := why_wrong(folder, result):
        return Finding(Verdict.WRONG, f"{what}: {why}", result)
    reported = re.findall(r"ranks? ([\d, ]+) died", result.stderr)
    dead = {int(rank) for ranks in reported for rank in ranks.split(",")}
    if not dead <= set(killed):
        return Finding(Verdict.CRASHED, what, result)
    steps = steps_in(folder)
    if not min(workers, len(alive)) <= steps[-1][1] <= workers + spares - len(dead):
        return Finding(Verdict.WRONG, f"{what}: other survivors", result)
    if any(ranks >= workers - 1 and ghosts > 3 * steps[0][2] for _, ranks, ghosts in steps):
        return Finding(Verdict.WRONG, f"{what}: too many ghosts", result)
    return Finding(Verdict.FINISHED if dead else Verdict.OUTSIDE, what, result)


def kill_all(folder: Path, draw: random.Random, workers: int) -> Finding:
    job = launch(folder, workers, 0, 1, True)
    job.wait_until(lambda: len(job.find_ranks()) == workers)
    wait_for_an_instant(job, draw)
    for rank in range(workers):
        job.signal_rank(rank)
    result = job.finish(TIME_LIMIT)
    ranks = draw.choice([count for count in range(1, 7) if count != workers])
    what = f"fe killed on {workers} ranks, and launched again on {ranks}"
    if result.status != 3:
        return Finding(Verdict.HUNG if result.status is None else Verdict.WRONG, what, result)
    reached = steps_in(folder)[-1][0]
    result = launch(folder, ranks, 0, 1, True).finish(TIME_LIMIT)
    if why := why_wrong(folder, result):
        return Finding(Verdict.WRONG, f"{what}: {why}", result)
    resumed = steps_in(folder)[0][0] >= reached
    return Finding(Verdict.RESUMED if resumed else Verdict.LOST, what, result)


def run(seed: int, folder: Path) -> Finding:
    draw = random.Random(seed)
    workers = draw.choice([3, 4, 4, 5, 6])
    if seed % 8 == 0:
        return kill_all(folder, draw, workers)
    return kill_some(folder, draw, workers, draw.choice([0, 0, 1]))
