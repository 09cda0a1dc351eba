# SPDX-License-Identifier: GPL-2.0-only
"""The guest's first file system: scripts/guest/, busybox, and the programs under test."""

import shutil
from pathlib import Path

from .host import CHECKOUT, Failure, run

_BUSYBOX = Path("/bin/busybox")


def write(archive: Path, selftests: Path) -> None:
    if not _BUSYBOX.exists():
        raise Failure(f"{_BUSYBOX} is missing. Run `scripts/install-packages kernel`.")
    root = archive.with_suffix(".root")
    home = root / "opt/faultline-guest"
    shutil.copytree(selftests, home / "selftests")
    (home / "bin").mkdir()
    shutil.copy(_BUSYBOX, home)
    shutil.copy(CHECKOUT / "scripts/guest/init", root)
    shutil.copy(CHECKOUT / "scripts/guest/as-user", home / "bin")
    (home / "bin/make_fault").symlink_to("../selftests/perf_fault/make_fault")
    if (CHECKOUT / "build/faultline").exists():
        shutil.copy(CHECKOUT / "build/faultline", home / "bin")

    # Whatever the host's umask, the guest's user may read and run all of it.
    paths = sorted(root.rglob("*"))
    for path in paths:
        if not path.is_symlink():
            path.chmod(0o755)
    names = "".join(f"{path.relative_to(root)}\n" for path in paths)
    run(["cpio", "--quiet", "-o", "-H", "newc", "-R", "0:0", "-O", archive], root, names)
