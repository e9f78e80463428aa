"""The programs and examples, as their users see them."""

import json
import os
import pty
import re
import subprocess
from xml.etree import ElementTree

import numpy as np
from checks import check_answer, require_ulfm, show
from rows import laplace

from esrtools import reference
from esrtools.job import Job, solve

SHARES_CORES = True


def test_events_and_summary_survive_rank_0(folder):
    require_ulfm()
    result = show(Job.solve(folder, 4, [*laplace().options, "--period=20", "--kill=0@33"]).finish())
    last = result.report["iterations"]
    assert [(event["event"], event["iteration"]) for event in result.events] == [
        ("start", 0),
        *(("iteration", j) for j in range(1, 34)),
        ("failure", result.report["recoveries"][0]["iteration"]),
        ("recovered", 20),
        *(("iteration", j) for j in range(21, last + 1)),
        ("done", last),
    ]
    assert result.events[-1]["residual"] <= 1e-8
    assert "rank 0 died at iteration 3" in result.stdout
    assert "\r" not in result.stdout
    assert "\x1e" not in result.stderr


def test_progress_line_on_a_terminal(_folder):
    ours, theirs = pty.openpty()
    command = ["esr-run", "-n", "2", "--", "esr", "solve", "--galeri=Laplace2D"]
    subprocess.run(command, stdin=subprocess.DEVNULL, stdout=theirs, check=True, timeout=60)
    assert re.search(r"\r\x1b\[Kiteration \d+ +residual", os.read(ours, 65536).decode())


def test_local_solve_that_does_not_converge(folder):
    require_ulfm()
    (folder / "list.yaml").write_text(
        "ESR:\n  Resilience:\n    Recovery Solver:\n      Maximum Iterations: 3\n"
    )
    system = laplace()
    options = [*system.options, f"--params={folder / 'list.yaml'}", "--state=directions"]
    failure_free = solve(folder, 4, options)
    result = show(Job.solve(folder, 4, [*options, "--kill=1@33"]).finish())
    check_answer(result, system, failure_free)
    assert [each["method"] for each in result.report["recoveries"]] == ["interpolated"]
    assert result.report["ranks_end"] == 3


def test_elasticity_moves_whole_nodes(folder):
    require_ulfm()
    options = ["--galeri=Elasticity3D", "--nx=9"]
    failure_free = solve(folder, 4, options)
    assert failure_free["entries"] == solve(folder, 1, options)["entries"]
    result = show(Job.solve(folder, 4, [*options, "--kill=1@15,2@30"]).finish())
    assert [each["method"] for each in result.report["recoveries"]] == ["exact", "exact"]
    assert abs(result.report["iterations"] - failure_free["iterations"]) <= 3
    assert result.report["ranks_end"] == 2
    assert result.report["true_relative_residual"] <= 2e-8
    assert np.allclose(np.loadtxt(result.solution, skiprows=2), 1, atol=1e-5)


def test_callback_copies_no_matrix(folder):
    require_ulfm()
    options = reference.galeri("Brick3D", 20, 20, 20).options
    replicated = solve(folder, 4, options)
    by_callback = solve(folder, 4, [*options, "--static=callback"])
    assert (
        replicated["redundant_bytes"] - by_callback["redundant_bytes"] > 8 * replicated["entries"]
    )


def test_solves_and_warns_once_where_it_cannot_recover(_folder):
    for launcher in [[], ["mpirun", "-n", "3", "--oversubscribe"]]:
        command = [*launcher, "esr", "solve", "--galeri=Laplace2D"]
        done = subprocess.run(command, capture_output=True, text=True, check=True, timeout=60)
        assert done.stdout.count("Converged") == 1
        assert done.stderr.count("cannot recover") == 1


def test_a_restart_does_not_kill_again(folder):
    system = laplace()
    failure_free = solve(folder, 4, system.options)
    job = Job.solve(folder, 4, [*system.options, "--kill=all@9"], ["--restarts=1"])
    result = show(job.finish())
    check_answer(result, system, failure_free)
    assert [event["event"] for event in result.events].count("start") == 2


def test_exit_statuses(folder):
    short = show(Job.solve(folder, 3, ["--galeri=Laplace2D", "--max-iters=3"]).finish())
    assert (short.status, short.report["reason"]) == (1, "maximum iterations")
    assert show(Job(folder, 2, ["true"]).finish()).status == 3
    assert show(Job(folder, 2, ["esr", "--version"]).finish()).status == 0


def test_the_period_follows_the_mean_time_between_failures(folder):
    require_ulfm()
    assert solve(folder, 2, ["--galeri=Laplace2D", "--nx=150", "--mtbf=1e-9"])["period"] == 4


def test_bench_and_plan(folder):
    command = ["esr", "bench", "speed", "--only=Brick", "--scale=0.2", "--repeats=1"]
    subprocess.run([*command, f"--slow={folder}", f"--out={folder}/out"], check=True)
    [group] = json.loads((folder / "out/bench.json").read_text())["suites"]["speed"]
    assert len(group["contenders"]) >= 5
    for contender in group["contenders"]:
        assert abs(contender["iterations"] - group["contenders"][0]["iterations"]) <= 1
        assert contender["true_relative_residual"] <= 1e-8
    assert ElementTree.parse(folder / "out/speed.svg").findall(".//{*}rect")
    assert [path.name for path in folder.iterdir()] == ["out"]
    assert "Recommended: " in subprocess.check_output(["esr", "plan", "--nodes=64"], text=True)


def test_the_plot_marks_the_failure(folder):
    require_ulfm()
    solve(folder, 3, [*laplace().options, "--kill=0@30", f"--plot={folder}/plot.svg"])
    labels = ElementTree.parse(folder / "plot.svg").findall(".//{*}text")
    assert "rank 0 died" in [label.text for label in labels]


def test_kmeans_example(folder):
    require_ulfm()

    def run(*kills):
        result = show(Job(folder, 5, ["kmeans", *map(str, kills)]).finish())
        assert result.status == 0
        first, *centres = result.stdout.splitlines()
        return first, np.array([line.split()[1:] for line in centres], dtype=float)

    first, centres = run()
    assert first == "finished on 5 ranks"
    assert np.allclose(centres, [[-2, -1], [3, -1], [-2, 4], [3, 4]], atol=0.05)
    first, after_kills = run(0, 1, 3, 1, 1, 2, 4, 9)
    assert first == "finished on 1 ranks"
    assert np.allclose(after_kills, centres, rtol=0, atol=2e-8)
