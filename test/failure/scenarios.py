"""The table of failure scenarios. `{half}` is half the failure-free number of iterations."""

from pools import Resumes
from rows import Elasticity, MatchesBelos, Program, Stops, Survives, grid, laplace, matrix

SHARES_CORES = True
STATES = ["directions", "residual", "full"]
MATRICES = ["494_bus", "gr_30_30", "nos7", "bcsstk14", "ani4", "bodyy6"]
RECOVERY_STEPS = [
    *("revoke", "agree", "shrink", "regroup", "select", "assign", "rebuild", "fetch"),
    *("reform", "check", "protect-again", "commit"),
]

NO_FAILURE = [
    MatchesBelos("none-laplace", laplace, 0.01, 1),
    *(MatchesBelos(f"none-{name}", matrix(name), 0.03, 2) for name in MATRICES),
]

ONE_FAILURE = [
    *(
        Survives(f"{state}-period-{period}", "1@33", f"--state={state} --period={period}")
        for state in STATES
        for period in (1, 5)
    ),
    *(
        Survives(f"{name}-{state}", "2@{half}", f"--state={state} --period=5", system=matrix(name))
        for name in MATRICES
        for state in STATES
    ),
    Survives("rank-0", "0@33"),
    Survives("last-rank", "3@33"),
    Survives("at-the-start", "1@0"),
    Survives("at-a-generation", "1@20"),
    Survives("just-after-a-generation", "1@21"),
    Survives("in-the-final-agreement", "0@finish"),
    Survives("a-measured-period", "1@45,2@58", "--period=0 --mtbf=0.01"),
    Survives("no-preconditioner", "1@33", "--precond=none --state=directions"),
    Survives("chebyshev", "1@13", "--precond=chebyshev --period=5"),
    *(
        Survives(
            f"{kind}-on-a-new-partition",
            "1@{half}",
            f"--precond={kind} --period=2",
            method="restart",
            most_iterations=1.5,
        )
        for kind in ("ilu", "amg")
    ),
    Elasticity("elasticity-with-ilu", "ilu", "restart", 1.5),
    Elasticity("elasticity-with-amg", "amg", "restart", 1.5),
    *(
        Survives(
            f"local-solve-with-{kind}", "1@33", f"--recovery-precond={kind} --state=directions"
        )
        for kind in ("ilu", "chebyshev")
    ),
    Survives("static-data-from-a-callback", "1@33", "--static=callback"),
    Survives("a-callback-rounds-b-otherwise", "0@1", "--static=callback", 2, system=matrix("ani4")),
    Stops("in-the-set-up", "1@set-up", "before the first copies"),
    Stops("in-the-first-copy", "0@protect", "before the first copies"),
    Stops("without-a-policy", "1@33", "in a solve without copies", "--policy=none"),
    Stops("in-stock-belos", "1@33", "only --solver=esr can recover", "--solver=belos"),
    Stops("all-ranks", "all@33", "4 of 4 ranks ended before the program had finished"),
]

SEVERAL_FAILURES = [
    Survives(
        "three-at-once-then-two",
        "1@17,4@17,6@17,0@41,7@41",
        "--tolerate=3 --period=5",
        ranks=8,
    ),
    Survives("all-but-one-at-once", "0@33,1@33,3@33", "--tolerate=3"),
    Survives("one-by-one-to-a-single-rank", "0@12,2@31,3@50", "--period=5", recoveries=3),
    *(
        Survives(
            f"again-in-{step}", f"1@33,0@{step}", f"--tolerate=2 --state={state}", recoveries=1
        )
        for step in RECOVERY_STEPS
        for state in ["full" if step in ("select", "fetch", "protect-again") else "directions"]
    ),
    Survives("more-ranks-than-rows", "0@1,4@2", "--period=1", 6, system=grid("Laplace1D", 5)),
    Survives("only-a-rank-without-rows", "5@1", "--period=1", 6, system=grid("Laplace1D", 5)),
    Stops("past-the-tolerance", "1@33,3@33", "Tolerated Failures = 2 would have kept them"),
    Survives("past-it-with-a-callback", "1@33,3@33", "--static=callback", method="interpolated"),
    Survives("past-it-with-a-and-b-intact", "1@33,2@33", method="interpolated", on_devices="exact"),
    Survives(
        "far-past-it-with-a-spare",
        "0@33,1@33,2@33",
        "--static=callback --spares=1",
        ranks=5,
        method="interpolated",
    ),
]

