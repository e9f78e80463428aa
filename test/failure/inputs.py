"""Files and options as people give them to `esr solve`, good and bad."""

import gzip
import json
import subprocess

import numpy as np
from checks import check_one_message, shared_matrix, show

from esrtools.job import Job, solve, survives_failures

SHARES_CORES = True
GRID = "--galeri=Laplace2D"
GENERAL = "%%MatrixMarket matrix coordinate real general\n"
OUTPUTS = ["out", "report", "events", "plot"]


def test_files_in_other_spellings_give_the_same_solution(folder):
    matrix = np.array([[4, -1, 0], [-1, 3, -1], [0, -1, 2]])
    (folder / "A.mtx.gz").write_bytes(
        gzip.compress(
            b"\xef\xbb\xbf%%matrixmarket MATRIX Coordinate Real SYMMETRIC\r\n%\r\n\r\n3\t3\t6\r\n"
            b"1 1 0.1D+1\r\n1 2 -1\r\n2 2 3\r\n2 3 -1\r\n3 3 2\r\n1 1 3"
        )
    )
    (folder / "b.mtx").write_text(
        "%%MatrixMarket matrix coordinate integer general\n3 1 3\n3 1 5\n1 1 2\n3 1 1\n"
    )
    (folder / "list.yaml").write_bytes(
        b"\xef\xbb\xbf\r\nESR:  \r\n  Resilience:\r\n    Period: 7\r\n  Maximum Iterations: 9"
    )
    files = {"matrix": "A.mtx.gz", "rhs": "b.mtx", "params": "list.yaml"}
    report = solve(folder, 2, [f"--{option}={folder / name}" for option, name in files.items()])
    assert (report["entries"], report["period"]) == (7, 7 if survives_failures() else 0)
    x = np.loadtxt(folder / "x.mtx", skiprows=2)
    assert np.allclose(x, np.linalg.solve(matrix, [2, 0, 6]), rtol=1e-12)


def test_a_yaml_list_may_have_any_letter(folder):
    (folder / "list.yaml").write_text(
        "# Größe\nESR:\n  Resilience:\n    Policy: Local NVRAM\n    NVRAM:\n"
        f"      Directory: {folder}/données\n      Medium: File\n      Keep Pools: true\n",
        encoding="utf-8",
    )
    solve(folder, 1, [GRID, f"--params={folder / 'list.yaml'}"])
    assert list((folder / "données").iterdir())


def check_refusals(folder, cases):
    outputs = [f"--{name}={folder / name}" for name in OUTPUTS]
    for name in OUTPUTS:
        (folder / name).write_text("as before")
    for options, message in cases:
        result = show(Job(folder, 3, ["esr", "solve", *outputs, *options]).finish())
        check_one_message(result, 2, message)
        assert {(folder / name).read_text() for name in OUTPUTS} == {"as before"}


def test_bad_files(folder):
    def given(option, name, text):
        (folder / name).write_text(text)
        return [f"--{option}={folder / name}", *([] if option == "matrix" else [GRID])]

    typo = (
        '\n<ParameterList>\n<Parameter name="Timer Label" type="string" value="Periodes"/>\n'
        '<ParameterList name="Resilience">\n<Parameter name="Periode" type="int" value="3"/>\n'
        "</ParameterList></ParameterList>"
    )
    short = "%%MatrixMarket matrix array real general\n1 1\n1\n"
    check_refusals(
        folder,
        [
            ([f"--matrix={folder}/absent.mtx"], "absent.mtx: No such file"),
            (
                [*given("matrix", "cut.mtx", GENERAL + "2 2 2\n1 1 1\n"), "--spares=1"],
                "cut.mtx, line 4: the file ends",
            ),
            (
                given("matrix", "huge.mtx", GENERAL + f"{10**12} {10**12} {10**13}\n"),
                "huge.mtx, line 2: a rank holds fewer than 2^31 rows",
            ),
            (
                given("matrix", "sum.mtx", GENERAL + "1 1 2\n1 1 1e308\n1 1 1e308\n"),
                "sum.mtx: the entries in row 1, column 1 sum to infinity",
            ),
            (given("rhs", "short.mtx", short), "has 1 rows, but the matrix has 400"),
            (
                given("params", "typo.xml", typo),
                'typo.xml, line 5: the parameter "Resilience / Periode" is unknown. '
                'Did you mean "Period"',
            ),
            (
                given("params", "range.yaml", "ESR:\n  Resilience:\n    Period: -1\n"),
                "range.yaml, line 3: the parameter",
            ),
            (
                given("params", "type.yaml", "ESR:\n  Preconditioner:\n    Type: CHEBY\n"),
                'Ifpack2 cannot build "CHEBY": Ifpack2',
            ),
            (
                given("params", "open.xml", "<ParameterList>\n<Parameter name=x/>\n"),
                "open.xml, line 2: not a Teuchos XML list",
            ),
        ],
    )


def test_bad_options(folder):
    check_refusals(
        folder,
        [
            ([GRID, f"--report={folder}/absent/report.json"], "cannot write"),
            ([GRID, "--kill=3@5"], "a rank from 0 to 2"),
            ([GRID, "--precond=ilu", "--state=directions"], "Directions needs"),
            ([GRID, "--spares=3"], "leave none to work"),
            ([GRID, "--nx=1000000000"], "a rank holds fewer than 2^31 rows"),
            ([GRID, "--colour=red"], "--colour=red"),
            ([GRID, "--out=", "--period=2"], "name is missing"),
            ([], "name a system"),
        ],
    )


def test_a_slow_rank_0_still_gives_the_message(folder):
    """mpirun kills the job as soon as one rank has exited with a failure."""
    late = ["sh", "-c", '[ "$OMPI_COMM_WORLD_RANK" != 0 ] || sleep 1; exec esr "$@"', "sh"]
    result = show(Job(folder, 3, [*late, "solve", "--colour=red"]).finish())
    check_one_message(result, 2, "--colour=red")


def test_a_list_that_only_one_rank_cannot_read(folder):
    for rank in (0, 1):
        (folder / f"{rank}.yaml").write_text("ESR:\n  Maximum Iterations: 100\n")
    script = f"exec esr solve {GRID} --params={folder}/$OMPI_COMM_WORLD_RANK.yaml"
    result = show(Job(folder, 3, ["sh", "-c", script]).finish())
    check_one_message(result, 2, "2.yaml: No such file")


def test_matrices_that_cg_cannot_solve(folder):
    for name in ("sherman3", "orsirr_1"):
        result = show(Job.solve(folder, 3, shared_matrix(name).options).finish())
        check_one_message(result, 2, "needs a symmetric matrix")
    anyway = [*shared_matrix("orsirr_1").options, "--allow-nonsymmetric", "--max-iters=3"]
    assert Job.solve(folder, 2, anyway).finish().status == 1
    result = show(
        Job.solve(folder, 2, [*shared_matrix("tuma1").options, "--precond=none"]).finish()
    )
    assert (result.status, result.report["reason"]) == (1, "not positive definite")


def test_the_summary_admits_a_true_residual_above_the_tolerance(folder):
    command = ["esr", "solve", *shared_matrix("nos7").options, f"--report={folder}/report.json"]
    summary = subprocess.check_output(command, text=True, timeout=60)
    assert json.loads((folder / "report.json").read_text())["true_relative_residual"] > 1e-8
    assert "above the tolerance of 1e-08 that the recurrence met" in summary
