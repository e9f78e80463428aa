"""Makes jobs fail at random, and checks every answer with SciPy.

Each seed draws a kind of run and all its settings. It repeats the draw, but not the instants of
kills to the microsecond.
"""

import argparse
import collections
import itertools
import multiprocessing
import os
import random
import sys
import tempfile
from collections.abc import Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ProcessPoolExecutor, wait
from pathlib import Path

from . import elements, hosts, kills, lostpools, quits
from .job import Unavailable, survives_failures
from .verdicts import GOOD, Verdict

# A killed process loses nothing to a page cache, so a disk would add only time.
FAST_FOLDER = "/dev/shm" if Path("/dev/shm").is_dir() else None
SHARES = {
    "kills": 22,
    "scaled": 12,
    "nonsymmetric": 35,
    "minres": 12,
    "quit": 9,
    "lost-pool": 10,
    "stop": 4,
}
# The kinds that --anytime goes with, and those that --workers and --hosts go with.
BURSTS = ["kills", "scaled", "nonsymmetric", "minres"]
SIGNALS = [*BURSTS, "stop"]


def kinds_for(anytime: bool, workers: int | None, host_count: int) -> list[str]:
    return BURSTS if anytime else SIGNALS if workers or host_count > 1 else [*SHARES, "fe"]


def run(seed: int, kind: str | None, setting: kills.Setting) -> tuple[Verdict, int]:
    """The verdict, and the number of kills."""
    if kind is None:
        kinds = kinds_for(setting.anytime, setting.workers, setting.hosts)
        [kind] = random.Random(f"kind {seed}").choices(kinds, [SHARES.get(k, 0) for k in kinds])
    with tempfile.TemporaryDirectory(dir=FAST_FOLDER) as name:
        if kind == "quit":
            finding = quits.run(seed, Path(name))
        elif kind == "fe":
            finding = elements.run(seed, Path(name))
        elif kind == "lost-pool":
            finding = lostpools.run(seed, Path(name))
        else:
            finding = kills.run(seed, Path(name), kind, setting)
    if finding.verdict not in GOOD:
        again = f"./dev campaign --seed={seed} --kind={kind} --once"
        again += " --anytime" * setting.anytime
        again += f" --workers={setting.workers}" * (setting.workers is not None)
        again += f" --bursts={setting.bursts}" * (setting.bursts is not None)
        again += f" --hosts={setting.hosts}" * (setting.hosts > 1)
        output = (finding.result.stdout + finding.result.stderr).splitlines()[:40]
        print(
            f"{finding.verdict.value}: {again}\n  {finding.what}, status {finding.result.status}\n"
            + "".join(f"  | {line}\n" for line in output),
            flush=True,
        )
    return finding.verdict, finding.kills


def counts_as_run(verdict: Verdict, arguments: argparse.Namespace) -> bool:
    return bool(verdict != Verdict.OUTSIDE or arguments.anytime or arguments.once)


def outcomes(
    arguments: argparse.Namespace, setting: kills.Setting
) -> Iterator[tuple[Verdict, int]]:
    """Of consecutive seeds, until enough have counted or three times as many have been tried."""
    seeds = iter(range(arguments.seed, arguments.seed + 3 * arguments.runs))
    missing = arguments.runs
    running: set[Future[tuple[Verdict, int]]] = set()
    with ProcessPoolExecutor(arguments.jobs, multiprocessing.get_context("fork")) as pool:
        while True:
            for seed in itertools.islice(seeds, min(arguments.jobs, missing) - len(running)):
                running.add(pool.submit(run, seed, arguments.kind, setting))
            if not running:
                return
            ended, running = wait(running, return_when=FIRST_COMPLETED)
            for verdict, killed in (future.result() for future in ended):
                missing -= counts_as_run(verdict, arguments)
                yield verdict, killed


def main(command_line: list[str]) -> int:
    parser = argparse.ArgumentParser(prog="./dev campaign", description=__doc__)
    parser.add_argument("--runs", type=int, default=100, help="in which a fault hits the work")
    parser.add_argument("--seed", type=int, default=1, help="of the first run; the next add 1")
    parser.add_argument("--jobs", type=int, default=1, help="runs at a time")
    parser.add_argument(
        "--kind", choices=[*SHARES, "fe"], help="of all runs; by default drawn, but never fe"
    )
    parser.add_argument("--once", action="store_true", help="run that seed alone")
    parser.add_argument(
        "--anytime", action="store_true", help="one kill between launch and exit; all runs count"
    )
    parser.add_argument("--workers", type=int, help="working ranks; by default 2 to 7")
    parser.add_argument("--bursts", type=int, help="of kills in each run; by default 1 to 3")
    parser.add_argument(
        "--hosts", type=int, default=1, help="spread each run over 2 to so many network namespaces"
    )
    arguments = parser.parse_args(command_line)
    if (
        min(
            arguments.runs,
            arguments.jobs,
            arguments.hosts,
            1 if arguments.bursts is None else arguments.bursts,
        )
        < 1
    ):
        parser.error("--runs, --jobs, --hosts and --bursts must be at least 1")
    if arguments.workers is not None and arguments.workers < 2:
        parser.error("--workers must be at least 2")
    if arguments.kind not in [
        None,
        *kinds_for(arguments.anytime, arguments.workers, arguments.hosts),
    ]:
        option = "anytime" if arguments.anytime else "workers" if arguments.workers else "hosts"
        parser.error(f"--{option} does not go with --kind={arguments.kind}")
    if not survives_failures():
        parser.error("this MPI has no ULFM")
    if arguments.once:
        arguments.runs = 1
    if arguments.jobs > 1:
        # A job that has a core for each rank would spin on cores that the others need.
        os.environ.setdefault("OMPI_MCA_mpi_yield_when_idle", "1")

    with tempfile.TemporaryDirectory() as name:
        try:
            reaching = hosts.make(Path(name), arguments.hosts) if arguments.hosts > 1 else []
        except Unavailable as error:
            parser.error(str(error))
        setting = kills.Setting(
            arguments.anytime, arguments.workers, arguments.bursts, arguments.hosts, reaching
        )
        runs = list(outcomes(arguments, setting))
    counts = collections.Counter(verdict for verdict, _ in runs)
    print(f"seeds {arguments.seed} to {arguments.seed + len(runs) - 1}")
    print(f"{sum(killed for _, killed in runs):6}  ranks killed or stopped from outside")
    for verdict in Verdict:
        print(f"{counts[verdict]:6}  {verdict.value}")
    counted = sum(counts[verdict] for verdict in counts if counts_as_run(verdict, arguments))
    return 0 if set(counts) <= set(GOOD) and counted >= arguments.runs else 1


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