SPARES = [
    Survives("spare-keeps-ilu-exact", "1@23", "--precond=ilu --spares=1", 5, survivors=4),
    Survives("spare-for-rank-0", "0@33", "--spares=2 --state=directions", 5, survivors=3),
    Survives("spares-run-out", "1@12,2@45", "--spares=1", 5, recoveries=2),
    Survives("spare-dies-waiting", "4@standby,1@33", "--spares=2", 6, idle=(4,)),
    Survives("spare-dies-at-work", "1@12,4@45", "--spares=1", 5, recoveries=2),
    Survives("spare-dies-joining", "1@33,4@rebuild", "--spares=2", 6, recoveries=1),
    Survives("spare-dies-regrouping", "1@33,4@regroup", "--spares=1", 5),
    Stops("the-last-worker-dies-too", "0@33,1@shrink", "ended before the program", "--spares=1", 3),
    Stops("too-many-for-a-spare", "1@33,3@33", "every copy", "--spares=1", 5),
    Stops("only-a-spare-is-left", "0@33,1@33", "ended before the program", "--spares=1", 3),
]

NODES = [
    Survives("node", "2@33,3@33", "--domain=node", 6, hosts=3),
    Survives("node-after-node", "0@12,1@12,4@45,5@45", ranks=6, hosts=3),
    Stops("node-with-copies-by-rank", "0@33,3@33", "every copy", "--domain=rank", 6, hosts=3),
]

LOCAL = "--policy=local --pool={folder}/pools --period=5"
REMOTE = "--policy=remote --pool={folder}/pools --period=5"

IN_POOLS = [
    *(
        Survives(f"local-three-of-four-{state}", "0@33,1@33,3@33", f"{LOCAL} --state={state}")
        for state in STATES
    ),
    *(
        Survives(f"remote-{state}", "0@33,2@33", f"{REMOTE} --state={state}", 5, survivors=2)
        for state in STATES
    ),
    Survives("local-every-iteration", "1@33,2@50", f"{LOCAL} --state=directions --period=1"),
    Survives("local-file-with-a-spare", "1@33", f"{LOCAL} --medium=file --spares=1", 5, 4),
    Survives("local-with-static-data-in-ram", "1@33", f"{LOCAL} --static=replicated"),
    Survives("local-again-in-protect-again", "1@33,0@protect-again", LOCAL),
    Survives("local-again-in-commit", "1@33,0@commit", LOCAL),
    Survives("invariant-two-of-four", "0@33,2@33,3@50", f"{LOCAL} --consistency=invariant"),
    Resumes("invariant-resumes-on-3", "--policy=local --consistency=invariant --check-period=7"),
    Resumes("local-resumes-on-3", "--policy=local"),
    Resumes("local-resumes-on-6", "--policy=local", second=6),
    Resumes("local-resumes-on-1", "--policy=local --medium=file", second=1),
    Resumes("local-window-resumes", "--policy=local --transport=one-sided"),
    Resumes("local-resumes-with-other-ilu", "--policy=local --precond=ilu", exactly=False),
    Resumes("remote-resumes-on-3", "--policy=remote"),
    Resumes("remote-resumes-on-6", "--policy=remote --storage-ranks=2", second=6),
]

