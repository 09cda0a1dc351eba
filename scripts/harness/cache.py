# SPDX-License-Identifier: GPL-2.0-only
"""The cache outside the checkout. Entries are named by content and appear whole or not at all."""

import fcntl
import hashlib
import os
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from .host import say


def root() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache").resolve() / "faultline"


def key(*parts: str) -> str:
    return hashlib.sha256("\0".join(parts).encode(errors="surrogateescape")).hexdigest()[:16]


@contextmanager
def lock(path: Path) -> Iterator[int]:
    """Own `path`. A child that inherits the descriptor keeps the lock if it outlives us."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with open(f"{path}.lock", "w", encoding="utf-8") as file:
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            say(f"Waiting for another process to finish with {path}")
            fcntl.flock(file, fcntl.LOCK_EX)
        yield file.fileno()


def directory(path: Path, fill: Callable[[Path], object]) -> Path:
    """Return `path`, after having `fill` populate it if it is not there yet."""
    if not path.exists():
        with lock(path):
            if not path.exists():
                partial = Path(f"{path}.partial")
                shutil.rmtree(partial, ignore_errors=True)
                partial.mkdir()
                fill(partial)
                partial.rename(path)
    return path


def text(kind: str, name: str, compute: Callable[[], str]) -> str:
    """Return what `compute` gave the first time that it succeeded for this name."""
    def fill(folder: Path) -> None:
        (folder / "value").write_text(compute())

    return (directory(root() / kind / name, fill) / "value").read_text()
