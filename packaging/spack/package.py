"""Tarry's recipe for Spack 1.0. It builds a checkout: see docs/building.md."""
from spack_repo.builtin.build_systems.meson import MesonPackage

from spack.package import depends_on, license, requires, variant, version


class Tarry(MesonPackage):
    """Finds where the ranks of an MPI program wait, why, and what a fix would gain."""

    has_code = False

    license("BSD-3-Clause")
    version("0.1.0")
    variant("papi", default=False, description="Record PAPI counters")
    variant("opencl", default=True, description="Record OpenCL")
    requires("platform=linux")

    depends_on("c", type="build")
    depends_on("meson@1:", type="build")
    depends_on("pkgconfig", type="build")
    depends_on("python@3.8:", type="build")
    depends_on("mpi@3.1:")
    depends_on("otf2@3:")
    depends_on("elfutils")
    depends_on("libiberty+pic")
    depends_on("zstd")
    depends_on("xxhash@0.8:")
    depends_on("jansson")
    depends_on("libarchive")
    depends_on("libmicrohttpd")
    depends_on("opencl-c-headers@2020.12.18:", type="build", when="+opencl")
    depends_on("papi", when="+papi")

    def meson_args(self) -> list[str]:
        opencl = "enabled" if self.spec.satisfies("+opencl") else "disabled"
        return [f"-Dmpicc={self.spec['mpi'].mpicc}", f"-Dopencl={opencl}", "-Dtests=disabled"]
