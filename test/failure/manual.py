"""What the README and doc/ tell a user to run. installs.py has the README's CMake commands."""

import os
import re
import shlex
import subprocess
import sys

from checks import SOURCE, readme_blocks, show

from esrtools.job import Job, Unavailable, survives_failures


def test_minimal_example_is_the_readmes(folder):
    result = show(Job(folder, 3, ["minimal"]).finish())
    assert result.status == 0
    assert result.stdout.startswith("converged on 3 ranks")
    example = (SOURCE / "example/minimal/main.cpp").read_text()
    lines = [line.strip() for line in example.split("\n")]
    for snippet in readme_blocks("cpp"):
        assert all(line in lines for line in snippet.splitlines())
    project = (SOURCE / "example/minimal/CMakeLists.txt").read_text()
    for snippet in readme_blocks("cmake"):
        assert all(line in project for line in snippet.splitlines())


def test_readme_commands(folder):
    if "ESR_TOOLCHAIN" not in os.environ:
        raise Unavailable("these tests were not started by ./dev")
    blocks = [block for block in readme_blocks("sh") if not block.startswith("cmake ")]
    outputs = []
    for line in "".join(blocks).splitlines():
        program, *arguments = shlex.split(line, comments=True)
        if arguments == ["test"]:
            arguments += ["-R", "^comm.1$"]  # All of it would include this test.
        if "--kill" in line and not survives_failures():
            continue
        command = [SOURCE / program, *arguments]
        outputs.append(subprocess.check_output(command, cwd=folder, text=True))
    output = "".join(outputs)
    assert "100% tests passed" in output
    assert "converged on 4 ranks" in output
    check_demo(output)
    if survives_failures():
        assert "rank 1 died" in (folder / "residuals.svg").read_text()


def check_demo(output):
    if not survives_failures():
        assert re.search(r"resumed from +- +[46]0\n", output)
        return
    assert "--method=gmres --kill" in output
    assert len(re.findall(r"ranks +4 -> 4 +4 -> 3\n", output)) == 2
    assert len(re.findall(r"recovery +- +exact\n", output)) == 2


def test_demo(_folder):
    check_demo(subprocess.check_output([sys.executable, "-m", "esrtools.demo"], text=True))


def test_the_parameters_page_is_current(_folder):
    page = subprocess.check_output(["esr", "parameters"], text=True)
    assert "| `Tolerated Failures` | 1 |" in page
    assert (SOURCE / "doc/parameters.md").read_text() == page, "esr parameters > doc/parameters.md"


def test_links_lead_somewhere(_folder):
    for page in [SOURCE / "README.md", *SOURCE.glob("doc/*.md")]:
        for path, anchor in re.findall(r"\]\(([^)# ]*)#?([^) ]*)\)", page.read_text()):
            target = page.parent / path if path else page
            assert target.exists(), (page, path)
            if anchor:
                titles = re.findall(r"^#+ (.*)", target.read_text().lower(), re.MULTILINE)
                anchors = [re.sub(r"[^\w -]", "", title).replace(" ", "-") for title in titles]
                assert anchor in anchors, (page, path, anchor)
