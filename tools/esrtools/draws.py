"""What one run of the kill campaign does, drawn from its seed."""

import math
import os
import random
from dataclasses import dataclass, replace
from pathlib import Path

from . import reference
from .job import has_device_memory, is_built_with

MATRIX_DIR = Path(os.environ.get("ESR_MATRIX_DIR", Path(__file__).parents[3] / "shared/matrices"))
SHARED_MATRICES = ["494_bus", "nos7", "bcsstk14", "ani4", "gr_30_30", "bodyy6"]
# Incomplete factorisations and Chebyshev are not positive definite for every SPD matrix.
ANY_MATRIX_PRECONDITIONERS = ["jacobi", "jacobi", "none"]
M_MATRIX_PRECONDITIONERS = [*ANY_MATRIX_PRECONDITIONERS, "ilu", "chebyshev", "amg"]


@dataclass
class Burst:
    """Kills that may overlap, and so count against the tolerance together."""

    residual: float  # it begins when the solve has come this far
    victims: list[tuple[int, float]]  # each with the seconds to wait before it
    iteration: float = math.inf  # or this far
    stalled: int | None = None  # a survivor that stands still meanwhile, and so learns of them late
    stops: bool = False  # the victims get SIGSTOP, and esr-run must kill them


@dataclass
class Draw:
    system: reference.System
    ranks: int
    workers: int
    spares: int
    whole_job: bool  # whether the last burst kills every rank, and the job must resume
    tolerance: float
    preconditioner: str
    options: list[str]
    bursts: list[Burst]
    badly_scaled: bool

    @property
    def has_pools(self) -> bool:
        return any(option.startswith("--pool=") for option in self.options)


@dataclass
class Problem:
    system: reference.System
    preconditioners: list[str]
    scaling: str = "Norm of Initial Residual"
    method: str = "cg"


def _draw_system(draw: random.Random, folder: Path) -> Problem:
    """No larger than a kill needs in order to land inside the solve."""
    kind = draw.randrange(6)
    path = MATRIX_DIR / f"{draw.choice(SHARED_MATRICES)}.mtx"
    if kind == 0 and path.exists():
        return Problem(reference.from_file(path), ["jacobi"])
    if kind == 1:
        side, columns = 2 * draw.randint(18, 28), draw.randint(1, 3)
        system = reference.scattered(folder, side, columns, draw.randrange(2**32))
    elif kind in (2, 3):
        sides = [2 * draw.randint(30, 50) for _ in range(2)]
        system = reference.galeri(draw.choice(["Laplace2D", "Star2D"]), *sides)
    else:
        sides = [2 * draw.randint(9, 14) for _ in range(3)]
        system = reference.galeri(draw.choice(["Laplace3D", "Laplace3D", "Brick3D"]), *sides)
    return Problem(system, M_MATRIX_PRECONDITIONERS)


def draw_nonsymmetric(draw: random.Random, folder: Path, side: int) -> Problem:
    method = draw.choice(["bicgstab", "gmres", "gmres", "fgmres", "richardson"])
    shape = (folder, side, draw.randint(1, 3), draw.randrange(2**32))
    if method == "richardson":
        system = reference.convection(*shape, mass=0.2)
        return Problem(system, ["jacobi", "gs", "sgs"], method=method)
    # Restarted GMRES with Jacobi stagnates on sherman3.
    name = draw.choice(["orsirr_1", "sherman3"] if method == "bicgstab" else ["orsirr_1"])
    path = MATRIX_DIR / f"{name}.mtx"
    if draw.random() < 0.3 and path.exists():
        return Problem(reference.from_file(path), ["jacobi", "ilu"], method=method)
    return Problem(reference.convection(*shape), ["jacobi", "none", "ilu"], method=method)


def draw_for_minres(draw: random.Random, folder: Path, side: int) -> Problem:
    if draw.random() < 0.5:
        problem = _draw_system(draw, folder)
        # MINRES tests b - A x, whose rounding there is above every tolerance that is drawn.
        if "nos7" not in problem.system.options[0]:
            return replace(problem, method="minres")
    system = reference.indefinite(folder, side, draw.randint(1, 3), draw.randrange(2**32))
    return Problem(system, ["none"], method="minres")


def draw_badly_scaled(draw: random.Random, folder: Path, side: int) -> Problem:
    """Its solve takes more than `side` iterations."""
    shape = (folder, side, draw.choice([1, 1, 2, 3]), draw.randrange(2**32))
    if draw.random() < 0.5:
        return Problem(reference.scaled(*shape, decades=draw.uniform(4, 30)), ["jacobi"])
    # Under the default scaling the boundary alone counts, and one iteration is enough.
    system = reference.penalised(*shape, penalty=10 ** draw.uniform(8, 30))
    return Problem(system, ["jacobi"], "Norm of Preconditioned Initial Residual")


def _draw_bursts(
    draw: random.Random, count: int, workers: int, spares: int, tolerate: int
) -> list[Burst]:
    alive = list(range(workers + spares))
    bursts = []
    for exponent in sorted(draw.uniform(0, 5) for _ in range(count)):
        most = min(tolerate, min(workers, len(alive)) - 1)
        if most == 0:
            break
        victims = draw.sample(alive, draw.randint(1, most))
        alive = [rank for rank in alive if rank not in victims]
        # Long enough for a later kill to fall anywhere in the recovery from the first.
        waits = [draw.choice([0, 0.01, 0.05]) * draw.random() for _ in victims[1:]]
        timed = zip(victims, [draw.uniform(0, 0.001), *waits], strict=True)
        bursts.append(Burst(10**-exponent, list(timed)))
    return bursts


