"""Matrices that the ranks read in parts, and solutions that they write in parts."""

import gzip
import re
from pathlib import Path

import numpy as np
import scipy.io
from checks import check_one_message, require_ulfm, show
from outputs import spy_in

from esrtools import hosts, reference
from esrtools.job import Job, Unavailable

SHARES_CORES = True
LARGE = ["--galeri=Laplace3D", "--nx=40"]


def write_system(folder, side):
    """Its entries are in no order, and its solutions are of all signs and sizes."""
    random = np.random.default_rng(6)
    matrix = reference.galeri("Laplace2D", side, side).matrix
    matrix = (matrix + 4 * scipy.sparse.identity(side * side)).tocoo()
    order = random.permutation(matrix.nnz)
    rows = zip(matrix.row[order] + 1, matrix.col[order] + 1, matrix.data[order], strict=True)
    lines = [f"{row} {column} {value:.17e}\r\n" for row, column, value in rows]
    head = f"%%MatrixMarket matrix coordinate real general\n{side**2} {side**2} {len(lines)}\n"
    (folder / "A").write_text(head + "".join(lines))
    exact = random.standard_normal((side * side, 2)) * [1, 1e-100]
    scipy.io.mmwrite(folder / "b.mtx", matrix @ exact)
    return [head, *lines], exact


def test_each_rank_reads_and_writes_a_part(folder):
    if not Path("/proc/self/io").exists():
        raise Unavailable("this kernel does not count a process' bytes")
    _, exact = write_system(folder, 180)
    matrix, rhs, x = (folder / name for name in ("A", "b.mtx", "x"))
    (folder / "A.gz").write_bytes(gzip.compress(matrix.read_bytes(), 1))

    def solve(source):
        script = f'"$@" && cat /proc/$$/io >{folder}/io$OMPI_COMM_WORLD_RANK'
        program = ["esr", "solve", f"--matrix={source}", f"--rhs={rhs}", f"--out={x}", "--period=9"]
        assert show(Job(folder, 4, ["sh", "-c", script, "sh", *program]).finish()).status == 0
        counts = "".join(file.read_text() for file in folder.glob("io?"))
        return [max(map(int, re.findall(rf"{name}: (\d+)", counts))) for name in ("rchar", "wchar")]

    read_whole, _ = solve(folder / "A.gz")
    from_whole = x.read_bytes()
    read, written = solve(matrix)
    assert x.read_bytes() == from_whole
    assert np.allclose(scipy.io.mmread(x) / [1, 1e-100], exact / [1, 1e-100], rtol=0, atol=1e-6)
    other_files = read_whole - (folder / "A.gz").stat().st_size
    assert read - other_files < 0.3 * matrix.stat().st_size
    assert written < 0.3 * len(from_whole)


def test_a_fault_in_any_part_is_given_its_line(folder):
    lines, _ = write_system(folder, 10)
    last = len(lines) + 1
    for changed, message in (
        ([*lines[:300], "1 1 x\n", *lines[301:-1], "?\n"], "line 302: 'x' is not a finite"),
        (lines[:-1], f"line {last}: the file ends after"),
        ([*lines, "1 1 1\n"], f"line {last + 1}: the file has more than"),
        ([*lines[:-1], "1 100 3\n"], "differs from its mirror image"),
    ):
        (folder / "A").write_text("".join(changed))
        check_one_message(show(Job.solve(folder, 3, [f"--matrix={folder}/A"]).finish()), 2, message)


def test_a_kill_while_the_parts_are_written_leaves_no_draft(folder):
    require_ulfm()
    variables = [f"{name}={value}" for name, value in spy_in(folder).items()]
    x = folder / "results/x"
    # Rank 0 syncs the whole draft, which has a name, and then the directory with the new x.
    for victim, at, status in [(0, 1, 3), (1, 1, 0), (0, 2, 0)]:
        x.write_text("as before")
        spy = f'[ "$OMPI_COMM_WORLD_RANK" != {victim} ] || echo $$ >victim'
        program = ["env", *variables, f"AT={at}", "sh", "-c"]
        program += [f'cd "{folder}"; {spy}; exec "$@"', "sh", "esr", "solve", *LARGE]
        assert show(Job(folder, 3, [*program, f"--out={x}"]).finish(30)).status == status
        assert list(x.parent.iterdir()) == [x]
        if status == 0:
            assert np.allclose(np.loadtxt(x, skiprows=2), np.ones(40**3))
        else:
            assert x.read_text() == "as before"


def test_hosts_that_share_no_directory_leave_the_solution_to_one_rank(folder):
    launcher = hosts.launcher_options(folder, 2, 1, own_directory=folder / "own")
    program = ["esr", "solve", *LARGE, f"--out={folder}/own/x"]
    assert show(Job(folder, 2, program, launcher).finish()).status == 0
    assert list(folder.glob("own*/*")) == [folder / "own.host1/x"]
    assert np.allclose(np.loadtxt(folder / "own.host1/x", skiprows=2), np.ones(40**3))
