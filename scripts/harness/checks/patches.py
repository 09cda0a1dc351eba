# SPDX-License-Identifier: GPL-2.0-only
"""The series as patches: they apply, they survive a round trip, and checkpatch likes them."""

import tempfile
from pathlib import Path

from .. import cache, edit, series
from ..guest import Guest
from ..host import CHECKOUT, Failure, run
from ..source import Source
from .tap import Report, expect, expect_equal

# Every file under these belongs to a patch.
_SERIES_PATHS = ("Kconfig", "arch", "include", "kernel", "patches", "tools/testing/selftests")


def _on_disk(checkout: Path) -> dict[str, bytes]:
    found = [checkout / top for top in _SERIES_PATHS]
    found += [path for top in found for path in top.rglob("*")]
    return {str(p.relative_to(checkout)): p.read_bytes() for p in found if p.is_file()}


def _git_am(source: Source, mails: list[Path], tree: Path) -> None:
    """Git is shown only the files that the patches name, which is all that it would look at."""
    patches = series.load()
    tree.mkdir()
    edit.copy_files(source, [path for patch in patches for path in patch.diffs()], tree)
    edit.commit_base(tree)
    edit.git(tree, "am", "--whitespace=error", *mails)
    expect_equal(edit.read_commits(tree)[-1].subject, patches[-1].subject)
    for file in (file for patch in patches for file in patch.new_files):
        expect((tree / file.linux_path).read_text() == file.text, f"{file.path} differs")


def _round_trip(source: Source, scratch: Path) -> None:
    """Write into a checkout that has nothing, so that no file can pass by being left alone."""
    edit.apply(source, scratch / "tree", whole=False)
    edit.write_files(edit.read_commits(scratch / "tree"), scratch / "checkout")
    ours, theirs = _on_disk(CHECKOUT), _on_disk(scratch / "checkout")
    differing = sorted(path for path in ours | theirs if ours.get(path) != theirs.get(path))
    expect(
        not differing,
        f"these differ or belong to no patch: {' '.join(differing)}\n"
        "Run `make kernel-apply kernel-write-back` to put hand-edited patches into shape.",
    )


def _write_back(source: Source, scratch: Path) -> None:
    """A new commit becomes a patch, and neither direction overwrites the other's changes."""
    tree, checkout = scratch / "tree", scratch / "checkout"
    edit.write_files(series.load(), checkout)
    edit.apply(source, tree, checkout, whole=False)
    (tree / "kernel/events/new.c").write_text("int new;\n")
    edit.git(tree, "add", ".")
    edit.git(tree, "commit", "-m", "perf: Try it", "-m", "Why.")

    def refusal(action: str) -> str:
        try:
            if action == "apply":
                edit.apply(source, tree, checkout)
            else:
                edit.write_back(tree, checkout)
        except Failure as error:
            return str(error)
        return ""

    expect("not written back" in refusal("apply"), "applying dropped a commit")
    expect_equal(refusal("write back"), "")
    expect_equal(series.load(checkout)[-1].new_files[0].text, "int new;\n")
    (checkout / "kernel/events/new.c").write_text("int newer;\n")
    expect("has changed" in refusal("write back"), "writing back dropped an edit")
    expect_equal(refusal("apply"), "")
    expect_equal((tree / "kernel/events/new.c").read_text(), "int newer;\n")


def _checkpatch(source: Source, mail: Path) -> None:
    """It is slow, so a pass is remembered."""
    # The first is for whoever submits the series. The second only asks about MAINTAINERS.
    options = ["--no-signoff", "--ignore=FILE_PATH_CHANGES", "--terse", "--show-types"]
    key = cache.key(source.home.name, *options, mail.read_text(encoding="utf-8"))
    command = ["perl", "scripts/checkpatch.pl", *options, str(mail)]
    cache.text("checkpatch", key, lambda: run(command, source.tree))


def check(report: Report, guest: Guest) -> None:
    source = guest.source
    mails = []
    with report.test("series.git-am"), tempfile.TemporaryDirectory() as scratch:
        run(["make", "-s", "series"], CHECKOUT)
        mails = sorted((CHECKOUT / "build/series").iterdir())
        _git_am(source, mails, Path(scratch, "tree"))
    with report.test("series.round-trip"), tempfile.TemporaryDirectory() as scratch:
        _round_trip(source, Path(scratch))
    with report.test("series.write-back"), tempfile.TemporaryDirectory() as scratch:
        _write_back(source, Path(scratch))
    for mail in mails:
        with report.test(f"checkpatch.{mail.stem}"):
            _checkpatch(source, mail)
