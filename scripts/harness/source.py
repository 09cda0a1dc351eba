# SPDX-License-Identifier: GPL-2.0-only
"""The unpatched Linux source: our own copy of Debian's, or of LINUX_SRC."""

import hashlib
import os
import re
from pathlib import Path

from . import apt, arch, base, cache
from .base import Base
from .host import Failure, run, say


def _debian_tarball(wanted: Base) -> Path:
    """The host's release has it installed. Another's is fetched once, and never installed."""
    path = Path(f"usr/src/{wanted.package}.tar.xz")

    def fetch(folder: Path) -> None:
        say(f"Fetching {wanted.package} from Debian's {wanted.release}")
        try:
            with apt.open_apt(arch.find("x86_64"), wanted.release) as archive:
                apt.unpack(archive.download(wanted.package), folder)
        except Failure as error:
            raise Failure(
                f"{error}\nDebian drops a backport when the next one comes. Set LINUX_SRC to a "
                f"tarball or tree of Linux {wanted.number}, such as kernel.org's."
            ) from error

    if not wanted.release:
        return "/" / path
    return cache.directory(cache.root() / "sources" / wanted.package, fetch) / path


def _files(origin: Path) -> list[Path]:
    if origin.is_file():
        return [origin]
    found = []
    for folder, subfolders, names in os.walk(origin):
        subfolders[:] = sorted(set(subfolders) - {".git"})
        found += [Path(folder, name) for name in sorted(names) if name != ".git"]
    return found


def _content_key(origin: Path) -> str:
    """Hash the source, but only once for as long as none of its files changes."""
    files = _files(origin)

    def hash_files() -> str:
        digest = hashlib.sha256()
        for file in files:
            if file != origin:
                digest.update(os.fsencode(file.relative_to(origin)) + b"\0")
            digest.update(os.fsencode(file.readlink()) if file.is_symlink() else file.read_bytes())
        return digest.hexdigest()[:16]

    stats = ((file, file.lstat()) for file in files)
    stamp = cache.key(*(f"{file} {s.st_size} {s.st_mtime_ns} {s.st_ino}" for file, s in stats))
    return cache.text("source-keys", stamp, hash_files)


def _check_version(tree: Path, origin: Path) -> None:
    makefile = tree / "Makefile"
    head = makefile.read_text(errors="replace") if makefile.is_file() else ""
    found, wanted = re.search(r"^VERSION = (\d+)\nPATCHLEVEL = (\d+)$", head, re.M), base.chosen()
    if not found or not wanted.takes((int(found[1]), int(found[2]))):
        raise Failure(
            f"{origin} is not Linux {wanted.number}.y, which LINUX={wanted.name} is for. Set "
            "LINUX_SRC to a tarball or tree of that, or unset it to use Debian's."
        )


def _unpack(origin: Path, tree: Path) -> None:
    say(f"Unpacking {origin}")
    if origin.is_file():
        run(["tar", "-xf", origin, "-C", tree, "--strip-components=1", "--no-same-owner"])
        return
    _check_version(origin, origin)
    run(["cp", "-a", "-t", tree, *(path for path in origin.iterdir() if path.name != ".git")])
    if (tree / ".config").exists() or (tree / "include/config").exists():
        run(["make", "-s", "mrproper"], cwd=tree, env={"PATH": os.environ["PATH"]})


class Source:
    """`tree` is never written to. What is built from it lives beside it, in `home`."""

    def __init__(self) -> None:
        wanted = base.chosen()
        origin = Path(os.environ.get("LINUX_SRC") or _debian_tarball(wanted)).expanduser().resolve()
        if not origin.exists():
            raise Failure(
                f"there is no Linux source at {origin}. Run `scripts/install-packages kernel`, "
                f"or set LINUX_SRC to a {wanted.number}.y tarball or tree."
            )
        self.home = cache.root() / f"linux-{_content_key(origin)}"
        self.tree = cache.directory(self.home / "source", lambda tree: _unpack(origin, tree))
        _check_version(self.tree, origin)
