# SPDX-License-Identifier: GPL-2.0-only
"""The series' kselftests and make_fault, built by Linux's own rules."""

import os
from pathlib import Path

from . import cache, kbuild, series
from .arch import Arch
from .host import run, say
from .source import Source

FOLDER = "tools/testing/selftests/"


def programs(source: Source, arch: Arch) -> Path:
    """Return a folder with each suite installed in a subfolder of its name."""
    diffs = [change for patch in series.load() for change in patch.diffs().items()]
    inputs = [(path, diff) for path, diff in diffs if path.startswith((FOLDER, "include/uapi/"))]
    suites = {Path(path).parent for path, _ in inputs if Path(path).match(f"{FOLDER}*/Makefile")}

    def fill(folder: Path) -> None:
        with kbuild.open_build(source, arch, "selftests") as build:
            say(f"Building the {arch.name} selftests")
            build.patch(inputs)
            build.make("headers")
            for suite in suites:
                (folder / suite.name).mkdir()
                make = [
                    "make", "-s", "-C", str(build.src / suite), f"OUTPUT={folder / suite.name}",
                    f"CROSS_COMPILE={arch.compiler_prefix}", "USERCFLAGS=-Werror",
                    f"KHDR_INCLUDES=-isystem {build.obj}/usr/include",
                ]
                run(make, env={"PATH": os.environ["PATH"]})

    key = cache.key(kbuild.compiler(arch), *map(repr, inputs))
    return cache.directory(source.home / "selftests" / f"{arch.name}-{key}", fill)
