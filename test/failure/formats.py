"""Matrices in archives and pipes, and how their symmetry is judged."""

import bz2
import gzip
import io
import lzma
import os
import tarfile
import zipfile

import numpy as np
from alone import check_refused, run, solved
from checks import check_one_message, show

from esrtools.job import Job

SHARES_CORES = True
SYMMETRIC = b"%%MatrixMarket matrix coordinate real symmetric\n"
MATRIX = SYMMETRIC + b"3 3 5\n1 1 4\n2 1 -1\n2 2 3\n2 3 -1\n3 3 2\n"
RHS = b"%%MatrixMarket matrix array real general\n3 1\n2\n2\n4\n"
SOLUTION = [1, 2, 3]


def tar_of(members):
    data = io.BytesIO()
    with tarfile.open(fileobj=data, mode="w") as archive:
        for name, text in members.items():
            member = tarfile.TarInfo(name)
            member.size = len(text)
            archive.addfile(member, io.BytesIO(text))
    return data.getvalue()


def zstd_of(data):
    """A frame of one uncompressed block; Python has no module for it."""
    return (
        b"\x28\xb5\x2f\xfd\x20"
        + bytes([len(data)])
        + (8 * len(data) + 1).to_bytes(3, "little")
        + data
    )


def test_compressed_files_and_archives(folder):
    collection = tar_of({"m/m_b.mtx": RHS, "m/m_coord.mtx": b"", "m/m.mtx": MATRIX})
    with zipfile.ZipFile(folder / "zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("A.mtx", MATRIX)
    for matrix, rhs in [
        (bz2.compress(MATRIX), lzma.compress(RHS)),
        (gzip.compress(collection), gzip.compress(collection)),
        ((folder / "zip").read_bytes(), zstd_of(RHS)),
    ]:
        (folder / "A").write_bytes(matrix)
        (folder / "b").write_bytes(rhs)
        assert np.allclose(solved(folder, "--matrix=A", "--rhs=b")[0], SOLUTION)

    (folder / "b").write_bytes(tar_of({"m/m.mtx": MATRIX}))
    check_refused(folder, ["--matrix=A", "--rhs=b"], "without a member NAME/NAME_b.mtx")
    for damaged in [
        gzip.compress(MATRIX, 0).replace(b"1 1 4", b"1 1 5"),
        gzip.compress(collection + bytes(200000), 0).replace(b"1 1 4", b"1 1 5"),
        lzma.compress(MATRIX)[:-20],
    ]:
        (folder / "A").write_bytes(damaged)
        check_refused(folder, ["--matrix=A"], "damaged or ends early")


def test_pipes_are_read_or_named(folder):
    (folder / "b").write_bytes(RHS)
    x, _ = solved(folder, "--matrix=/dev/stdin", "--rhs=b", input=MATRIX.decode())
    assert np.allclose(x, SOLUTION)
    os.mkfifo(folder / "pipe")
    check_refused(folder, ["--matrix=pipe"], "a pipe that nothing is written to")
    result = show(Job.solve(folder, 2, [f"--matrix={folder}/pipe"]).finish(20))
    check_one_message(result, 2, "it is a pipe")


def test_symmetry_is_judged_at_any_scale_and_in_either_triangle(folder):
    (folder / "A").write_bytes(SYMMETRIC + b"2 2 4\n1 1 4\n2 1 -1\n1 2 -1\n2 2 3\n")
    check_refused(folder, ["--matrix=A"], "row 1, column 2 in both triangles", "ambiguous")

    def write(matrix):
        values = "".join(f"{value:.17g}\n" for value in matrix.T.flat)
        (folder / "A").write_text(f"%%MatrixMarket matrix array real general\n4 4\n{values}")
        return ["--matrix=A", "--max-iters=0"]

    plain = 4 * np.eye(4) - np.eye(4, k=1) - np.eye(4, k=-1)
    lopsided, rounded = plain.copy(), plain.copy()
    lopsided[1, 2] = -2
    rounded[1, 2] += 1e-9
    rounded[0, 2] = 1e-17
    scaling = np.outer([1e15, 1, 1, 1e15], [1e15, 1, 1, 1e15])
    for rescale in (lambda a: a + np.diag([0, 1e30, 1e30, 0]), lambda a: a * scaling):
        check_refused(folder, write(rescale(lopsided)), "row 2, column 3 differs")
        assert run(folder, *write(rescale(rounded))).returncode == 1
