"""Runs of the campaign in which a pool goes missing or is emptied, and comes back.

A whole job is killed. A second one, which lacks one pool, is killed before it has come as far. With
the pool back, a third must resume from where the first had been.
"""

import random
import re
import subprocess
from pathlib import Path

from . import reference
from .draws import Problem, draw_badly_scaled
from .job import Job, Result, has_device_memory
from .verdicts import LAUNCHER, TIME_LIMIT, Finding, Verdict, why_wrong

SIDE = 32  # each solve takes more iterations than this
TOLERANCE = 1e-8


def newest_generation(pools: Path) -> int:
    command = ["esr", "inspect", str(pools)]
    text = subprocess.run(command, capture_output=True, text=True, check=False).stdout
    found = re.findall(r"^ *\d+ +(\d+) .*whole, can be resumed", text, re.MULTILINE)
    return max(map(int, found), default=0)


def draw_options(draw: random.Random, folder: Path, problem: Problem, storage: int) -> list[str]:
    (folder / "list.yaml").write_text(f"ESR:\n  Implicit Residual Scaling: {problem.scaling}\n")
    media = ["--medium=pmdk", "--medium=file"]
    media += ["--consistency=invariant"] * (storage == 0 and not has_device_memory())
    return [
        *problem.system.options,
        f"--params={folder / 'list.yaml'}",
        f"--method={problem.method}",
        f"--tol={TOLERANCE}",
        f"--policy={'remote' if storage else 'local'}",
        f"--storage-ranks={storage}",
        f"--pool={folder / 'pools'}",
        f"--period={draw.choice([1, 2, 5])}",
        draw.choice(media),
    ]


def run(seed: int, folder: Path) -> Finding:
    draw = random.Random(seed)
    problem = Problem(reference.galeri("Laplace2D", SIDE, SIDE), ["jacobi"])
    problem.method = draw.choice(["cg", "cg", "gmres", "minres", "bicgstab"])
    if draw.random() < 0.3:
        problem = draw_badly_scaled(draw, folder, SIDE)
    storage = draw.choice([0, 0, 0, 1, 2])
    options = draw_options(draw, folder, problem, storage)
    story = [" ".join(options)]

    def launch(workers: int, *more: str) -> Result:
        story.append(" ".join([f"-n {workers + storage}", *more]))
        return Job.solve(folder, workers + storage, [*options, *more], LAUNCHER).finish(TIME_LIMIT)

    def finding(verdict: Verdict, result: Result) -> Finding:
        return Finding(Verdict.HUNG if result.status is None else verdict, "; ".join(story), result)

    result = launch(draw.randint(2, 4), f"--kill=all@{draw.randint(20, SIDE)}")
    if result.status != 3:
        return finding(Verdict.WRONG, result)
    point = newest_generation(folder / "pools")
    story.append(f"saved iteration {point}")
    if point < 2:
        return finding(Verdict.LOST, result)

    pool = draw.choice(sorted((folder / "pools").glob("*.pool")))
    aside = pool.rename(folder / "aside")
    if emptied := draw.random() < 0.4:
        pool.touch()
    story.append(f"{pool.name} {'emptied' if emptied else 'taken away'}")
    result = launch(draw.randint(2, 4), f"--kill=all@{draw.randrange(1, point)}")
    if result.status != 3:
        return finding(Verdict.WRONG, result)

    aside.replace(pool)
    workers = draw.randint(2, 4)
    result = launch(workers)
    why = why_wrong(problem.system, TOLERANCE, workers, options, result)
    if why or result.status != 0 or result.report is None:
        story.append(why)
        return finding(Verdict.WRONG, result)
    resumed = result.report["resumed_from_iteration"]
    story.append(f"resumed from {resumed}")
    return finding(Verdict.RETURNED if (resumed or 0) >= point else Verdict.LOST, result)
