"""Compiles ESR's libraries with nvcc, for a Tpetra whose default node is CUDA.

No packaged Trilinos has CUDA, but its headers have the code for it. So the configuration headers
are shadowed by edited copies, and nothing is linked. Any warning fails.
"""

import argparse
import json
import os
import re
import shlex
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

INCLUDE = Path("/usr/include")
# The macros to define, in the header that has them.
SWITCHES = {
    "kokkos/KokkosCore_config.h": [
        "KOKKOS_ENABLE_CUDA",
        "KOKKOS_ENABLE_CUDA_LAMBDA",
        "KOKKOS_ARCH_HOPPER",
        "KOKKOS_ARCH_HOPPER90",
    ],
    "kokkos/desul/atomics/Config.hpp": ["DESUL_ATOMICS_ENABLE_CUDA"],
    "trilinos/TpetraCore_config.h": ["HAVE_TPETRA_INST_CUDA", "HAVE_TPETRA_CUDA"],
    "trilinos/Tpetra_KokkosClassic_DefaultNode_config.h": [
        "HAVE_TPETRA_DEFAULTNODE_CUDAWRAPPERNODE"
    ],
}
BACK_ENDS = {
    "Setup": "setup/Kokkos_Setup_Cuda.hpp",
    "Fwd": "fwd/Kokkos_Fwd_CUDA.hpp",
    "Declare": "decl/Kokkos_Declare_CUDA.hpp",
}
# The sources would compile for the host's node too, which would show nothing.
GUARD = """#include <Kokkos_Core.hpp>
#include <Tpetra_Map_fwd.hpp>
static_assert(std::is_same_v<Tpetra::Details::DefaultTypes::node_type::execution_space,
                             Kokkos::Cuda>);
"""


def shadow_headers(folder: Path) -> None:
    texts = {}
    for name, macros in SWITCHES.items():
        text = (INCLUDE / name).read_text()
        for macro in macros:
            text, count = re.subn(rf"/\* #undef {macro} \*/", f"#define {macro}", text)
            if count != 1:
                sys.exit(f"dev: {name} no longer has {macro}")
        texts[name] = text
    for part, header in BACK_ENDS.items():
        name = f"kokkos/KokkosCore_Config_{part}Backend.hpp"
        texts[name] = f"{(INCLUDE / name).read_text()}\n#include <{header}>\n"
    # A header finds those beside it before any others, so all are copied.
    for package in ("kokkos", "trilinos"):
        shutil.copytree(INCLUDE / package, folder / package, dirs_exist_ok=True)
    for name, text in texts.items():
        (folder / name).write_text(text)
    (folder / "guard.hpp").write_text(GUARD)


def command_for(entry: dict[str, str], cuda: Path, shadow: Path) -> list[str]:
    words = shlex.split(re.sub(r"-isystem ", "-isystem=", entry["command"]))
    flags = [word for word in words if word.startswith(("-D", "-I", "-isystem="))]
    flags = [re.sub(rf"={INCLUDE}/(kokkos|trilinos)", rf"={shadow}/\1", flag) for flag in flags]
    last_resort = f"-idirafter,{INCLUDE},-idirafter,{INCLUDE}/x86_64-linux-gnu"
    return [
        str(cuda / "bin/nvcc"),
        f"-ccbin={cuda}/bin/x86_64-conda-linux-gnu-g++",
        *["-std=c++17", "-x=cu", "-arch=sm_90", "--extended-lambda", "--Werror=all-warnings"],
        f"-Xcompiler=-fopenmp-simd,{last_resort}",
        *flags,
        f"--pre-include={shadow}/guard.hpp",
        *["-c", entry["file"], "-o", os.devnull],
    ]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cuda", type=Path, help="the folder that nvcc is installed in")
    parser.add_argument("build", type=Path, help="one that is configured with the preset staging")
    parser.add_argument("pattern", nargs="?", default="", help="only the files that match")
    arguments = parser.parse_args()
    shadow = arguments.build / "cuda-headers"
    shadow.mkdir(exist_ok=True)
    shadow_headers(shadow)
    entries = [
        entry
        for entry in json.loads((arguments.build / "compile_commands.json").read_text())
        if re.search("/packages/(linalg|solver|app|belos|stratimikos)/", entry["file"])
        and re.search(arguments.pattern, entry["file"])
    ]

    def compiles(entry: dict[str, str]) -> bool:
        status = subprocess.run(command_for(entry, arguments.cuda, shadow), check=False).returncode
        print("compiled" if status == 0 else "FAILED", entry["file"], flush=True)
        return status == 0

    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        results = list(pool.map(compiles, entries))
    return 0 if results and all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
