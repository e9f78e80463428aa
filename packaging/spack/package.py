"""A Spack recipe for a checkout of ESR. Untested: it has not been run under Spack."""

from spack.package import depends_on, variant, version
from spack_repo.builtin.build_systems.cmake import CMakePackage


class Esr(CMakePackage):
    """Iterative solvers for Trilinos that survive killed MPI ranks."""

    has_code = False  # `spack develop` or `spack dev-build` supplies it
    version("0.1.0")

    variant("shared", default=True, description="Build shared libraries")
    variant("pmdk", default=True, description="Keep pools with libpmemobj")
    variant("muelu", default=True, description="Offer MueLu as a preconditioner")
    variant("stratimikos", default=False, description="Offer the solver to Thyra")
    variant("petsc", default=False, description="Compare with PETSc in esr bench")
    variant("hypre", default=False, description="Compare with hypre in esr bench")

    depends_on("c", type="build")
    depends_on("cxx", type="build")
    depends_on("cmake@3.25:", type="build")
    depends_on("pkgconfig", type="build", when="+petsc")
    depends_on("openmpi")
    # Spack's Trilinos has no variant for Galeri, so `esr solve` may lack its problems.
    depends_on("trilinos@13.2: +mpi +belos +tpetra +ifpack2")
    depends_on("trilinos +muelu", when="+muelu")
    depends_on("trilinos +stratimikos +thyra", when="+stratimikos")
    depends_on("pmdk", when="+pmdk")
    depends_on("petsc +mpi", when="+petsc")
    depends_on("hypre@2.29: +mpi", when="+hypre")
    depends_on("xxhash")
    depends_on("isa-l")
    depends_on("blas")
    depends_on("cli11")
    depends_on("nlohmann-json")
    depends_on("libarchive@3.3.3:")
    depends_on("zlib-api")

    def cmake_args(self) -> list[str]:
        optional = ("pmdk", "muelu", "stratimikos", "petsc", "hypre")
        return [
            self.define("ESR_BUILD_TESTS", False),
            self.define_from_variant("BUILD_SHARED_LIBS", "shared"),
            *(self.define_from_variant(f"ESR_ENABLE_{name.upper()}", name) for name in optional),
        ]
