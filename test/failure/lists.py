"""Parameter files, preconditioners' own lists, and options that imply or exclude others."""

import re
import subprocess

from alone import GRID, check_refused, run, solved
from checks import show

from esrtools.job import Job, Unavailable, is_built_with

SHARES_CORES = True


def xml(*parameters, inside=()):
    """Each parameter is on a line of its own, from line 3 on."""
    lines = [f'<Parameter name="{n}" type="{t}" value="{v}"/>' for n, t, v in parameters]
    opening = "".join(f'<ParameterList name="{name}">' for name in ("ESR", *inside))
    closing = "</ParameterList>" * (1 + len(inside))
    return "\n".join([opening, '<!-- <Parameter name="old"/> -->', *lines, closing])


def given(folder, text):
    (folder / "list").write_text(text)
    return [*GRID, "--params=list"]


def preconditioner(kind, *lines):
    body = "".join(f"      {line}\n" for line in lines)
    return f"ESR:\n  Preconditioner:\n    Type: {kind}\n    Parameters:\n{body}"


def require_muelu():
    if not is_built_with("MueLu"):
        raise Unavailable("this build has no MueLu")


def test_a_number_in_a_list_is_read_whole_or_refused(folder):
    for text in [
        xml(("Convergence Tolerance", "double", "1.0d-8"), ("Maximum Iterations", "int", "1e4")),
        "ESR:\n  Convergence Tolerance: 1.0d-8\n  Maximum Iterations: !!int 1e4\n",
    ]:
        _, report = solved(folder, *given(folder, text))
        assert report["true_relative_residual"] < 1e-8

    deep = ("Preconditioner", "Parameters", "more")
    for kind, value in [
        ("double", "1,5e-8"),
        ("int", "1e-8"),
        ("int", "4294967297"),
        ("long long", "12 000"),
        ("bool", "ture"),
        ("Array(double)", "{1, 2 3}"),
    ]:
        options = given(folder, xml(("a", "int", "1"), ("b", kind, value), inside=deep))
        check_refused(folder, options, f'list, line 4: the parameter "b" is "{value}"')
    for value in ("!!double 1,5", "1,5"):
        options = given(folder, preconditioner("RILUK", f'"fact: relax value": {value}'))
        check_refused(folder, options, "list, line 5: ", '"1,5"')


def test_a_yaml_list_needs_no_name(folder):
    flat = "%YAML 1.1\n---\n# few\nConvergence Tolerance: 1.0e-5\nMaximum Iterations: 2\n...\n"
    assert "after 2 iterations" in run(folder, *given(folder, flat)).stdout
    options = given(folder, "Resilience:\n  Period: -7\n")
    check_refused(folder, options, 'line 2: the parameter "Resilience / Period" must be at least')


def test_ifpack2_takes_an_int_for_a_double_and_names_a_typo(folder):
    solved(folder, *given(folder, preconditioner("CHEBYSHEV", '"chebyshev: ratio eigenvalue": 20')))
    options = given(folder, preconditioner("RELAXATION", '"relaxation: sweep": 2'))
    check_refused(folder, options, "Ifpack2", '"relaxation: sweep"')


def test_muelu_gives_one_message(folder):
    require_muelu()
    solved(folder, *given(folder, preconditioner("MueLu", '"sa: damping factor": 1')))
    options = given(folder, preconditioner("MueLu", '"smoother: typ": CHEBYSHEV'))
    check_refused(folder, options, "MueLu", 'Did you mean "smoother: type"')
    text = preconditioner("MueLu", '"smoother: params":', '  "relaxation: sweep": 2')
    check_refused(folder, given(folder, text), "MueLu", '"relaxation: sweep"')

    (folder / "A").write_text(
        "%%MatrixMarket matrix array real symmetric\n3 3\n1\n-1\n0\n2\n-1\n1\n"
    )
    (folder / "b").write_text("%%MatrixMarket matrix array real general\n3 1\n1\n0\n-1\n")
    singular = [f"--matrix={folder}/A", f"--rhs={folder}/b", "--precond=amg"]
    result = show(Job.solve(folder, 2, singular).finish())
    [message] = [line for line in result.stderr.splitlines() if line.startswith("esr: ")]
    assert result.status == 3
    # Trilinos 17 factorises the coarsest level when it is built, and 13.2 when it is first used.
    version = subprocess.check_output(["esr", "--version"], text=True, timeout=60)
    early = int(re.search(r"Trilinos (\d+)", version)[1]) >= 17
    assert f"the preconditioner MueLu {'cannot be built' if early else 'failed'}" in message
    assert "Throw" not in result.stderr


def test_a_pool_implies_the_local_policy(folder):
    pool = ["--pool=pools", "--medium=file", "--keep-pools"]
    done = run(folder, *given(folder, "ESR:\n  Resilience:\n    Policy: In-RAM\n"), *pool)
    assert done.stderr.count("without an NVRAM policy: Directory, Medium, Keep Pools") == 1
    assert not (folder / "pools").exists()
    assert solved(folder, *GRID, *pool)[1]["persistent_bytes"] > 0
    check_refused(folder, [*GRID, "--mirrors=1"], "--pool")


def test_an_option_without_effect_is_one_warning(folder):
    options = [*GRID, "--nz=3", "--period=5", "--mtbf=9", "--state=full", "--recovery-precond=ilu"]
    result = show(Job.solve(folder, 2, options).finish())
    assert result.status == 0
    for name in (": --nz", ": Mean Time Between Failures", ": Recovery Solver"):
        assert result.stderr.count(name) == 1
    done = run(folder, *GRID, "--solver=checkpoint", "--pool=p", "--period=5", "--tolerate=2")
    assert done.returncode == 0
    assert done.stderr.endswith("with --solver=checkpoint: --tolerate\n")


def test_plan_refuses_what_is_no_number(_folder):
    for option in ("--rows=nan", "--node-mtbf=-NaN", "--iterations=inf"):
        done = subprocess.run(["esr", "plan", option], capture_output=True, text=True, check=False)
        assert (done.returncode, done.stdout) == (2, "")
        assert option.split("=")[0] in done.stderr
