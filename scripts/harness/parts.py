# SPDX-License-Identifier: GPL-2.0-only
"""The series as parts that can be sent one by one, each with its cover letter.

patches/covers/PART.txt has the lines `Subject:`, `Tag:` and `Needs:`, and then the letter.
"""

import email
import shutil
import tempfile
import textwrap
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from . import base, edit, series
from .host import CHECKOUT, Failure
from .series import Patch
from .source import Source


@dataclass(frozen=True)
class Part:
    name: str
    subject: str
    tag: str  # what stands before the number in each subject
    needs: tuple[str, ...]  # the parts to apply first, in order
    letter: str


def load(patches: Sequence[Patch]) -> dict[str, Part]:
    found = {}
    for name in dict.fromkeys(patch.part for patch in patches):
        path = CHECKOUT / f"patches/covers/{name}.txt"
        if not path.is_file():
            raise Failure(f"the series has a part {name}, but no cover letter in {path}.")
        cover = email.message_from_string(path.read_text(encoding="utf-8"))
        found[name] = Part(name, cover["Subject"], cover.get("Tag", "PATCH"),
                           tuple(cover.get("Needs", "").split()), str(cover.get_payload()))
    return found


def with_needs(source: Source, patches: Sequence[Patch], part: Part) -> list[Patch]:
    """The part's patches after those that it needs, as they are without the other parts.

    Parts only add lines beside each other's, so git need only be asked for less context.
    """
    wanted = [patch for patch in patches if patch.part in (*part.needs, part.name)]
    with tempfile.TemporaryDirectory() as scratch:
        tree = Path(scratch, "tree")
        edit.make_small_tree(source, wanted, tree)
        edit.git(tree, "am", "-q", "-C1", *series.export(wanted, Path(scratch, "mails")))
        return edit.read_commits(tree, {patch.name: patch.part for patch in wanted})


def _cover(part: Part, parts: dict[str, Part], patches: Sequence[Patch]) -> str:
    needs = "".join(f"  {parts[name].subject}\n" for name in part.needs)
    place = f"This applies to Linux {base.chosen().number}"
    place += f", on top of:\n\n{needs}" if needs else ".\n"
    subjects = "".join(textwrap.fill(patch.subject, 75, initial_indent="  ",
                                     subsequent_indent="    ") + "\n" for patch in patches)
    return series.mail(patches[0].author, f"[{part.tag} 0/{len(patches)}] {part.subject}",
                       f"{part.letter}\n{place}\nThe patches:\n\n{subjects}")


def export(source: Source, folder: Path) -> dict[str, list[Path]]:
    """Replace `folder` with one for each part. A cover letter comes first, and is no .patch."""
    patches = series.load()
    parts, written = load(patches), {}
    shutil.rmtree(folder, ignore_errors=True)
    for number, part in enumerate(parts.values(), 1):
        own = [patch for patch in with_needs(source, patches, part) if patch.part == part.name]
        cover = folder / f"{number}-{part.name}" / "0000-cover-letter.txt"
        written[part.name] = [cover, *series.export(own, cover.parent, part.tag)]
        cover.write_text(_cover(part, parts, own), encoding="utf-8")
    return written
