"""Systems whose rows differ by many orders of magnitude, judged by the error in x."""

import numpy as np
import scipy
from checks import require_ulfm, show

from esrtools import differential, reference
from esrtools.job import Job

SHARES_CORES = True
SIDE = 40


class Penalised:
    """A plate whose edge is held at given values by a penalty of 1e30 on the diagonal."""

    def __init__(self, folder, load=0.01):
        self.folder = folder
        inside = np.zeros((SIDE, SIDE), dtype=bool)
        inside[1:-1, 1:-1] = True
        self.inside = inside.ravel()
        self.matrix = reference.galeri("Laplace2D", SIDE, SIDE).matrix.tolil()
        self.matrix.setdiag(np.where(self.inside, 4, 1e30))
        self.rhs = np.where(self.inside, load, 1e30 * np.linspace(1, 2, SIDE * SIDE))
        (folder / "list.yaml").write_text(
            "ESR:\n  Implicit Residual Scaling: Norm of Preconditioned Initial Residual\n"
            "  Resilience:\n    NVRAM:\n      Run Name: plate\n"
        )
        self.tight = [f"--params={folder}/list.yaml", "--period=10"]

    def launch(self, ranks, *options):
        scipy.io.mmwrite(self.folder / "A.mtx", self.matrix.tocoo(), precision=17)
        scipy.io.mmwrite(self.folder / "b.mtx", self.rhs[:, None], precision=17)
        files = [f"--matrix={self.folder}/A.mtx", f"--rhs={self.folder}/b.mtx"]
        return show(Job.solve(self.folder, ranks, [*files, *options]).finish())

    def error(self, result):
        assert result.status == 0
        exact = scipy.sparse.linalg.spsolve(self.matrix.tocsc(), self.rhs)
        return np.max(np.abs(scipy.io.mmread(result.solution).ravel() - exact)) / np.max(exact)


def test_penalty_rows_are_re_formed_as_accurately_as_the_rest(folder):
    require_ulfm()
    plate = Penalised(folder)
    for options, method in [("--state=directions", "exact"), ("--precond=ilu", "restart")]:
        result = plate.launch(3, *plate.tight, options, "--kill=0@25", "--check-period=7")
        assert [each["method"] for each in result.report["recoveries"]] == [method]
        assert (result.report["ranks_end"], result.report["corruptions"]) == (2, [])
        assert plate.error(result) < 1e-12
        assert "residuals are still large" not in result.stderr


def test_an_interpolated_x_is_not_accepted_for_its_norm_alone(folder):
    """Two iterations of the local solve put the penalty rows right, and leave the rest far off."""
    require_ulfm()
    plate = Penalised(folder)
    plate.rhs[~plate.inside] = 0
    plate.matrix[0, 0], plate.rhs[0] = 1e30, 1e30
    (folder / "list.yaml").write_text(
        "ESR:\n  Convergence Tolerance: 1.0e-24\n"
        "  Resilience:\n    Recovery Solver:\n      Maximum Iterations: 2\n"
    )
    undisturbed = plate.launch(3, *plate.tight)
    expected = plate.error(undisturbed)
    late = undisturbed.report["iterations"] - 1
    result = plate.launch(3, *plate.tight, "--period=1", f"--kill=2@{late}")
    assert [each["method"] for each in result.report["recoveries"]] == ["interpolated"]
    assert plate.error(result) < 10 * expected < 1e-2


def test_pools_of_another_load_are_not_taken_for_this_one(folder):
    plate = Penalised(folder)
    options = [*plate.tight, "--policy=local", "--medium=file", f"--pool={folder}/pools"]
    assert plate.launch(2, *options, "--kill=all@25").status == 3
    plate.rhs[SIDE * SIDE // 2 + SIDE // 2] *= 2
    result = plate.launch(2, *options)
    assert result.report["resumed_from_iteration"] is None
    assert plate.error(result) < 1e-12


def test_a_norm_that_sees_only_the_penalty_rows_is_warned_of(folder):
    plate = Penalised(folder, load=5)
    result = plate.launch(2)
    assert (result.report["iterations"], plate.error(result) > 0.5) == (1, True)
    assert result.stderr.count("most rows' residuals are still large") == 1


def test_short_differential(_folder):
    require_ulfm()
    assert differential.main(["--draws=16"]) == 0


def test_gmres_resumed_in_a_cycle_that_has_gained_nothing(_folder):
    require_ulfm()
    assert differential.main(["--seed=1485", "--draws=1"]) == 0


def test_changed_load_hidden_by_penalties_and_scaling(_folder):
    require_ulfm()
    assert differential.main(["--seed=959", "--draws=1"]) == 0
