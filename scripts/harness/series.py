# SPDX-License-Identifier: GPL-2.0-only
"""The series as the checkout stores it, and the complete patches that it stands for.

Each base has a folder in patches/, whose file `series` lists its patches in order, under a line
`# PART` for each part. A patch's file holds the author, the subject and the changelog; then `---`
and a `New-file:` line for each file that the patch adds; then its edits to Linux's own files. A
backport that differs from mainline's patch only in those edits has a `Backport-of:` line instead of
all that comes before them.
"""

import os
import re
import shutil
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from . import base, cache
from .arch import Arch
from .base import MAINLINE, Base
from .host import CHECKOUT, Failure, run

# New files have the same path in the checkout as in Linux, except for these.
LINUX_PATHS = {"Kconfig": "kernel/events/Kconfig"}

# Nothing in these folders of Linux goes into a kernel image.
NOT_IN_IMAGE = ("Documentation/", "MAINTAINERS", "tools/")

_STORED = re.compile(
    r"From: (?P<author>[^\n]+)\nSubject: (?P<subject>[^\n]+)\n\n(?P<changelog>.*?\n)---\n"
    r"(?P<new>(?:New-file: [^\n]+\n)*)(?:\n(?P<edits>diff --git .*))?",
    re.DOTALL,
)
_BACKPORT = re.compile(r"Backport-of: (?P<path>[^\n]+)\n(?:\n(?P<edits>diff --git .*))?", re.DOTALL)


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
    part: str = ""

    @property
    def name(self) -> str:
        return "-".join(re.findall(r"[a-z0-9]+", self.subject.lower()))

    def diffs(self) -> dict[str, str]:
        """The patch's change to each file, by its path in Linux."""
        edits = re.split(r"^(?=diff --git )", self.edits, flags=re.MULTILINE)[1:]
        found = {edit.split()[2].removeprefix("a/"): edit for edit in edits}
        found.update((file.linux_path, file.diff()) for file in self.new_files)
        return dict(sorted(found.items()))

    def stored(self, upstream: "Patch | None") -> str:
        edits = f"\n{self.edits}" if self.edits else ""
        if upstream and replace(upstream, edits=self.edits, part=self.part) == self:
            return f"Backport-of: {MAINLINE.name}/{self.name}.patch\n{edits}"
        return (
            f"From: {self.author}\nSubject: {self.subject}\n\n{self.changelog}---\n"
            + "".join(f"New-file: {file.path}\n" for file in self.new_files) + edits
        )

    def mail(self, prefix: str) -> str:
        diff = "".join(self.diffs().values())
        stat = run(["git", "apply", "--stat", "--summary"], cwd=Path("/"), stdin=diff)
        body = f"{self.changelog}---\n{stat}\n{diff}"
        return mail(self.author, f"[{prefix}] {self.subject}", body)


def mail(author: str, subject: str, body: str) -> str:
    return (
        f"From {'0' * 40} Mon Sep 17 00:00:00 2001\nFrom: {author}\nSubject: {subject}\n"
        f"MIME-Version: 1.0\nContent-Type: text/plain; charset=UTF-8\n\n{body}"
    )


def _read(path: Path, named_by: Path) -> str:
    if not path.is_file():
        raise Failure(f"{named_by} names {path}, which is missing. Restore it or drop the line.")
    return path.read_text(encoding="utf-8")


def _parse(checkout: Path, path: Path) -> Patch:
    text = _read(path, path.with_name("series"))
    if backport := _BACKPORT.fullmatch(text):
        upstream = _parse(checkout, checkout / "patches" / backport["path"])
        return replace(upstream, edits=backport["edits"] or "")
    parts = _STORED.fullmatch(text)
    if not parts:
        raise Failure(f"{path} is malformed. Documentation/developing/kernel.md gives the format.")
    new_files = tuple(
        NewFile(name, _read(checkout / name, path), os.access(checkout / name, os.X_OK))
        for name in re.findall(r"New-file: (.+)", parts["new"])
    )
    return Patch(
        parts["author"], parts["subject"], parts["changelog"], new_files, parts["edits"] or ""
    )


def load(checkout: Path = CHECKOUT, on: Base | None = None) -> list[Patch]:
    """Without `on`, it is the series for the base that the user has chosen."""
    folder = checkout / "patches" / (on or base.chosen()).name
    patches, part = [], ""
    for line in (folder / "series").read_text().splitlines():
        if line.startswith("#"):
            part = line[1:].strip()
        elif line.strip():
            patches.append(replace(_parse(checkout, folder / line.strip()), part=part))
    return patches


def files(patches: Sequence[Patch], checkout: Path, on: Base) -> dict[str, NewFile]:
    """Everything that stands for these patches in a checkout, which has mainline's already."""
    upstream = {} if on is MAINLINE else {patch.name: patch for patch in load(checkout, MAINLINE)}
    folder, order = f"patches/{on.name}", ""
    for before, patch in zip((None, *patches), patches):
        if not before or before.part != patch.part:
            order += "\n" * bool(before) + f"# {patch.part}\n"
        order += f"{patch.name}.patch\n"
    stored = [NewFile(f"{folder}/{p.name}.patch", p.stored(upstream.get(p.name)), False)
              for p in patches]
    new = [file for patch in patches for file in patch.new_files]
    return {file.path: file for file in (NewFile(f"{folder}/series", order, False), *stored, *new)}


def digest(patches: Sequence[Patch]) -> str:
    return cache.key(*(repr(replace(patch, part="")) for patch in patches))


def image_diffs(patches: Sequence[Patch], arch: Arch) -> list[tuple[str, str]]:
    """The changes that bear on this architecture's images, in order, each with its path."""
    return [
        (path, diff)
        for patch in patches
        for path, diff in patch.diffs().items()
        if not path.startswith(NOT_IN_IMAGE + arch.others_paths)
    ]


def export(patches: Sequence[Patch], folder: Path, tag: str = "PATCH") -> list[Path]:
    """Replace `folder` with the complete patches, for `git am`."""
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    written = []
    for number, patch in enumerate(patches, 1):
        written.append(folder / f"{number:04}-{patch.name}.patch")
        written[-1].write_text(patch.mail(f"{tag} {number}/{len(patches)}"), encoding="utf-8")
    return written
