# SPDX-License-Identifier: GPL-2.0-only
"""The programs that are compared, and the folder that they work in."""

import functools
import os
import shutil
from pathlib import Path

from harness import cache, host
from harness.source import Source

WORKLOADS = Path(__file__).parent / "workloads"

# All that bears on reading and recording stays in. The rest only takes time to build.
PERF_OPTIONS = (
    "BUILD_NONDISTRO=1 WERROR=0 NO_JEVENTS=1 NO_LIBPYTHON=1 NO_LIBPERL=1 NO_SLANG=1 NO_LIBBPF=1 "
    "NO_JVMTI=1 NO_LIBLLVM=1 NO_LIBDEBUGINFOD=1 NO_SHELLCHECK=1"
).split()


def perf_with_libbfd() -> Path:
    source = Source()

    def build(folder: Path) -> None:
        host.say("Building perf 6.12 with libbfd")
        host.run(["make", "-C", source.tree / "tools/perf", f"-j{os.cpu_count()}", f"O={folder}",
                  *PERF_OPTIONS, "perf"], env={"PATH": "/usr/bin:/bin"})
        if "libbfd" not in host.run(["ldd", folder / "perf"]):
            raise host.Failure("perf was built without libbfd. Install binutils-dev.")

    return cache.directory(source.home / f"perf-{cache.key(*PERF_OPTIONS)}", build) / "perf"


class Tools:
    def __init__(self, folder: Path) -> None:
        folder.mkdir(exist_ok=True)
        folder.chmod(0o755)
        self.folder = folder
        self.faultline = str(shutil.copy(host.CHECKOUT / "build/faultline", folder))
        self.samply = shutil.which("samply")
        self.env = {"PATH": os.environ["PATH"], "HOME": str(folder), "LC_ALL": "C"}

    @functools.cached_property
    def perfs(self) -> dict[str, str]:
        return {"perf 6.1": "/usr/bin/perf", "perf 6.12": str(perf_with_libbfd())}

    def run(self, *command: str | Path) -> str:
        return host.run(command, cwd=self.folder, env=self.env)

    def compiled(self, name: str) -> str:
        program = self.folder / name
        self.run("gcc", "-O2", "-o", program, WORKLOADS / f"{name}.c")
        return str(program)
