# SPDX-License-Identifier: GPL-2.0-only
"""The series as patches: they apply, they survive a round trip, and checkpatch likes them."""

import shutil
import tempfile
from pathlib import Path

from .. import base, cache, edit, parts, series
from ..guest import Guest
from ..host import CHECKOUT, Failure, run
from ..source import Source
from .tap import Report, expect, expect_equal

# Every file under these belongs to a patch.
_SERIES_PATHS = (
    "Kconfig", "arch", "include", "kernel", "tools/testing/selftests",
    *(f"patches/{each.name}" for each in base.ALL),
    *(f"Documentation/{name}" for name in ("ABI", "arch", "trace", "userspace-api", "virt")),
)


def _on_disk(checkout: Path) -> dict[str, bytes]:
    found = [checkout / top for top in _SERIES_PATHS]
    found += [path for top in found for path in top.rglob("*")]
    return {str(p.relative_to(checkout)): p.read_bytes() for p in found if p.is_file()}


def _git_am(source: Source, mails: list[Path], tree: Path) -> None:
    patches = series.load()
    edit.make_small_tree(source, patches, tree)
    edit.git(tree, "am", "--whitespace=error", *mails)
    expect_equal(edit.read_commits(tree)[-1].subject, patches[-1].subject)
    for file in (file for patch in patches for file in patch.new_files):
        expect((tree / file.linux_path).read_text() == file.text, f"{file.path} differs")


def _parts_apply(source: Source, scratch: Path) -> None:
    """Each goes on top of those that it names, with all the context that `git am` asks for."""
    patches = series.load()
    mails = parts.export(source, scratch / "parts")
    for part in parts.load(patches).values():
        edit.make_small_tree(source, patches, scratch / part.name)
        for name in (*part.needs, part.name):
            edit.git(scratch / part.name, "am", "--whitespace=error", *mails[name][1:])
        expect(f" 0/{len(mails[part.name]) - 1}] {part.subject}" in mails[part.name][0].read_text(),
               f"{part.name} has the wrong cover letter")


def _copy_series(checkout: Path, *bases: base.Base) -> None:
    for each in bases:
        edit.write_files(series.load(on=each), checkout, each)


def _round_trip(source: Source, scratch: Path) -> None:
    """Write into a checkout that has nothing, so that no file can pass by being left alone."""
    edit.apply(source, scratch / "tree", whole=False)
    by_name = {patch.name: patch.part for patch in series.load()}
    for each in base.ALL:
        if each is base.chosen():
            edit.write_files(edit.read_commits(scratch / "tree", by_name), scratch / "checkout")
        else:
            _copy_series(scratch / "checkout", each)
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
    _copy_series(checkout, *base.ALL)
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


def _backports_follow(source: Source, scratch: Path) -> None:
    """A changelog or a new file that changes on mainline changes in its backport too."""
    tree, checkout = scratch / "tree", scratch / "checkout"
    _copy_series(checkout, *base.ALL)
    before = series.load(checkout, base.LTS)
    edit.apply(source, tree, checkout, whole=False)
    (tree / "kernel/events/new.c").write_text("int new;\n")
    edit.git(tree, "add", ".")
    edit.git(tree, "commit", "--amend", "-m", before[-1].subject, "-m", "Another reason.")
    edit.write_back(tree, checkout)
    after = series.load(checkout, base.LTS)
    expect_equal(after[:-1], before[:-1])
    expect_equal(after[-1].changelog, series.load(checkout)[-1].changelog)
    expect("Another reason." in after[-1].changelog, "the changelog did not change")
    expect("kernel/events/new.c" in (file.path for file in after[-1].new_files),
           "the backport lacks the new file")


def _checkpatch(source: Source, mail: Path) -> None:
    """It is slow, so a pass is remembered."""
    # The first is for whoever submits the series. The second asks about MAINTAINERS for any new
    # file, even one that an entry there covers.
    options = ["--no-signoff", "--ignore=FILE_PATH_CHANGES", "--terse", "--show-types"]
    key = cache.key(source.home.name, *options, mail.read_text(encoding="utf-8"))
    command = ["perl", "scripts/checkpatch.pl", *options, str(mail)]
    cache.text("checkpatch", key, lambda: run(command, source.tree))


def _check_in(folder: Path, report: Report, source: Source) -> None:
    """The checks of both bases can run at once, so the mails are copied to `folder`."""
    mails = []
    with report.test("series.git-am"), tempfile.TemporaryDirectory() as scratch:
        with cache.lock(cache.root() / "series"):
            run(["make", "-s", "series"], CHECKOUT)
            shutil.copytree(CHECKOUT / "build/series", folder)
        mails = sorted(folder.iterdir())
        _git_am(source, mails, Path(scratch, "tree"))
    with report.test("series.parts"), tempfile.TemporaryDirectory() as scratch:
        _parts_apply(source, Path(scratch))
    with report.test("series.round-trip"), tempfile.TemporaryDirectory() as scratch:
        _round_trip(source, Path(scratch))
    with report.test("series.write-back"), tempfile.TemporaryDirectory() as scratch:
        _write_back(source, Path(scratch))
    if base.chosen() is base.MAINLINE:
        with report.test("series.backports"), tempfile.TemporaryDirectory() as scratch:
            _backports_follow(source, Path(scratch))
    for mail in mails:
        with report.test(f"checkpatch.{mail.stem}"):
            _checkpatch(source, mail)


def check(report: Report, guest: Guest) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        _check_in(Path(scratch, "mails"), report, guest.source)


def pages(report: Report, guest: Guest) -> None:
    """Sphinx builds the pages that the series adds, and takes any warning for an error."""
    new = [file for patch in series.load() for file in patch.new_files]
    with report.test("pages"), tempfile.TemporaryDirectory() as scratch:
        found = [file for file in new if file.path.endswith(".rst")]
        expect(found, "the series adds no page")
        for file in found:
            Path(scratch, Path(file.path).name).write_text(file.text, encoding="utf-8")
        Path(scratch, "index.rst").write_text("Pages\n=====\n\n.. toctree::\n   :glob:\n\n   *\n")
        run(["sphinx-build", "-C", "-q", "-n", "-W", scratch, f"{scratch}/html"])
