# SPDX-License-Identifier: GPL-2.0-only
"""A disposable git tree of Linux in which the series is a run of commits, and the way back."""

import os
import re
import shutil
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from . import base, series
from .base import Base
from .host import CHECKOUT, Failure, run, say
from .series import NewFile, Patch
from .source import Source

BASE = "base"

# These paths mean one thing in the checkout and another in Linux.
_COLLIDING = re.compile(r"tools/perf/|scripts/|patches/|build/|[^/]*$")


def git(tree: Path, *arguments: str | Path) -> str:
    """Run git without the user's settings, which could change a diff's bytes."""
    env = {
        "PATH": os.environ["PATH"],
        "GIT_CONFIG_NOSYSTEM": "1",
        "GIT_CEILING_DIRECTORIES": str(tree.parent),
    }
    identity = ["-c", "user.name=Faultline", "-c", "user.email=faultline@localhost"]
    return run(["git", *identity, "-c", "gc.auto=0", *arguments], cwd=tree, env=env)


def copy_files(source: Source, paths: Sequence[str], tree: Path) -> None:
    """Copy those of `paths` that Linux has."""
    for path in paths:
        if (source.tree / path).exists():
            (tree / path).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(source.tree / path, tree / path)


def commit_base(tree: Path) -> None:
    git(tree, "init", "-q", "-b", "series")
    # Hunk headers must not depend on whether the tree has Linux's .gitattributes.
    (tree / ".git/info").mkdir(exist_ok=True)
    (tree / ".git/info/attributes").write_text("*.[ch] diff=cpp\n")
    # Debian's source ignores everything, which would hide a new file from `git status`.
    ignores = tree / ".gitignore"
    if ignores.exists():
        ignores.write_text(ignores.read_text().replace("\n/*\n", "\n"))
    git(tree, "add", "--force", ".")
    git(tree, "commit", "-q", "-m", f"Linux {base.chosen().number}.y")
    git(tree, "tag", BASE)


def _synced(tree: Path) -> Path:
    """Holds the digest that the series had when the tree and the checkout last agreed."""
    return tree / ".git/faultline-synced"


def _check_saved(tree: Path) -> None:
    if not _synced(tree).exists():
        raise Failure(f"{tree} was not made by `make kernel-apply`. Name a new folder with TREE=.")
    if git(tree, "status", "--porcelain") or list(tree.glob(".git/rebase-*")):
        raise Failure(f"{tree} has uncommitted work. Commit it there, or finish the rebase.")


def make_small_tree(source: Source, patches: Sequence[Patch], tree: Path) -> None:
    """It has only the files that these patches touch, which is all that git would look at."""
    tree.mkdir(parents=True)
    touched = [path for patch in patches for path in patch.diffs()]
    copy_files(source, [".gitattributes", ".gitignore", *touched], tree)
    commit_base(tree)


def apply(source: Source, tree: Path, checkout: Path = CHECKOUT, whole: bool = True) -> None:
    """Make the checkout's series the commits of `tree`, which need not exist.

    Without `whole`, a new tree has only the files that the series touches.
    """
    patches = series.load(checkout)
    if tree.exists():
        _check_saved(tree)
        if series.digest(read_commits(tree)) != _synced(tree).read_text():
            raise Failure(
                f"{tree} has commits that were not written back. "
                "Run `make kernel-write-back`, or delete the folder to drop them."
            )
        git(tree, "reset", "-q", "--hard", BASE)
    elif whole:
        say(f"Making a git tree of Linux in {tree}")
        tree.mkdir(parents=True)
        run(["cp", "-a", f"{source.tree}/.", tree])
        commit_base(tree)
    else:
        make_small_tree(source, patches, tree)
    _synced(tree).write_text(series.digest(patches))
    with tempfile.TemporaryDirectory() as scratch:
        git(tree, "am", "-q", *series.export(patches, Path(scratch, "series")))


