"""Power failures, for which a preloaded library keeps what was flushed; and the arrays in pools."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import numpy as np
from checks import require_part, require_program

SHARES_CORES = True
NEVER = 2**62


class Power:
    """For the pools and the files in two folders."""

    def __init__(self, folder):
        require_part("PMDK")
        self.pools, self.disk, self.shadows = (folder / n for n in ("pools", "disk", "shadows"))
        for each in (self.pools, self.disk, self.shadows):
            shutil.rmtree(each, ignore_errors=True)
            each.mkdir()

    def failing_at(self, event, *libraries):
        """What to put before a command."""
        np.array([0, event], dtype=np.int64).tofile(self.shadows / "events")
        preloaded = [Path(os.environ["ESR_BUILD_DIR"], "test/libpowercut.so"), *libraries]
        return [
            *("env", "PMEM_IS_PMEM_FORCE=1", f"LD_PRELOAD={':'.join(map(str, preloaded))}"),
            f"ASAN_OPTIONS={os.environ.get('ASAN_OPTIONS', '')}:verify_asan_link_order=0",
            *(f"POWER_SHADOWS={self.shadows}", f"POWER_DISK={self.disk}"),
        ]

    def events(self):
        return int(np.fromfile(self.shadows / "events", dtype=np.int64)[0])

    def tear(self):
        """Of what a pool has not made to last, only the first word is lost."""
        for path in self.pools.rglob("*.pool"):
            shadow = self.shadows / str(path.stat().st_ino)
            now, lasting = (np.fromfile(each, dtype=np.uint64) for each in (path, shadow))
            first = np.flatnonzero(now[: len(lasting)] != lasting)[:1]
            now[first] = lasting[first]
            now.tofile(path)
            now.tofile(shadow)

    def lose(self, random, chance):
        """Each word of a pool and each block of a file that had not been made to last."""
        files = [(path, 8) for path in self.pools.rglob("*.pool")]
        files += [(path, 4096) for path in self.disk.iterdir() if path.is_file()]
        for path, unit in files:
            shadow = self.shadows / str(path.stat().st_ino)
            now = np.fromfile(path, dtype=np.uint8)
            lasting = np.fromfile(shadow, dtype=np.uint8) if shadow.exists() else now[:0]
            size = len(lasting) if unit > 8 and random.random() < chance else len(now)
            now, lasting = (np.pad(a, (0, max(0, size - len(a))))[:size] for a in (now, lasting))
            differing = np.flatnonzero(now != lasting)
            lost = differing[(random.random(size // unit + 1) < chance)[differing // unit]]
            now[lost] = lasting[lost]
            if len(lost) or size != path.stat().st_size:
                with path.open("r+b") as file:
                    file.write(now.tobytes())
                    file.truncate()
            now.tofile(shadow)


def runs_after_failures(folder, program, options, trials):
    """Yields the output of a run that follows two power failures."""
    random = np.random.default_rng(5)

    def run(power, event):
        command = [*power.failing_at(event), program, power.pools, *options]
        return subprocess.run(command, capture_output=True, text=True, check=False, timeout=60)

    power = Power(folder)
    yield run(power, NEVER).stdout
    events = power.events()
    for trial in range(trials):
        power = Power(folder)
        for most in (events, events // 3):
            run(power, random.integers(1, most + 1))
            power.lose(random, [1, 0.5, 0.001][trial % 3])
        last = run(power, NEVER)
        assert last.returncode == 0, last.stderr
        assert not list(power.pools.iterdir())
        yield last.stdout


def check_product(folder, trials):
    index = np.arange(96 * 96)
    a, b = ((index**2 % m % n).reshape(96, 96).T for m, n in ((1009, 7), (997, 5)))
    expected = (a @ b).T.flatten() @ (index % 101 + 1)
    counts = np.zeros(5, dtype=int)
    for output in runs_after_failures(folder, require_program("product"), ["96", "3"], trials):
        *numbers, weighted = map(int, re.findall(r"\d+", output))
        assert weighted == expected
        counts += numbers
    panels, whole, torn, corrected, computed = counts
    print(f"{panels=} {whole=} {torn=} {corrected=} {computed=}")
    assert counts.all()


def check_monte_carlo(folder, trials):
    undisturbed, *others = runs_after_failures(folder, "montecarlo", ["2000", "20"], trials)
    counts = [int(count) for count in re.findall(r"(\d+) times", undisturbed)]
    assert sum(counts) == 2000
    assert all(300 < count < 500 for count in counts)
    assert all(each.splitlines()[1:] == undisturbed.splitlines()[1:] for each in others)
    assert len({each.splitlines()[0] for each in others}) > trials / 2


def test_product_example_after_power_failures(folder):
    check_product(folder, 9)


def test_monte_carlo_example_after_power_failures(folder):
    check_monte_carlo(folder, 9)


def long_test_arrays_after_many_power_failures(folder):
    check_product(folder, 300)
    check_monte_carlo(folder, 300)
