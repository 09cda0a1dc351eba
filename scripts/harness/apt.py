# SPDX-License-Identifier: GPL-2.0-only
"""Fetching and unpacking Debian's packages without installing them.

Apt runs on a state folder of its own, so the host's package database never learns of them.
"""

import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from .arch import Arch
from .host import Failure, run, say


def _mirror() -> str:
    """The host's own mirror of Debian has the other releases too."""
    found = run(["apt-get", "indextargets", "--no-release-info", "--format", "$(REPO_URI)",
                 "Release: bookworm"]).split()
    if not found:
        raise Failure("apt's sources do not include Debian 12, so there is no mirror to ask.")
    return found[0]


class Apt:
    """Use `open_apt` to get one. The archives that it fetches last until it is closed."""

    def __init__(self, arch: Arch, state: Path, release: str | None) -> None:
        self._arch, self._archives = arch, state / "archives"
        for folder in ("lists/partial", "archives/partial"):
            (state / folder).mkdir(parents=True)
        (state / "status").touch()
        settings = {
            "APT::Architecture": arch.debian_name,
            "APT::Architectures": arch.debian_name,
            "Dir::State": state,
            "Dir::State::status": state / "status",
            "Dir::Cache": state,
            "Dir::Cache::pkgcache": "pkgcache.bin",
            "Acquire::Languages": "none",
            "Acquire::Retries": 3,
        }
        if release:
            (state / "sources.list").write_text(f"deb {_mirror()} {release} main\n")
            settings |= {"Dir::Etc::SourceList": state / "sources.list",
                         "Dir::Etc::SourceParts": "/dev/null"}
        # The host's hooks would act on the host's own state.
        (state / "no-hooks").write_text(
            "#clear APT::Update::Post-Invoke;\n#clear APT::Update::Post-Invoke-Success;\n"
        )
        self._options = ["-qq", "-c", str(state / "no-hooks")]
        self._options += [f"-o{name}={value}" for name, value in settings.items()]
        try:
            run(["apt-get", *self._options, "update"])
        except Failure as error:
            say(f"Going on with the package indexes that could be fetched: {error}")

    def names(self, prefix: str) -> list[str]:
        """The packages on offer whose names start with `prefix`."""
        return run(["apt-cache", *self._options, "pkgnames", prefix]).split()

    def download(self, package: str) -> Path:
        return self._fetch("download", package)[0]

    def download_with_dependencies(self, packages: Sequence[str]) -> list[Path]:
        return self._fetch("install", "--download-only", "--no-install-recommends", *packages)

    def _fetch(self, *arguments: str) -> list[Path]:
        """Return the archives that were not there before."""
        before = set(self._archives.glob("*.deb"))
        try:
            run(["apt-get", *self._options, *arguments], self._archives)
        except Failure as error:
            raise Failure(
                f"cannot fetch Debian's {self._arch.debian_name} packages: {error}\n"
                "Check that the network is up, and that apt's sources offer this architecture."
            ) from error
        return sorted(set(self._archives.glob("*.deb")) - before)


@contextmanager
def open_apt(arch: Arch, release: str | None = None) -> Iterator[Apt]:
    """With `release`, it offers that release of Debian in place of the host's sources."""
    with tempfile.TemporaryDirectory(prefix="faultline-apt-") as state:
        yield Apt(arch, Path(state), release)


def unpack(archive: Path, tree: Path) -> None:
    """None of the package's scripts run."""
    extract = 'dpkg-deb --fsys-tarfile "$1" | tar -x --keep-directory-symlink --no-same-owner'
    run(["bash", "-o", "pipefail", "-c", extract, "unpack", archive], tree)
