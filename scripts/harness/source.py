# SPDX-License-Identifier: GPL-2.0-only
"""The unpatched Linux source: our own copy of Debian's, or of LINUX_SRC."""

import hashlib
import os
import re
from pathlib import Path

from . import cache
from .host import Failure, run, say

DEBIAN_TARBALL = Path("/usr/src/linux-source-6.12.tar.xz")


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
    if not re.search(r"^VERSION = 6\nPATCHLEVEL = 12$", head, re.MULTILINE):
        raise Failure(
            f"{origin} is not Linux 6.12.y, which the series is written for. "
            "Set LINUX_SRC to a 6.12.y tarball or tree, or unset it to use Debian's."
        )


def _unpack(origin: Path, tree: Path) -> None:
    say(f"Unpacking {origin}")
    if origin.is_file():
        run(["tar", "-xf", origin, "-C", tree, "--strip-components=1", "--no-same-owner"])
        _check_version(tree, origin)
        return
    _check_version(origin, origin)
    run(["cp", "-a", "-t", tree, *(path for path in origin.iterdir() if path.name != ".git")])
    if (tree / ".config").exists() or (tree / "include/config").exists():
        run(["make", "-s", "mrproper"], cwd=tree, env={"PATH": os.environ["PATH"]})


class Source:
    """`tree` is never written to. What is built from it lives beside it, in `home`."""

    def __init__(self) -> None:
        origin = Path(os.environ.get("LINUX_SRC") or DEBIAN_TARBALL).expanduser().resolve()
        if not origin.exists():
            raise Failure(
                f"there is no Linux source at {origin}. Run `scripts/install-packages kernel`, "
                "or set LINUX_SRC to a 6.12.y tarball or tree."
            )
        self.home = cache.root() / f"linux-{_content_key(origin)}"
        self.tree = cache.directory(self.home / "source", lambda tree: _unpack(origin, tree))
