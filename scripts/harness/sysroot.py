# SPDX-License-Identifier: GPL-2.0-only
"""Debian's packages for another architecture: a guest's /usr, and the tool's libraries."""

import os
import re
from pathlib import Path

from . import apt, cache
from .arch import Arch
from .host import CHECKOUT, say

_MERGED_INTO_USR = ("bin", "sbin", "lib", "lib64")


def _listed(name: str) -> list[str]:
    return re.sub("#.*", "", (CHECKOUT / f"scripts/packages/{name}.txt").read_text()).split()


def _unpack(archives: list[Path], tree: Path) -> None:
    for name in _MERGED_INTO_USR:
        (tree / "usr" / name).mkdir(parents=True)
        (tree / name).symlink_to(f"usr/{name}")
    for archive in archives:
        apt.unpack(archive, tree)
    # The linker follows these on the host, where they must not leave the tree.
    for link in [*tree.glob("usr/lib/*/*.so"), *tree.glob("usr/lib64/ld-*")]:
        if link.is_symlink() and link.readlink().is_absolute():
            target = (tree / link.readlink().relative_to("/")).resolve()
            link.unlink()
            link.symlink_to(os.path.relpath(target, link.parent))
    # No package's scripts run, and so nothing chooses an alternative.
    (tree / "usr/bin/awk").symlink_to("mawk")


def _fetch(arch: Arch, packages: list[str], release: str | None) -> Path:
    def fill(tree: Path) -> None:
        say(f"Fetching Debian's {arch.debian_name} packages")
        with apt.open_apt(arch, release) as archive:
            _unpack(archive.download_with_dependencies(packages), tree)

    name = f"{release or arch.name}-{cache.key(*sorted(packages))}"
    return cache.directory(cache.root() / "sysroots" / name, fill)


def _libraries(arch: Arch) -> list[str]:
    """Debian has libipt only for x86."""
    return [name for name in _listed("tool")
            if name.endswith("-dev") and (name != "libipt-dev" or arch.name == "x86_64")]


def root(arch: Arch) -> Path:
    """The folder that holds this architecture's usr/. For the host's, that is the host's own."""
    return _fetch(arch, _listed("guest") + _libraries(arch), None) if arch.is_foreign else Path("/")


def of_release(arch: Arch, release: str) -> Path:
    """The tool's libraries and their headers, as another release of Debian has them."""
    return _fetch(arch, _libraries(arch), release)
