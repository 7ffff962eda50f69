"""Has CMake build the shared library into the Python package."""

import os
import re
import shlex
import subprocess
from pathlib import Path

from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext

ROOT = Path(__file__).resolve().parent


class BuildLibrary(build_ext):
    def get_ext_filename(self, name: str) -> str:
        return os.path.join(*name.split(".")) + ".so"  # It is not tied to a version of Python.

    def build_extension(self, extension: Extension) -> None:
        folder = Path(self.build_temp).resolve()
        options = ["-DCMAKE_BUILD_TYPE=Release", "-DYOLO_BUILD_CLI=OFF", "-DYOLO_INSTALL=OFF"]
        options += shlex.split(os.environ.get("CMAKE_ARGS", ""))
        subprocess.run(["cmake", "-S", ROOT, "-B", folder, *options], check=True)
        # A compiler may need a gigabyte, which is all that some boards have.
        gigabytes = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") >> 30
        usual = max(1, min(len(os.sched_getaffinity(0)), gigabytes))
        jobs = os.environ.get("CMAKE_BUILD_PARALLEL_LEVEL") or str(usual)
        build = ["cmake", "--build", str(folder), "--target", "yolo-shared", "--parallel", jobs]
        subprocess.run(build, check=True)
        target = Path(self.get_ext_fullpath(extension.name))
        target.parent.mkdir(parents=True, exist_ok=True)
        self.copy_file(str(folder / "libyolo.so"), str(target))


setup(
    version=re.findall(r"project\(yolo VERSION (\S+)", (ROOT / "CMakeLists.txt").read_text())[0],
    ext_modules=[Extension("yolo.libyolo", [])],
    cmdclass={"build_ext": BuildLibrary},
)