PROGRAMS = [
    Program("comm", "KillJob.TheInnermostRunHandlesAFailure", 4, 3),
    Program("comm", "KillJob.AFailureBeforeAnInnerRunStaysWithTheOuter", 4, 3),
    Program("comm", "KillJob.AFailureReachesThoseThatWaitOnADerivedCommunicator", 4, 3),
    Program("comm", "KillJob.ASpareIsDraftedIntoALaterRun", 3, 2),
    Program("storage", "KillCheckpoints.AnEarlierHandlerStillGetsOtherFaults", 2, 2),
    Program("storage", "KillStore.RepairsCarryTwoReplicasDownToOneRank", 5, 1),
    Program("storage", "KillStore.LosingEveryCopyIsTheSameErrorOnAllSurvivors", 4, 2),
    Program("storage", "KillStore.UnchangedBlocksKeepTheirCopiesUnderOtherNumbers", 6, 2),
    Program("storage", "KillStore.ADraftedSpareLoadsWithAnEmptyStore", 4, 3),
    Program("storage", "KillStore.ASubmitThatIsCutShortLeavesThePreviousVersionWhole", 5, 2),
    Program("belos", "KillPoolsOfAContext.ASolveThatIsRepeatedAfterADeathResumes", 4, 3),
    Program("belos", "KillPoolsOfAContext.PartsOfACommitAreRefusedAfterADeathToo", 4, 3),
    Program("belos", "KillSolver.AnUnpreparedCallerGetsAnExceptionThatCarriesTheSolution", 4, 3),
    Program("belos", "KillSolver.TheOutcomesProblemSolvesAgainAndSurvivesAgain", 4, 2),
    Program("belos", "KillSolver.DirectionsWithAPreconditionerGivenAsAMatrix", 4, 3),
    Program("belos", "KillSolver.TheRowMapDiffersFromTheDomainMap", 4, 3),
    Program("belos", "KillSolver.ARankWithoutRowsAdoptsSome", 4, 3),
    Program("belos", "KillSolver.OneColumnHasConvergedBefore", 4, 3),
    Program("belos", "KillSolver.TheCallersIfpack2ObjectIsRebuilt", 4, 3),
    Program("belos", "KillSolver.AnUnknownPreconditionerGivesWayToJacobi", 4, 3),
    Program("belos", "KillSolver.CallbacksRebuildTheSystemAndThePreconditioner", 4, 3),
    Program("belos", "KillSolver.ACallbackThatGivesAnotherSystemIsCaught", 4, 3),
    Program("belos", "KillSolver.TheCallersChebyshevStaysTheSameOperator", 4, 3),
    Program("belos", "KillSolver.InsideAPreconditionerOnItsOwnCommunicator", 4, 3),
    Program("belos", "KillSolver.MueLusGeometryMovesWithTheRows", 4, 3, "MueLu"),
    Program("belos", "KillSolver.AMatrixFreeOperatorIsRebuiltByItsCallback", 4, 3),
    Program("belos", "KillSolver.ValuesChangedInPlaceAreNeverRestoredStale", 4, 3),
    Program("belos", "KillSolver.ASolverOnAnotherCommunicatorIsNotDisturbed", 4, 3),
    Program("belos", "KillDropIn.TheGenerationAfterAFailedAuditRecoversExactly", 4, 3),
    Program("belos", "KillKeptData.AFailureOutsideTheIterationsReturnsAllRanksToOneVersion", 5, 2),
    Program("belos", "KillKeptData.ARescuedSolveBringsItAlongAndGivesXItsSolution", 5, 3),
    Program("belos", "KillKeptData.SparesReplaceEveryRankThatCommitted", 4, 2),
    Program("belos", "KillKeptData.ComesBackFromThePoolsWhenEveryCopyInRamIsLost", 4, 1),
    Program("belos", "KillKeptData.LosingEveryCopyNamesTheSetting", 4, 2),
    Program("storage", "KillCheckpointLevels.AStorageRankThatHasDiedIsAFailureOnAll", 5, 4),
    Program("solver", "KillSchema.RecoveryNeedsNothingElse", 3, 2),
    Program("stratimikos", "KillStratimikos.TheOutcomeComesThroughThyra", 4, 3),
    Program("belos", "KillContext.OneSpareJoinsASolveAndAnotherTheApplication", 5, 3),
]

TABLE = [*NO_FAILURE, *ONE_FAILURE, *SEVERAL_FAILURES, *SPARES, *NODES, *IN_POOLS, *PROGRAMS]
