"""Runs programs under esr-run, and kills their ranks from outside."""

import contextlib
import functools
import json
import os
import select
import signal
import subprocess
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

Json = dict[str, Any]


class Unavailable(Exception):
    """This machine or toolchain cannot do what was asked."""


def descendants(parent: int) -> Iterator[int]:
    for task in Path(f"/proc/{parent}/task").glob("*/children"):
        with contextlib.suppress(OSError):
            for child in map(int, task.read_text().split()):
                yield child
                yield from descendants(child)


def world_rank(process: int) -> int | None:
    with contextlib.suppress(OSError):
        for variable in Path(f"/proc/{process}/environ").read_bytes().split(b"\0"):
            if variable.startswith(b"OMPI_COMM_WORLD_RANK="):
                return int(variable.split(b"=")[1])
    return None


@dataclass
class Result:
    status: int | None  # None if the job had to be ended for taking too long
    stdout: str
    stderr: str
    seconds: float
    report: Json | None
    events: list[Json]
    solution: Path


class Job:
    """One launch, whose files are in `folder`. It signals only processes that it started."""

    def __init__(
        self, folder: Path, ranks: int, program: Sequence[str], launcher: Sequence[str] = ()
    ) -> None:
        self.folder = folder
        self.started = time.monotonic()
        self._ranks: dict[int, int] = {}
        with (folder / "stdout").open("w") as out, (folder / "stderr").open("w") as err:
            self.process = subprocess.Popen(
                ["esr-run", "-n", str(ranks), *launcher, "--", *program],
                stdin=subprocess.DEVNULL,
                stdout=out,
                stderr=err,
            )
        self._handle = os.pidfd_open(self.process.pid)

    @classmethod
    def solve(
        cls, folder: Path, ranks: int, options: Sequence[str], launcher: Sequence[str] = ()
    ) -> "Job":
        files = {"out": "x.mtx", "report": "report.json", "events": "events.jsonl"}
        for name in files.values():
            (folder / name).unlink(missing_ok=True)
        outputs = [f"--{option}={folder / name}" for option, name in files.items()]
        return cls(folder, ranks, ["esr", "solve", *outputs, *options], launcher)

    def events(self) -> list[Json]:
        path = self.folder / "events.jsonl"
        lines = path.read_text().split("\n")[:-1] if path.exists() else []
        return [json.loads(line) for line in lines]

    def _sleep(self, seconds: float) -> bool:
        """True, and at once, when the launcher has ended."""
        return bool(select.select([self._handle], [], [], seconds)[0])

    def wait_until(self, condition: Callable[[], object], seconds: float = 60) -> bool:
        """False if the job or the time ends first."""
        deadline = time.monotonic() + seconds
        while not condition():
            if self.process.poll() is not None or time.monotonic() > deadline:
                return False
            self._sleep(0.001)
        return True

    def wait_for_event(self, name: str) -> bool:
        path = self.folder / "events.jsonl"
        return self.wait_until(lambda: path.exists() and f'"event":"{name}"' in path.read_text())

    def wait_for_progress(self, condition: Callable[[Json], bool]) -> bool:
        """Looks at the newest event only, so as to keep up with a fast solve."""

        def holds() -> bool:
            with (self.folder / "events.jsonl").open("rb") as file:
                file.seek(max(0, file.seek(0, os.SEEK_END) - 512))
                lines = file.read().split(b"\n")
            return len(lines) > 1 and condition(json.loads(lines[-2]))

        return self.wait_until(holds)

    def count_iterations(self) -> int:
        return (self.folder / "events.jsonl").read_text().count('"event":"iteration"')

    def find_ranks(self) -> list[int]:
        """Keeps a handle on each rank's process, which cannot come to mean another process."""
        for process in descendants(self.process.pid):
            rank = world_rank(process)
            if rank is not None and rank not in self._ranks:
                with contextlib.suppress(ProcessLookupError):
                    self._ranks[rank] = os.pidfd_open(process)
        return sorted(self._ranks)

    def signal_rank(self, rank: int, number: int = signal.SIGKILL) -> bool:
        """False if that rank is not running."""
        if rank not in self._ranks:
            self.find_ranks()
        try:
            signal.pidfd_send_signal(self._ranks[rank], number)
        except (KeyError, ProcessLookupError):
            return False
        return True

    def has_ended(self, rank: int, seconds: float = 10) -> bool:
        return bool(select.select([self._ranks[rank]], [], [], seconds)[0])

    def __del__(self) -> None:
        if self.process.poll() is None:
            self.process.terminate()
        for handle in [self._handle, *self._ranks.values()]:
            os.close(handle)

    def finish(self, seconds: float = 60) -> Result:
        status: int | None = None
        if self._sleep(seconds):
            status = self.process.wait()
        else:
            for process in [*descendants(self.process.pid), self.process.pid]:
                with contextlib.suppress(ProcessLookupError):
                    os.kill(process, signal.SIGKILL)
            self.process.wait()
        report = self.folder / "report.json"
        errors = (self.folder / "stderr").read_text(errors="replace")
        # A rank that a sanitizer ends would pass for one more failure that was survived.
        if "AddressSanitizer" in errors or ": runtime error: " in errors:
            raise RuntimeError(errors)
        return Result(
            status,
            (self.folder / "stdout").read_text(errors="replace"),
            errors,
            time.monotonic() - self.started,
            json.loads(report.read_text()) if report.exists() else None,
            self.events(),
            self.folder / "x.mtx",
        )


def solve(folder: Path, ranks: int, options: Sequence[str], seconds: float = 120) -> Json:
    """The report of a solve that must converge."""
    result = Job.solve(folder, ranks, options).finish(seconds)
    if result.status != 0 or result.report is None:
        raise RuntimeError(f"esr solve {' '.join(options)}: {result.status}\n{result.stderr}")
    return result.report


def survives_failures() -> bool:
    """Whether the MPI on PATH has ULFM."""
    if "ESR_MPI_HAS_ULFM" in os.environ:  # ctest knows, and asking takes time
        return os.environ["ESR_MPI_HAS_ULFM"] == "1"
    components = subprocess.run(["ompi_info"], capture_output=True, text=True, check=True).stdout
    return "ftagree" in components


@functools.cache
def is_built_with(part: str) -> bool:
    return f"with {part}" in subprocess.check_output(["esr", "--version"], text=True)


@functools.cache
def has_device_memory() -> bool:
    return is_built_with("device memory")
