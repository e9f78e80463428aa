"""Runs `esr solve` as one process, which starts sooner than a job."""

import json
import subprocess

import numpy as np

GRID = ["--galeri=Laplace2D", "--nx=8"]


def run(folder, *options, **settings):
    """In `folder`. Warnings that this job cannot survive a failure are left out."""
    done = subprocess.run(
        ["esr", "solve", *options],
        cwd=folder,
        capture_output=True,
        text=True,
        timeout=30,
        check=False,
        **settings,
    )
    lines = done.stderr.splitlines(keepends=True)
    done.stderr = "".join(line for line in lines if "cannot recover" not in line)
    print(options, done.returncode, done.stdout[:500], done.stderr[:2000], flush=True)
    return done


def solved(folder, *options, **settings):
    """The solution and the report."""
    assert run(folder, *options, "--out=x", "--report=report", **settings).returncode == 0
    return np.loadtxt(folder / "x", skiprows=2), json.loads((folder / "report").read_text())


def check_refused(folder, options, *texts, status=2, **settings):
    done = run(folder, *options, **settings)
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (status, "", 1)
    for text in texts:
        assert text in done.stderr, text
