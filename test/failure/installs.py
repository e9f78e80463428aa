"""Each way to get ESR gives an application outside the checkout that survives a kill."""

import os
import shutil
import subprocess
from pathlib import Path

from checks import SOURCE, check_one_message, readme_blocks, show

from esrtools.job import Job, Unavailable, survives_failures

SHARES_CORES = True
APPLICATION = SOURCE / "test/install/application"
GRID = "--galeri=Scattered3D"  # which needs no Galeri


def run(*command, **options):
    subprocess.run(command, check=True, **options)


def build_folder():
    return Path(os.environ["ESR_BUILD_DIR"])


def configure(folder, source, *options):
    shutil.copytree(source, folder / "source")
    command = ["cmake", "-S", folder / "source", "-B", folder / "build", *options]
    return subprocess.run(command, stderr=subprocess.PIPE, text=True, check=False)


def build(folder, source, *options):
    configured = configure(folder, source, *options)
    assert configured.returncode == 0, configured.stderr
    run("cmake", "--build", folder / "build", f"-j{os.cpu_count()}")
    return folder / "build"


def use_programs_in(folder):
    os.environ["PATH"] = f"{folder}:{os.environ['PATH']}"
    assert shutil.which("esr-run") == str(folder / "esr-run")


def check_survives(folder, built):
    victims = ["1"] if survives_failures() else []
    result = show(Job(folder, 3, [str(built / "survivor"), *victims]).finish())
    assert result.status == 0
    ranks, rows, error, residual = map(float, result.stdout.split())
    assert (ranks, rows) == (3 - len(victims), 1000)
    assert error < 1e-7
    assert residual < 2e-12


def check_prefix(folder, prefix):
    use_programs_in(prefix / "bin")
    check_survives(folder, build(folder / "app", APPLICATION, f"-DCMAKE_PREFIX_PATH={prefix}"))
    assert Job.solve(folder, 2, [GRID]).finish().status == 0


def package(folder, generator):
    run("cpack", "--config", build_folder() / "CPackConfig.cmake", "-G", generator, "-B", folder)


def clone(folder):
    if not (SOURCE / ".git").exists():
        raise Unavailable("the source is not a git checkout")
    run("git", "clone", "--quiet", SOURCE, folder / "clone")
    return folder / "clone"


def test_install(folder):
    run("cmake", "--install", build_folder(), "--prefix", folder / "first", stdout=subprocess.PIPE)
    prefix = (folder / "first").rename(folder / "moved")
    check_prefix(folder, prefix)
    built = build(folder / "example", SOURCE / "example/minimal", f"-DCMAKE_PREFIX_PATH={prefix}")
    result = show(Job(folder, 3, [str(built / "minimal")]).finish())
    assert result.status == 0
    assert result.stdout.startswith("converged on 3 ranks")


def long_test_tarball(folder):
    package(folder, "TGZ")
    [tarball] = folder.glob("esr-*.tar.gz")
    run("tar", "-xf", tarball, "-C", folder)
    prefix = folder / tarball.name.removesuffix(".tar.gz")
    check_prefix(folder, prefix)


def long_test_deb(folder):
    if shutil.which("dpkg-shlibdeps") is None:
        raise Unavailable("a .deb needs dpkg-dev")
    package(folder, "DEB")
    [deb] = folder.glob("esr_*.deb")
    needs = subprocess.check_output(["dpkg-deb", "--field", deb, "Depends"], text=True)
    assert "libtrilinos-tpetra" in needs
    assert "libarchive" in needs
    run("dpkg-deb", "--extract", deb, folder / "root")
    check_prefix(folder, folder / "root/usr")


def long_test_readme_build(folder):
    [script] = [block for block in readme_blocks("sh") if block.startswith("cmake ")]
    variables = {"TRILINOS": "/usr", "PREFIX": str(folder / "prefix")}
    variables["CMAKE_BUILD_PARALLEL_LEVEL"] = str(os.cpu_count())
    run("sh", "-ec", script, cwd=clone(folder), env=os.environ | variables)
    check_prefix(folder, folder / "prefix")


def long_test_fetched_static_and_without_optional_parts(folder):
    repository = clone(folder)
    tag = subprocess.check_output(["git", "-C", repository, "rev-parse", "HEAD"], text=True)
    options = [f"-DESR_URL=file://{repository}", f"-DESR_TAG={tag.strip()}"]
    options += [
        f"-DESR_ENABLE_{part}=OFF"
        for part in ("PMDK", "MUELU", "STRATIMIKOS", "PETSC", "HYPRE", "GALERI")
    ]
    built = build(folder / "fetching", APPLICATION, *options, "-DCMAKE_UNITY_BUILD=ON")
    use_programs_in(built / "_deps/esr-build/bin")
    check_survives(folder, built)

    prefix = folder / "prefix"
    run("cmake", "--install", built, "--prefix", prefix, stdout=subprocess.PIPE)
    assert list(prefix.glob("**/libesr_solver.a"))
    assert not list(prefix.glob("**/*.so"))
    check_prefix(folder, prefix)

    version = subprocess.check_output(["esr", "--version"], text=True)
    pools = ["--policy=local", f"--pool={folder}/pools"]
    for part, option in [
        ("PMDK", pools),
        ("PMDK", ["--solver=transactions", *pools[1:]]),
        ("MueLu", ["--precond=amg"]),
        ("PETSc", ["--solver=petsc"]),
        ("Galeri", ["--galeri=Laplace2D"]),
    ]:
        assert f"without {part}" in version
        result = show(Job.solve(folder, 2, [GRID, *option]).finish())
        check_one_message(result, 2, f"built without {part}")
    in_files = [GRID, *pools, "--medium=file"]
    assert Job.solve(folder, 2, in_files).finish().status == 0
    wanting = [f"-DCMAKE_PREFIX_PATH={prefix}", "-DESR_PARTS=stratimikos"]
    refused = configure(folder / "wanting", APPLICATION, *wanting)
    assert refused.returncode != 0
    assert "ESR was built without stratimikos" in refused.stderr