def _draw_stalls(draw: random.Random, bursts: list[Burst], ranks: int) -> None:
    alive = set(range(ranks))
    for burst in bursts:
        alive -= {victim for victim, _ in burst.victims}
        if alive and draw.random() < 0.3:
            burst.stalled = draw.choice(sorted(alive))


def _draw_pools(
    draw: random.Random, folder: Path, workers: int, full: bool
) -> tuple[list[str], int]:
    """The options of an NVRAM policy, and its number of storage ranks."""
    mirrors = draw.randint(0, 1)
    storage = draw.choice([0, 0, 1 + mirrors, 2])
    options = [
        f"--policy={'remote' if storage else 'local'}",
        f"--pool={folder / 'pools'}",
        f"--medium={draw.choice(['pmdk', 'file'])}",
        f"--mirrors={min(mirrors, workers - 1)}",
        f"--storage-ranks={storage}",
        f"--static={draw.choice(['persistent', 'persistent', 'callback'])}",
    ]
    if full and draw.random() < 0.3:
        options += [f"--snapshots={folder / 'snapshots'}", "--snapshot-period=25"]
    elif full and not storage and draw.random() < 0.5 and not has_device_memory():
        options += ["--medium=pmdk", "--mirrors=0", "--consistency=invariant"]
    return options, storage


def draw_run(
    seed: int, folder: Path, kind: str, workers: int | None = None, burst_count: int | None = None
) -> Draw:
    draw = random.Random(seed)
    side = 2 * draw.randint(22, 32)
    badly_scaled = kind == "scaled"
    draw_problem = {
        "scaled": draw_badly_scaled,
        "nonsymmetric": draw_nonsymmetric,
        "minres": draw_for_minres,
    }.get(kind)
    problem = draw_problem(draw, folder, side) if draw_problem else _draw_system(draw, folder)
    system, preconditioners = problem.system, problem.preconditioners
    workers = workers or draw.randint(2, 7)
    spares = draw.choice([0, 0, 0, 1, 2])
    tolerate = draw.randint(1, min(3, workers - 1))
    tolerance = draw.choice([1e-8, 1e-8, 1e-10])
    preconditioner = draw.choice(preconditioners)
    if preconditioner == "amg" and not is_built_with("MueLu"):
        preconditioner = "ilu"
    states = ["auto", "residual", "full"]
    if preconditioner in ANY_MATRIX_PRECONDITIONERS:
        states.append("directions")
    options = [
        *system.options,
        f"--method={problem.method}",
        f"--precond={preconditioner}",
        f"--tol={tolerance}",
        f"--tolerate={tolerate}",
        f"--spares={spares}",
        f"--period={draw.choice([0, 1, 1, 2, 5, 13])}",
        f"--state={(state := draw.choice(states if problem.method == 'cg' else ['auto']))}",
        f"--static={draw.choice(['replicated', 'replicated', 'callback'])}",
        f"--check-period={draw.choice([0, 0, 0, 9])}",
        f"--domain={draw.choice(['auto', 'rank', 'node'])}",
        f"--recovery-precond={draw.choice([p for p in preconditioners if p not in ('amg', 'gs')])}",
    ]
    if problem.method == "cg" and draw.random() < 0.3:
        options.append("--pipelined")
    if problem.method.endswith("gmres"):
        options.append(f"--restart={draw.choice([15, 30, 30, 100])}")
    block = 2 if system.matrix.shape[0] % 2 == 0 and "--matrix" in options[0] else 1
    (folder / "list.yaml").write_text(
        f"ESR:\n  Private Matrix Copy: {draw.choice(['true', 'true', 'false'])}\n"
        f"  Implicit Residual Scaling: {problem.scaling}\n"
        f"  Resilience:\n    Row Block Size: {draw.choice([1, block])}\n"
    )
    options.append(f"--params={folder / 'list.yaml'}")
    storage, whole_job = 0, False
    if draw.random() < 0.4:
        full = state in ("auto", "full")
        pool_options, storage = _draw_pools(draw, folder, workers, full)
        options += pool_options
        tolerate = workers - 1
        whole_job = full and draw.random() < 0.5
    ranks = workers + spares + storage
    bursts = _draw_bursts(draw, burst_count or draw.randint(1, 3), workers, spares, tolerate)
    if badly_scaled:  # The residual says little of how far such a solve has come.
        for burst, iteration in zip(
            bursts, sorted(draw.sample(range(side), min(side, burst_count or 3))), strict=False
        ):
            burst.residual, burst.iteration = 0, iteration
    if whole_job:
        bursts[-1].victims = [(rank, 0.0) for rank in range(ranks)]
    elif storage and "--mirrors=1" in options and draw.random() < 0.5:
        draw.choice(bursts).victims.append((ranks - 1, draw.uniform(0, 0.02)))
    _draw_stalls(draw, bursts, ranks)
    for burst in bursts[: -1 if whole_job else None]:
        burst.stops = draw.random() < 0.05
    if draw.random() < 0.3 and "--consistency=invariant" not in options:
        options += ["--redundancy=parity", f"--parity-group={draw.choice([4, 8])}"]
    return Draw(
        system,
        ranks,
        workers,
        spares,
        whole_job,
        tolerance,
        preconditioner,
        options,
        bursts,
        badly_scaled,
    )
