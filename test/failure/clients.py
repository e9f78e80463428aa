"""Other people's code over the file cache: ROMIO's and MPICH's tests, HDF5 and PnetCDF."""

import os
import re
import shutil
import subprocess

from caches import mount_small
from checks import SOURCE, show
from scribes import esr, preloaded

from esrtools import hosts, slurm
from esrtools.job import Job, Unavailable

# The ranks and the arguments of ROMIO's C tests that check a result.
ROMIO_TESTS = {
    **dict.fromkeys(["error", "status"], "1 -fname file"),
    **dict.fromkeys(["i_noncontig", "noncontig", "noncontig_coll"], "2 -fname file"),
    **dict.fromkeys(["simple", "psimple", "async", "async-multiple", "excl"], "4 -fname file"),
    **dict.fromkeys(["atomicity", "coll_test", "file_info", "misc", "creat_excl"], "4 -fname file"),
    **dict.fromkeys(["noncontig_coll2", "shared_fp", "ordered_fp", "split_coll"], "4 -fname file"),
    **dict.fromkeys(["aggregation2", "hindexed", "darray_read"], "4 file"),
    "aggregation1": "4 -h -f file",
    "types_with_zeros": "2 file",
    "external32": "1",
}


def settings(pools, **hints):
    hints["directory"] = pools
    return [*preloaded(), *(f"ESR_CACHE_{name.upper()}={value}" for name, value in hints.items())]


def unpack_mpich(folder):
    fetch = [SOURCE / "tools/debian-source.sh", slurm.CACHE, "mpich"]
    package = subprocess.check_output(fetch, text=True).strip()
    [archive] = (name for name in os.listdir(package) if ".orig.tar" in name)
    parts = ["*/src/mpi/romio/test", *(f"*/test/mpi/{part}" for part in ("io", "util", "include"))]
    unpack = [
        "tar",
        "-xf",
        f"{package}/{archive}",
        "--no-same-owner",
        "--strip-components=1",
        "--wildcards",
        *parts,
    ]
    subprocess.run(unpack, cwd=folder, check=True)
    romio, suite = folder / "src/mpi/romio/test", folder / "test/mpi"
    (romio / "misc.c").write_text((romio / "misc.c.in").read_text().replace("@LL@", "lld"))
    # These give a type its bounds with markers that MPI 3 has removed.
    for path in romio.glob("*noncontig*.c"):
        resized = "MPI_Type_create_struct(1, b + 1, d + 1, t + 1, &newtype);"
        resized += "MPI_Type_create_resized(newtype, d[0], d[2] - d[0], &newtype);"
        text = path.read_text().replace("MPI_Type_create_struct(3, b, d, t, &newtype);", resized)
        path.write_text(re.sub(r"\bMPI_[LU]B\b", "MPI_BYTE", text))
    (suite / "include/mpitestconf.h").write_text(
        "#define THREAD_PACKAGE_NAME THREAD_PACKAGE_NONE\n"
    )
    return romio, suite


def mpich_tests(folder):
    """Yields each one's name, ranks and command."""
    romio, suite = unpack_mpich(folder)
    tests = [(f"romio-{name}", romio / f"{name}.c", row) for name, row in ROMIO_TESTS.items()]
    for line in (suite / "io/testlist.in").read_text().splitlines():
        name, row = line.split(maxsplit=1)
        if "mem=" not in row and "large-count" not in row:
            tests.append((f"mpich-{name}", suite / f"io/{name}.c", row.replace("arg=", "")))
    compiler = [
        "mpicc",
        "-w",
        "-fpermissive",
        "--include=stdarg.h",
        "-DMPIO_USES_MPI_REQUEST",
        f"-I{suite}/include",
    ]
    helpers = [suite / f"util/{name}.c" for name in ("mtest", "mtest_single", "mtest_common")]
    subprocess.run([*compiler, "-c", *helpers], cwd=folder, check=True)
    for name, source, row in tests:
        command = [*compiler, "-o", folder / name, source, *folder.glob("*.o"), "-lm"]
        subprocess.run(command, check=True)
        ranks, *arguments = row.split()
        yield name, int(ranks), [str(folder / name), *arguments]


def passes(folder, ranks, command, launcher=()):
    shutil.rmtree(folder / "work", ignore_errors=True)
    (folder / "work").mkdir()
    result = Job(folder, ranks, command, [*launcher, "--wdir", str(folder / "work")]).finish(60)
    has_passed = result.status == 0 and not re.search(
        r"(?i)found [1-9]\d* error", result.stdout + result.stderr
    )
    return has_passed or not show(result)


def long_test_romio_tests_over_the_cache(folder):
    """Each that passes on Open MPI's own MPI-IO must pass with the cache."""
    pools = folder / "pools"
    tests = list(mpich_tests(folder))  # first, since the hosts' network reaches no mirror
    agent = hosts.make(folder, 2)
    outcomes = {}
    for name, ranks, command in tests:
        two_hosts = [*agent, *hosts.host_list(2, (ranks + 1) // 2)]
        outcomes[name] = (
            passes(folder, ranks, [*settings(""), *command]),
            passes(folder, ranks, [*settings(pools), *command]),
            passes(folder, ranks, [*settings(pools, mirrors=1, size="256K"), *command], two_hosts),
        )
        print(name, "plain, cached, on two hosts:", *outcomes[name], flush=True)
        shutil.rmtree(pools, ignore_errors=True)
    print(
        len(outcomes),
        "tests; passed:",
        [sum(column) for column in zip(*outcomes.values(), strict=True)],
    )
    assert sum(plain for plain, *_ in outcomes.values()) >= 40
    assert not [name for name, (plain, *cached) in outcomes.items() if plain and not all(cached)]


def check_client(folder, name, package):
    flags = subprocess.run(
        ["pkgconf", "--cflags", "--libs", package], capture_output=True, text=True, check=False
    )
    if flags.returncode != 0:
        raise Unavailable(f"{package} is not installed")
    two_hosts = hosts.launcher_options(folder, 2, 2)
    program, pools = folder / name, folder / "pools"
    mount_small(pools, "1G")
    source = SOURCE / f"test/clients/{name}.c"
    subprocess.run(
        ["mpicc", "-Wall", "-Wextra", "-Werror", "-o", program, source, *flags.stdout.split()],
        check=True,
    )

    def run(file, mode, before, launcher=()):
        command = [*before, str(program), str(folder / file), mode]
        return show(Job(folder, 4, command, launcher).finish(120)).stdout.endswith(
            f"{mode}: done\n"
        )

    assert run("plain", "write", settings(""))
    for launcher in ((), two_hosts):
        cached = settings(pools, mirrors=1)
        assert run("cached", "write", cached, launcher)
        assert (folder / "cached").read_bytes() == (folder / "plain").read_bytes()
        assert not run("cached", "die", cached, launcher)
        assert "is whole" in esr("inspect", pools).stdout
        assert not run("cached", "read", settings(""))
        assert run("cached", "read", cached, launcher)
        assert run("cached", "read", settings(""))
    subprocess.run(["umount", pools], check=True)


def long_test_hdf5_over_the_cache(folder):
    check_client(folder, "hdf5", "hdf5-openmpi")


def long_test_pnetcdf_over_the_cache(folder):
    check_client(folder, "pnetcdf", "pnetcdf")
