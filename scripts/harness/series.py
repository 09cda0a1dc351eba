# SPDX-License-Identifier: GPL-2.0-only
"""The series as the checkout stores it, and the complete patches that it stands for.

A file in patches/ holds the author, the subject and the changelog; then `---` and a `New-file:`
line for each file that the patch adds; then its edits to Linux's own files.
"""

import os
import re
import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from . import cache
from .arch import Arch
from .host import CHECKOUT, Failure, run

# New files have the same path in the checkout as in Linux, except for these.
LINUX_PATHS = {"Kconfig": "kernel/events/Kconfig"}

# Nothing in these folders of Linux goes into a kernel image.
NOT_IN_IMAGE = ("Documentation/", "tools/testing/")

_STORED = re.compile(
    r"From: (?P<author>[^\n]+)\nSubject: (?P<subject>[^\n]+)\n\n(?P<changelog>.*?\n)---\n"
    r"(?P<new>(?:New-file: [^\n]+\n)*)(?:\n(?P<edits>diff --git .*))?",
    re.DOTALL,
)


@dataclass(frozen=True)
class NewFile:
    path: str  # in the checkout
    text: str
    executable: bool

    @property
    def linux_path(self) -> str:
        return LINUX_PATHS.get(self.path, self.path)

    def diff(self) -> str:
        if not self.text.endswith("\n"):
            raise Failure(f"{self.path} does not end with a newline. Add one.")
        lines = self.text[:-1].split("\n")
        return (
            f"diff --git a/{self.linux_path} b/{self.linux_path}\n"
            f"new file mode {'100755' if self.executable else '100644'}\n"
            f"--- /dev/null\n+++ b/{self.linux_path}\n@@ -0,0 +1,{len(lines)} @@\n"
        ) + "".join(f"+{line}\n" for line in lines)


@dataclass(frozen=True)
class Patch:
    author: str
    subject: str
    changelog: str
    new_files: tuple[NewFile, ...]
    edits: str

    @property
    def name(self) -> str:
        return "-".join(re.findall(r"[a-z0-9]+", self.subject.lower()))

    def diffs(self) -> dict[str, str]:
        """The patch's change to each file, by its path in Linux."""
        edits = re.split(r"^(?=diff --git )", self.edits, flags=re.MULTILINE)[1:]
        found = {edit.split()[2].removeprefix("a/"): edit for edit in edits}
        found.update((file.linux_path, file.diff()) for file in self.new_files)
        return dict(sorted(found.items()))

    def stored(self) -> str:
        return (
            f"From: {self.author}\nSubject: {self.subject}\n\n{self.changelog}---\n"
            + "".join(f"New-file: {file.path}\n" for file in self.new_files)
            + (f"\n{self.edits}" if self.edits else "")
        )

    def mail(self, number: int, total: int) -> str:
        diff = "".join(self.diffs().values())
        stat = run(["git", "apply", "--stat", "--summary"], cwd=Path("/"), stdin=diff)
        return (
            f"From {'0' * 40} Mon Sep 17 00:00:00 2001\nFrom: {self.author}\n"
            f"Subject: [PATCH {number}/{total}] {self.subject}\n"
            "MIME-Version: 1.0\nContent-Type: text/plain; charset=UTF-8\n\n"
            f"{self.changelog}---\n{stat}\n{diff}"
        )


def _read(path: Path, named_by: Path) -> str:
    if not path.is_file():
        raise Failure(f"{named_by} names {path}, which is missing. Restore it or drop the line.")
    return path.read_text(encoding="utf-8")


def _parse(checkout: Path, path: Path) -> Patch:
    parts = _STORED.fullmatch(_read(path, path.with_name("series")))
    if not parts:
        raise Failure(f"{path} is malformed. Documentation/developing/kernel.md gives the format.")
    new_files = tuple(
        NewFile(name, _read(checkout / name, path), os.access(checkout / name, os.X_OK))
        for name in re.findall(r"New-file: (.+)", parts["new"])
    )
    return Patch(
        parts["author"], parts["subject"], parts["changelog"], new_files, parts["edits"] or ""
    )


def load(checkout: Path = CHECKOUT) -> list[Patch]:
    folder = checkout / "patches"
    return [_parse(checkout, folder / name) for name in (folder / "series").read_text().split()]


def files(patches: Sequence[Patch]) -> dict[str, NewFile]:
    """Everything that stands for these patches in a checkout."""
    stored = [NewFile(f"patches/{patch.name}.patch", patch.stored(), False) for patch in patches]
    order = NewFile("patches/series", "".join(f"{patch.name}.patch\n" for patch in patches), False)
    new = [file for patch in patches for file in patch.new_files]
    return {file.path: file for file in (order, *stored, *new)}


def digest(patches: Sequence[Patch]) -> str:
    return cache.key(*(repr(file) for file in files(patches).values()))


def image_diffs(patches: Sequence[Patch], arch: Arch) -> list[tuple[str, str]]:
    """The changes that bear on this architecture's images, in order, each with its path."""
    return [
        (path, diff)
        for patch in patches
        for path, diff in patch.diffs().items()
        if not path.startswith(NOT_IN_IMAGE + arch.others_paths)
    ]


def export(patches: Sequence[Patch], folder: Path) -> list[Path]:
    """Replace `folder` with the complete patches, for `git am`."""
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    written = []
    for number, patch in enumerate(patches, 1):
        written.append(folder / f"{number:04}-{patch.name}.patch")
        written[-1].write_text(patch.mail(number, len(patches)), encoding="utf-8")
    return written
