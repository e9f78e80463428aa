"""Whole applications: the examples, and a program that was written for stock Belos."""

import random
import re
import shutil
import tempfile
import time
from pathlib import Path

import numpy as np
from checks import SOURCE, require_program, require_ulfm, show

from esrtools.campaign import FAST_FOLDER
from esrtools.job import Job

SHARES_CORES = True


def heat(folder, ranks, *options, steps=12):
    out = folder / "field.txt"
    out.unlink(missing_ok=True)
    program = [require_program("heat"), f"--steps={steps}", f"--out={out}", *options]
    result = show(Job(folder, ranks, program).finish())
    assert result.status == 0
    assert max(map(float, re.findall(r"true residual (.*)", result.stdout))) <= 1.5e-10
    return result.stdout, np.loadtxt(out)


def check_same_field(field, expected):
    """Each of up to 150 solves may be off by its tolerance of 1e-10."""
    assert expected.max() > 1
    assert np.linalg.norm(field - expected) <= 1e-9 * np.linalg.norm(expected)


def test_heat_example(folder):
    require_ulfm()
    _, expected = heat(folder, 2)
    kills = ["--kill-in-solve=0", "--kill-in-assembly=2"]
    for spares, ranks_end in [(0, 1), (2, 3)]:
        output, field = heat(folder, 3 + spares, f"--spares={spares}", *kills)
        assert output.endswith(f"finished on {ranks_end} ranks\n")
        check_same_field(field, expected)


def long_test_heat_example_killed_whole_goes_on_from_its_last_step(folder):
    _, expected = heat(folder, 2, steps=50)
    chance = random.Random(1)
    with tempfile.TemporaryDirectory(dir=FAST_FOLDER) as pools:
        late = show(Job(folder, 3, ["heat", f"--pool={pools}", "--kill-all-in-pass=3"]).finish())
        assert (late.status, steps_done(folder)) == (3, [0, 1])
        done = 1
        for ranks in (2, 3, 1, 2, 1):
            job = Job(folder, ranks, ["heat", f"--pool={pools}", f"--out={folder}/field.txt"])
            assert job.wait_until(lambda: len(steps_done(folder)) >= 3)
            job.find_ranks()
            time.sleep(chance.uniform(0, 0.2))
            for rank in range(ranks):
                job.signal_rank(rank)
            assert show(job.finish()).status == 3
            # A step counts from the commit that follows its line of output.
            assert steps_done(folder)[0] in (done, done + 1)
            done = steps_done(folder)[-1]
        _, field = heat(folder, 2, f"--pool={pools}", steps=50)
        assert steps_done(folder)[0] in (done, done + 1)
        assert not list(Path(pools).iterdir())
    check_same_field(field, expected)


def test_heat_example_goes_on_from_snapshots_alone_on_other_ranks(folder):
    _, expected = heat(folder, 2)
    with tempfile.TemporaryDirectory(dir=FAST_FOLDER) as root:
        options = [f"--pool={root}/pools", f"--snapshots={root}/shared"]
        killed = show(Job(folder, 3, ["heat", *options, "--kill-all-in-pass=3"]).finish())
        assert (killed.status, steps_done(folder)) == (3, [0, 1])
        shutil.rmtree(f"{root}/pools")
        _, field = heat(folder, 2, *options)
        assert steps_done(folder)[0] in (1, 2)
        assert not list(Path(root, "shared").iterdir())
    check_same_field(field, expected)


def steps_done(folder):
    return [int(step) for step in re.findall(r"step (\d+) done", (folder / "stdout").read_text())]


def test_stratimikos_example(folder):
    program = [require_program("from-xml"), str(SOURCE / "example/stratimikos/solver.xml")]
    result = show(Job(folder, 3, program).finish())
    assert result.status == 0
    assert result.stdout.startswith("ESR PCG: converged on 3 ranks")


def unchanged(folder, name, resilience="", victim=(), launcher=()):
    (folder / "list.xml").write_text(
        '<ParameterList><Parameter name="Convergence Tolerance" type="double" value="1e-10"/>'
        f'<ParameterList name="Resilience">{resilience}</ParameterList></ParameterList>'
    )
    program = ["unchanged", name, str(folder / "list.xml"), *victim]
    return show(Job(folder, 4, program, launcher).finish())


def test_a_program_for_stock_belos(folder):
    stock, ours = (
        unchanged(folder, name).stdout.split() for name in ("Pseudo Block CG", "ESR PCG")
    )
    assert abs(int(ours[0]) - int(stock[0])) <= 0.01 * int(stock[0]) + 1
    assert float(ours[1]) < 1e-6

    killed = unchanged(folder, "ESR PCG", victim=["2"])
    assert killed.status != 0
    assert not killed.stdout

    pools = (
        '<Parameter name="Policy" type="string" value="Local NVRAM"/><ParameterList name="NVRAM">'
        f'<Parameter name="Directory" type="string" value="{folder}/pools"/></ParameterList>'
    )
    restarted = unchanged(folder, "ESR PCG", pools, ["2"], ["--restarts=1"])
    assert restarted.status == 0
    assert "restart 1 of 1" in restarted.stderr
    assert float(restarted.stdout.split()[1]) < 1e-6
