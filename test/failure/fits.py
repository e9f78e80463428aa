"""Finite-element applications: their preconditioners, matrices, meshes and control flow."""

import difflib
import random
import re
import time

import numpy as np
import scipy
from checks import SOURCE, require_program, require_ulfm, show
from rows import Program

from esrtools.job import Job

SHARES_CORES = True

TABLE = [
    Program("belos", "KillMesh.StaysTogetherThroughARescuedSolve", 4, 3),
    Program("belos", "KillMesh.StaysTogetherThroughADeathInAssembly", 4, 3),
    Program("belos", "KillMesh.StaysTogetherThroughDeathsInARow", 6, 3),
    Program("belos", "KillMesh.StaysTogetherThroughADeathJustAfterARescuedSolve", 4, 2),
    Program("belos", "KillMesh.ASpareGetsAllThatTheDeadHad", 5, 4),
    Program("belos", "KillMesh.TheApplicationMayChooseTheOwners", 4, 3),
    Program("belos", "KillMesh.AGraphTiesItsRowsToItsDomain", 4, 3),
    Program("belos", "KillMesh.WithoutTieOrGraphTheGhostsAreAllThatTheDeadHad", 4, 3),
    Program("belos", "KillReentry.ASolveAtTheStartUpIsNotSkipped", 3, 2),
    Program("belos", "KillReentry.ASpareThatAnInnerSolveDraftsJoinsTheOuterOneToo", 4, 3),
    Program("belos", "KillMesh.TheGraphOfAnotherMapIsNotUsed", 4, 3),
    Program("belos", "KillMesh.BadCallsNameTheirCause", 4, 3),
    Program("belos", "KillReentry.TheRescuedWorkGoesToTheSameSystemAlone", 3, 2),
    Program("belos", "KillReentry.ASpareHelpsASolverThatItNeverMade", 4, 3),
    Program("belos", "KillReentry.EachSolveCommitsUntilTheApplicationDoes", 3, 2),
    Program("belos", "KillReentry.APreconditionerThatIsLostIsLeftToTheApplication", 3, 2),
    Program("belos", "KillReentry.CodeThatCatchesEverythingCannotCommitOrFinish", 4, 3),
    Program("belos", "KillReentry.AnExceptionAfterARescuedSolveStartsAgainButARealOneStays", 3, 2),
    Program("belos", "KillOtherObjects.ABlockMatrixComesBackWithWholeBlocksAndItsRelaxation", 4, 3),
    Program(
        "belos", "KillOtherObjects.AnyRowMatrixIsProtectedAndMayHaveAListedPreconditioner", 4, 3
    ),
    Program("belos", "KillOtherObjects.OwnMueLuIsRebuiltWithItsRepartitioning", 4, 2, "MueLu"),
    Program("belos", "KillOtherObjects.MueLuFromTheListMayRepartition", 4, 2, "MueLu"),
    Program("stratimikos", "KillStratimikos.AScaledMatrixIsProtected", 3, 2),
    Program("stratimikos", "KillFactory.MueLuIsRebuilt", 5, 3),
    Program("stratimikos", "KillFactory.Ifpack2IsRebuilt", 5, 3),
]


def test_deaths_are_told_and_one_after_the_end_is_no_fault(folder):
    require_ulfm()
    case = "--gtest_filter=KillReentry.OneRankAbortsAndAnotherDiesAfterTheEnd"
    result = show(Job(folder, 4, ["test_belos", case], ["--finish-timeout=1"]).finish())
    assert (result.status, result.stdout.count(" passed\n")) == (0, 2)
    assert result.stderr.count("ESR: rank 1 died of signal 6 (Aborted). run() starts again") == 1
    assert "rank 3 died after Context::run() had ended" in result.stderr


def test_the_fe_driver_needs_at_most_12_lines(_folder):
    stock, resilient = (
        [line.strip() for line in (SOURCE / "example/fe" / name).read_text().splitlines()]
        for name in ("stock.cpp", "resilient.cpp")
    )
    assert 0 < sum(line.startswith("+") for line in difflib.ndiff(stock, resilient)) <= 12


def bratu_norm(side=64, strength=6):
    line = scipy.sparse.diags([-1.0, 2.0, -1.0], [-1, 0, 1], (side, side))
    laplacian = scipy.sparse.kronsum(line, line, format="csc")
    u = np.zeros(side * side)
    for _ in range(8):
        source = strength / (side + 1) ** 2 * np.exp(u)
        jacobian = laplacian - scipy.sparse.diags(source)
        u -= scipy.sparse.linalg.spsolve(jacobian, laplacian @ u - source)
    return np.linalg.norm(u)


def test_nox_example(folder):
    require_ulfm()
    job = Job(folder, 4, [require_program("bratu"), "--spares=1", "--steps=8"])
    for victim, step in [(0, 1), (2, 4)]:
        assert job.wait_until(lambda at=step: f"step {at} " in (folder / "stdout").read_text())
        time.sleep(random.uniform(0, 0.05))
        assert job.signal_rank(victim)
    result = show(job.finish())
    assert result.status == 0
    assert re.findall(r"ESR: rank (\d) died of signal 9", result.stderr) == ["0", "2"]
    [norm] = re.findall(r"step 8 on 2 ranks has norm (.*)", result.stdout)
    assert abs(float(norm) / bratu_norm() - 1) < 1e-8
