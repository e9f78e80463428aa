"""Plans for the program `scribe`, and what a file must hold after one."""

import os
import subprocess
from pathlib import Path

import numpy as np
from checks import show

from esrtools.job import Job, Unavailable

MIB = 2**20


def library():
    path = Path(os.environ["ESR_BUILD_DIR"], "packages/mpiio/libesr_mpiio.so")
    if not path.exists():
        raise Unavailable("this build has no shared libraries")
    return path


def preloaded():
    sanitizer = f"ASAN_OPTIONS={os.environ.get('ASAN_OPTIONS', '')}:verify_asan_link_order=0"
    return ["env", f"LD_PRELOAD={library()}", sanitizer]


def esr(*arguments, before=()):
    command = [*before, "esr", *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True, check=False, timeout=60)
    print(*arguments, "->", done.returncode, done.stdout, done.stderr)
    return done


class Plan:
    def __init__(self, ranks, file):
        self.ranks, self.file = ranks, file
        self.lines = []
        self.writes = {}
        self.view = None
        self.before = np.fromfile(file, dtype=np.uint8) if file.exists() else np.zeros(0, np.uint8)

    def add(self, *lines, rank=-1):
        self.lines += [(rank, line) for line in lines]
        return self

    def write(self, rank, offset, size, verb="write"):
        self.add(f"{verb} {offset} {size} {len(self.lines)}", rank=rank)
        self.writes[len(self.lines)] = (rank, offset, size, self.view)

    def draw_rounds(self, random, rounds, syncs=0.25):
        """Within a round the ranks write other bytes. Most writes have several homes."""
        for _ in range(rounds):
            block = int(random.choice([64, 5000, 300000]))
            self.view = (block, max(block * self.ranks, 100000), int(random.integers(MIB)))
            self.add("view {} {} {}".format(*self.view))
            room = 2 * MIB * block // self.view[1]
            for rank in random.permutation(3 * self.ranks) % self.ranks:
                size = 1 + random.integers(room >> random.choice([0, 0, 4, 8]))
                self.write(rank, random.integers(room), size)
            self.add("sync" if random.random() < syncs else "barrier", "barrier")
        return self

    def start(self, folder, pools, before=None, launcher=(), **hints):
        (folder / "plan").write_text("".join(f"{rank} {line}\n" for rank, line in self.lines))
        self.progress_file = folder / "progress"
        self.progress_file.write_bytes(bytes(4096))
        settings = [f"ESR_CACHE_{name.upper()}={value}" for name, value in hints.items()]
        program = [*(before or preloaded()), f"ESR_CACHE_DIRECTORY={pools}", *settings, "scribe"]
        files = map(str, (self.file, folder / "plan", self.progress_file))
        return Job(folder, self.ranks, [*program, *files], launcher)

    def run(self, *arguments, **options):
        result = show(self.start(*arguments, **options).finish())
        assert result.status is not None, "it hangs"
        return result

    def progress(self):
        return np.fromfile(self.progress_file, dtype=np.int64)[: self.ranks]

    def bytes_of(self, number):
        rank, offset, size, view = self.writes[number]
        places = offset + np.arange(size)
        if view:
            block, stride, start = view
            places = start + rank * block + places // block * stride + places % block
        return places, (1 + (number - 1 + np.arange(size)) % 251).astype(np.uint8)

    def apply(self, contents, number):
        places, values = self.bytes_of(number)
        if places[-1] >= len(contents):
            contents = np.pad(contents, (0, places[-1] + 1 - len(contents)))
        contents[places] = values
        return contents

    def contents_after(self, line):
        contents = self.before.copy()
        for number in self.writes:
            contents = self.apply(contents, number) if number <= line else contents
        return contents

    def check(self, failed=()):
        """The file has each write that had returned, and all or nothing of those under way."""
        found = np.fromfile(self.file, dtype=np.uint8) if self.file.exists() else self.before
        progress = self.progress()
        expected = self.before.copy()
        for number, (rank, *_) in self.writes.items():
            earlier = self.lines[progress[rank] : number - 1]
            under_way = number > progress[rank] and all(who not in (rank, -1) for who, _ in earlier)
            if under_way:
                places, values = self.bytes_of(number)
                under_way = places[-1] < len(found) and np.array_equal(found[places], values)
            if (number <= progress[rank] or under_way) and number not in failed:
                expected = self.apply(expected, number)
        assert len(found) == len(expected), (len(found), len(expected), progress)
        assert np.array_equal(found, expected), (np.flatnonzero(found != expected), progress)