def _new_file(tree: Path, commit: str, linux_path: str, mode: str) -> NewFile:
    if _COLLIDING.match(linux_path):
        raise Failure(f"the checkout has its own use for {linux_path}. Put the file elsewhere.")
    paths = {linux: ours for ours, linux in series.LINUX_PATHS.items()}
    text = git(tree, "cat-file", "blob", f"{commit}:{linux_path}")
    return NewFile(paths.get(linux_path, linux_path), text, mode == "100755")


def _read_commit(tree: Path, commit: str, owners: dict[str, str]) -> Patch:
    author, subject, body = git(tree, "log", "-1", "--format=%an <%ae>%n%s%n%b", commit).split(
        "\n", 2
    )
    if not body.strip():
        raise Failure(f'"{subject}" has no changelog. Say why the change is wanted.')
    new_files = []
    for line in git(tree, "diff-tree", "-r", "--no-commit-id", commit).splitlines():
        _, mode, _, _, status, path = line.split(maxsplit=5)
        if path in owners:
            raise Failure(
                f'"{subject}" changes {path}, which belongs to "{owners[path]}". '
                "Fold the change into that commit with `git rebase -i base`."
            )
        if status == "D":
            raise Failure(f'"{subject}" deletes {path}; its patch would quote the file. Keep it.')
        if status == "A":
            owners[path] = subject
            new_files.append(_new_file(tree, commit, path, mode))
    edits = git(tree, "diff-tree", "-p", "--no-commit-id", "--diff-filter=M", commit)
    edits = re.sub(r"^index .*\n", "", edits, flags=re.MULTILINE)
    return Patch(author, subject, body.rstrip("\n") + "\n", tuple(new_files), edits)


def read_commits(tree: Path, parts: Mapping[str, str] | None = None) -> list[Patch]:
    """`parts` gives each patch's part by its name. Any other is in that of the patch before."""
    owners: dict[str, str] = {}
    patches: list[Patch] = []
    parts = parts or {}
    for commit in git(tree, "rev-list", "--reverse", f"{BASE}..HEAD").split():
        patch = _read_commit(tree, commit, owners)
        last = patches[-1].part if patches else next(iter(parts.values()), "")
        patches.append(replace(patch, part=parts.get(patch.name, last)))
    return patches


def write_files(patches: Sequence[Patch], checkout: Path, on: Base | None = None) -> None:
    for file in series.files(patches, checkout, on or base.chosen()).values():
        path = checkout / file.path
        path.parent.mkdir(parents=True, exist_ok=True)
        if not path.exists() or path.read_bytes() != file.text.encode():
            path.write_bytes(file.text.encode())
        path.chmod(0o755 if file.executable else 0o644)


def _following(backport: Patch, old: Sequence[Patch], upstream: Mapping[str, Patch]) -> Patch:
    """A backport takes mainline's new changelog and files, unless it had a changelog of its own."""
    if backport.name not in upstream:
        return backport
    same = any((each.name, each.changelog) == (backport.name, backport.changelog) for each in old)
    return replace(backport, new_files=upstream[backport.name].new_files,
                   changelog=upstream[backport.name].changelog if same else backport.changelog)


def write_back(tree: Path, checkout: Path = CHECKOUT) -> None:
    """Make the commits of `tree` the checkout's series."""
    _check_saved(tree)
    on, old = base.chosen(), series.load(checkout)
    new = read_commits(tree, {patch.name: patch.part for patch in old})
    if series.digest(old) != _synced(tree).read_text():
        raise Failure(
            f"the checkout's series has changed since it was applied to {tree}, and would be "
            "overwritten. Apply it to a new TREE=, and carry your commits over."
        )
    others = {other: series.load(checkout, other) for other in base.ALL if other is not on}
    kept = {file.path for each in others.values() for patch in each for file in patch.new_files}
    stale = series.files(old, checkout, on).keys() - series.files(new, checkout, on).keys() - kept
    for path in stale:
        (checkout / path).unlink()
    write_files(new, checkout)
    if on is base.MAINLINE:
        upstream = {patch.name: patch for patch in new}
        for other, patches in others.items():
            write_files([_following(patch, old, upstream) for patch in patches], checkout, other)
    _synced(tree).write_text(series.digest(new))
