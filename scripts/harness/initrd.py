# SPDX-License-Identifier: GPL-2.0-only
"""The guest's first file system: scripts/guest/, busybox, and the programs under test."""

import shutil
from pathlib import Path

from .host import CHECKOUT, Failure, run


def write(archive: Path, busybox: Path, tool: Path, selftests: Path, modules: Path) -> None:
    """`tool` and `modules` are left out if they do not exist."""
    if not busybox.exists():
        raise Failure(f"{busybox} is missing. Run `scripts/install-packages kernel`.")
    root = archive.with_suffix(".root")
    home = root / "opt/faultline-guest"
    shutil.copytree(selftests, home / "selftests")
    (home / "bin").mkdir()
    shutil.copy(busybox, home)
    shutil.copy(CHECKOUT / "scripts/guest/init", root)
    shutil.copy(CHECKOUT / "scripts/guest/as-user", home / "bin")
    (home / "bin/make_fault").symlink_to("../selftests/perf_fault/make_fault")
    if tool.exists():
        shutil.copy(tool, home / "bin")
    if modules.exists():
        shutil.copytree(modules, home / "modules")

    # Whatever the host's umask, the guest's user may read and run all of it.
    paths = sorted(root.rglob("*"))
    for path in paths:
        if not path.is_symlink():
            path.chmod(0o755)
    names = "".join(f"{path.relative_to(root)}\n" for path in paths)
    run(["cpio", "--quiet", "-o", "-H", "newc", "-R", "0:0", "-O", archive], root, names)
