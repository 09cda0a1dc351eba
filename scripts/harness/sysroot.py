# SPDX-License-Identifier: GPL-2.0-only
"""Debian's packages for another architecture, unpacked: a guest's /usr, and the tool's libraries.

Apt runs on a state folder of its own, so the host's package database never learns of them.
"""

import os
import re
import tempfile
from pathlib import Path

from . import cache
from .arch import Arch
from .host import CHECKOUT, Failure, run, say

_MERGED_INTO_USR = ("bin", "sbin", "lib", "lib64")


def _listed(name: str) -> list[str]:
    return re.sub("#.*", "", (CHECKOUT / f"scripts/packages/{name}.txt").read_text()).split()


def _download(arch: Arch, packages: list[str], state: Path) -> list[Path]:
    for folder in ("lists/partial", "archives/partial"):
        (state / folder).mkdir(parents=True)
    (state / "status").touch()
    settings = {
        "APT::Architecture": arch.debian_name,
        "APT::Architectures": arch.debian_name,
        "Dir::State": state,
        "Dir::State::status": state / "status",
        "Dir::Cache": state,
        "Acquire::Languages": "none",
        "Acquire::Retries": 3,
    }
    # The host's hooks would act on the host's own state.
    (state / "no-hooks").write_text(
        "#clear APT::Update::Post-Invoke;\n#clear APT::Update::Post-Invoke-Success;\n"
    )
    apt = ["apt-get", "-qq", "-c", str(state / "no-hooks")]
    apt += [f"-o{name}={value}" for name, value in settings.items()]
    try:
        run([*apt, "update"])
    except Failure as error:
        say(f"Going on with the package indexes that could be fetched: {error}")
    try:
        run([*apt, "install", "--download-only", "--no-install-recommends", *packages])
    except Failure as error:
        raise Failure(
            f"cannot fetch Debian's {arch.debian_name} packages: {error}\n"
            "Check that the network is up, and that apt's sources offer this architecture."
        ) from error
    return sorted((state / "archives").glob("*.deb"))


def _unpack(archives: list[Path], tree: Path) -> None:
    for name in _MERGED_INTO_USR:
        (tree / "usr" / name).mkdir(parents=True)
        (tree / name).symlink_to(f"usr/{name}")
    extract = 'dpkg-deb --fsys-tarfile "$1" | tar -x --keep-directory-symlink --no-same-owner'
    for archive in archives:
        run(["bash", "-o", "pipefail", "-c", extract, "unpack", archive], tree)
    # The linker follows these on the host, where they must not leave the tree.
    for link in tree.glob("usr/lib/*/*.so"):
        if link.is_symlink() and link.readlink().is_absolute():
            target = (tree / link.readlink().relative_to("/")).resolve()
            link.unlink()
            link.symlink_to(os.path.relpath(target, link.parent))
    # No package's scripts run, and so nothing chooses an alternative.
    (tree / "usr/bin/awk").symlink_to("mawk")


def root(arch: Arch) -> Path:
    """The folder that holds this architecture's usr/. For the host's, that is the host's own."""
    if not arch.is_foreign:
        return Path("/")
    packages = _listed("guest") + [name for name in _listed("tool") if name.endswith("-dev")]

    def fill(tree: Path) -> None:
        say(f"Fetching Debian's {arch.debian_name} packages")
        with tempfile.TemporaryDirectory(prefix="faultline-apt-") as state:
            _unpack(_download(arch, packages, Path(state)), tree)

    name = f"{arch.name}-{cache.key(*sorted(packages))}"
    return cache.directory(cache.root() / "sysroots" / name, fill)
