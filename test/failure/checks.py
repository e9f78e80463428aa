"""What the failure tests ask of a run."""

import os
import re
import shutil
from pathlib import Path

from esrtools import reference
from esrtools.job import Unavailable, has_device_memory, is_built_with, survives_failures

SOURCE = Path(__file__).parents[2]
TOLERANCE = 1e-8


def require_ulfm():
    if not survives_failures():
        raise Unavailable("this MPI has no ULFM, so a job cannot shrink")


def require_part(name):
    if not is_built_with(name):
        raise Unavailable(f"this build is without {name}")


def require_host_vectors():
    if has_device_memory():
        raise Unavailable("this build keeps its vectors on a device")


def require_program(name):
    if shutil.which(name) is None:
        raise Unavailable(f"{name} needs a part of Trilinos that this build lacks")
    return name


def shared_matrix(name):
    path = Path(os.environ["ESR_MATRIX_DIR"]) / f"{name}.mtx"
    if not path.exists():
        raise Unavailable(f"{path} is absent")
    return reference.from_file(path)


def readme_blocks(language):
    text = (SOURCE / "README.md").read_text()
    blocks = re.findall(rf"^```{language}\n(.*?)^```", text, re.MULTILINE | re.DOTALL)
    assert blocks
    return blocks


def show(result):
    print(f"status {result.status}\n{result.stdout}{result.stderr}", flush=True)
    return result


def check_answer(result, system, failure_free, tolerance=TOLERANCE):
    assert result.status == 0
    assert result.report["converged"]
    residual = system.residual(result.solution)
    bound = reference.residual_bound(
        system, result.solution, tolerance, failure_free["true_relative_residual"]
    )
    assert residual <= bound, (residual, bound)
    reported = result.report["true_relative_residual"]
    assert abs(reported - residual) <= 0.01 * residual + system.rounding_floor(result.solution)


def check_as_if_nothing_happened(report, failure_free):
    assert {recovery["method"] for recovery in report["recoveries"]} == {"exact"}
    expected = failure_free["iterations"]
    assert abs(report["iterations"] - expected) <= 0.03 * expected + 2, (report, expected)


def failed_ranks(report):
    return sorted(rank for recovery in report["recoveries"] for rank in recovery["failed_ranks"])


def check_one_message(result, status, text):
    assert result.status == status
    assert result.stderr.count(text) == 1
    assert not result.solution.exists()
