"""Linear systems built with SciPy, so that an answer is checked independently of the solver."""

import functools
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import scipy  # which loads its parts when they are first used

Array = Any  # SciPy has no type annotations


@dataclass
class System:
    options: list[str]  # what tells `esr solve` the same system
    matrix: Array
    rhs: Array
    exact: Array = None  # the solution, where it is known
    units: Array = 1.0  # of the unknowns, in which all of them are alike in size

    def error(self, solution: Path) -> float:
        """The largest relative error of all columns, with each unknown in its own unit."""
        x = scipy.io.mmread(solution)
        if x.shape != self.exact.shape or not np.isfinite(x).all():
            return float("inf")
        errors = np.linalg.norm((x - self.exact) / self.units, axis=0)
        return float(np.max(errors / np.linalg.norm(self.exact / self.units, axis=0)))

    def residual(self, solution: Path) -> float:
        """The largest relative residual of all columns."""
        x = scipy.io.mmread(solution)
        if x.shape != self.rhs.shape:
            return float("inf")
        return self._relative(self.rhs - self.matrix @ x)

    def rounding_floor(self, solution: Path) -> float:
        x = scipy.io.mmread(solution)
        return float(np.finfo(float).eps) * self._relative(abs(self.matrix) @ abs(x))

    def _relative(self, vectors: Array) -> float:
        scales = np.linalg.norm(self.rhs, axis=0)
        return float(np.max(np.linalg.norm(vectors, axis=0) / np.where(scales == 0, 1, scales)))


def _with_row_sums(options: list[str], matrix: Array) -> System:
    matrix = scipy.sparse.csr_matrix(matrix)
    ones = np.ones((matrix.shape[0], 1))
    return System(options, matrix, matrix @ ones, ones)


def _in_files(folder: Path, matrix: Array, exact: Array, units: Array = 1.0) -> System:
    matrix = scipy.sparse.csr_matrix(matrix)
    rhs = matrix @ exact
    scipy.io.mmwrite(folder / "A.mtx", matrix, symmetry="general", precision=17)
    scipy.io.mmwrite(folder / "b.mtx", rhs, symmetry="general", precision=17)
    options = [f"--matrix={folder / 'A.mtx'}", f"--rhs={folder / 'b.mtx'}"]
    return System(options, matrix, rhs, exact, units)


def galeri(name: str, *sides: int) -> System:
    """Laplace1D, 2D or 3D, Star2D or Brick3D, with x running fastest."""
    if name.startswith("Laplace"):
        lines = [scipy.sparse.diags([-1, 2, -1], [-1, 0, 1], (n, n), dtype=float) for n in sides]
        matrix = functools.reduce(scipy.sparse.kronsum, lines)
    else:
        lines = [scipy.sparse.diags([1, 1, 1], [-1, 0, 1], (n, n), dtype=float) for n in sides]
        box = functools.reduce(scipy.sparse.kron, reversed(lines))
        matrix = 3 ** len(sides) * scipy.sparse.identity(box.shape[0]) - box
    sizes = [f"--n{axis}={side}" for axis, side in zip("xyz", sides, strict=False)]
    return _with_row_sums([f"--galeri={name}", *sizes], matrix)


def from_file(path: Path) -> System:
    return _with_row_sums([f"--matrix={path}"], scipy.io.mmread(path))


def scattered(folder: Path, side: int, columns: int, seed: int) -> System:
    """Diffusion with random coefficients and numbering, and random solutions."""
    random = np.random.default_rng(seed)
    edges = scipy.sparse.triu(galeri("Laplace2D", side, side).matrix, 1).tocoo()
    edges.data = 10 ** random.uniform(-1, 1, edges.nnz)
    edges = (edges + edges.T).tocsr()
    matrix = (scipy.sparse.diags(np.ravel(edges.sum(axis=1)) + 0.01) - edges).tocsr()
    order = random.permutation(side * side)
    matrix = matrix[order][:, order]
    return _in_files(folder, matrix, random.standard_normal((side * side, columns)))


def convection(folder: Path, side: int, columns: int, seed: int, mass: float = 0) -> System:
    """Convection and diffusion, upwind in a random flow, with random solutions."""
    random = np.random.default_rng(seed)
    upwind = scipy.sparse.diags([-1, 1], [-1, 0], (side, side), dtype=float)
    flow = scipy.sparse.diags(random.uniform(0, 0.2, side * side))
    matrix = galeri("Laplace2D", side, side).matrix + flow @ scipy.sparse.kronsum(upwind, upwind.T)
    matrix += mass * scipy.sparse.identity(side * side)
    return _in_files(folder, matrix, random.standard_normal((side * side, columns)))


def indefinite(folder: Path, side: int, columns: int, seed: int) -> System:
    """Diffusion, with the opposite sign on the diagonal of a tenth of the rows."""
    random = np.random.default_rng(seed)
    shifts = np.where(random.random(side * side) < 0.1, -8.5, 0.01)
    matrix = galeri("Laplace2D", side, side).matrix + scipy.sparse.diags(shifts)
    return _in_files(folder, matrix, random.standard_normal((side * side, columns)))


def penalised(folder: Path, side: int, columns: int, seed: int, penalty: float) -> System:
    """Laplace2D, with the boundary's values imposed by a huge diagonal."""
    random = np.random.default_rng(seed)
    edge = np.ones((side, side))
    edge[1:-1, 1:-1] = 0
    matrix = galeri("Laplace2D", side, side).matrix + scipy.sparse.diags(penalty * edge.ravel())
    return _in_files(folder, matrix, random.uniform(1, 2, (side * side, columns)))


def scaled(folder: Path, side: int, columns: int, seed: int, decades: float) -> System:
    """Laplace2D, with rows and columns scaled alike over so many orders of magnitude."""
    random = np.random.default_rng(seed)
    scales = 10 ** random.uniform(-decades / 2, decades / 2, side * side)
    matrix = galeri("Laplace2D", side, side).matrix.tocoo()
    matrix.data *= scales[matrix.row] * scales[matrix.col]
    units = 1 / scales[:, None]
    return _in_files(folder, matrix, random.uniform(1, 2, (side * side, columns)) * units, units)


def residual_bound(system: System, solution: Path, tolerance: float, failure_free: float) -> float:
    """What a recovered solve must reach: it may lose a factor of 2 against the attainable."""
    return 2 * max(tolerance, failure_free, system.rounding_floor(solution))
