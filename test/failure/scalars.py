"""Scalars other than double, which only some builds have."""

import numpy as np
import scipy
from checks import (
    check_answer,
    check_as_if_nothing_happened,
    check_one_message,
    require_part,
    require_ulfm,
    show,
)
from rows import Program

from esrtools import reference
from esrtools.job import Job, Unavailable, is_built_with, solve

SHARES_CORES = True

TABLE = [
    Program("belos", f"KillEachScalar/{scalar}.{case}", ranks, survivors, part)
    for scalar, part in [("double", ""), ("float", "float"), ("complex", "complex")]
    for case, ranks, survivors in [
        ("EveryMethodRecoversExactly", 8, 2),
        ("AContextBringsItsDataThroughASolve", 4, 3),
    ]
]


def complex_system(folder, symmetry, side=40):
    """A Laplacian whose links turn the phase, or for "real" do not, as SciPy writes it."""
    random = np.random.default_rng(1)
    upper = scipy.sparse.triu(reference.galeri("Laplace2D", side, side).matrix, 1).tocsr()
    if symmetry != "real":
        upper = upper.astype(complex)
        upper.data *= np.exp(0.3j * random.uniform(-1, 1, upper.nnz))
    lower = {"hermitian": upper.conj().T, "general": 0.8 * upper.T}.get(symmetry, upper.T)
    diagonal = 4.01 + 0.3j if symmetry in ("symmetric", "general") else 4.01
    matrix = upper + lower + diagonal * scipy.sparse.identity(side * side)
    exact = random.standard_normal((side * side, 2)) + 1j * random.standard_normal((side * side, 2))
    stored = "symmetric" if symmetry == "real" else symmetry
    scipy.io.mmwrite(folder / "A.mtx", matrix, symmetry=stored, precision=17)
    scipy.io.mmwrite(folder / "b.mtx", matrix @ exact, precision=17)
    options = [f"--matrix={folder / 'A.mtx'}", f"--rhs={folder / 'b.mtx'}"]
    return reference.System(options, matrix, matrix @ exact, exact)


def test_complex_files_survive_a_kill(folder):
    require_part("complex")
    require_ulfm()
    for symmetry, options in [
        ("hermitian", "--state=directions"),
        ("hermitian", "--method=minres --static=callback"),
        ("real", f"--pool={folder / 'pools'} --consistency=invariant"),
        ("symmetric", "--method=gmres --precond=sgs"),
        ("general", "--method=fgmres"),
    ]:
        system = complex_system(folder, symmetry)
        common = [*system.options, *options.split(), "--period=5"]
        failure_free = solve(folder, 4, common)
        result = show(Job.solve(folder, 4, [*common, "--kill=1@17"]).finish())
        check_answer(result, system, failure_free)
        assert system.error(result.solution) < 1e-6
        assert result.report["ranks_end"] == 3
        if "--precond" not in options:
            check_as_if_nothing_happened(result.report, failure_free)


def test_a_complex_solve_resumes_on_other_ranks(folder):
    require_part("complex")
    system = complex_system(folder, "hermitian")
    stock = solve(folder, 3, [*system.options, "--solver=belos"])
    options = [*system.options, f"--pool={folder / 'pools'}", "--period=5"]
    assert show(Job.solve(folder, 4, [*options, "--kill=all@33"]).finish()).status == 3
    result = show(Job.solve(folder, 3, options).finish())
    check_answer(result, system, stock)
    assert result.report["resumed_from_iteration"] >= 25
    assert abs(result.report["iterations"] - stock["iterations"]) <= 1


def test_cg_refuses_a_complex_symmetric_matrix(folder):
    require_part("complex")
    result = show(Job.solve(folder, 3, complex_system(folder, "symmetric").options).finish())
    check_one_message(result, 2, "needs a Hermitian matrix")


def test_complex_files_are_refused_by_a_build_without_the_type(folder):
    if is_built_with("complex"):
        raise Unavailable("this build has the type")
    for symmetry, name in [("hermitian", "A.mtx"), ("real", "b.mtx")]:
        result = show(Job.solve(folder, 2, complex_system(folder, symmetry, 4).options).finish())
        check_one_message(result, 2, "complex values need a Trilinos")
        assert name in result.stderr
