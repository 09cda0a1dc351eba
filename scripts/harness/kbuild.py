# SPDX-License-Identifier: GPL-2.0-only
"""A patched source tree and its object tree, kept between builds so that they are incremental."""

import os
import shutil
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from . import cache, edit
from .arch import Arch
from .host import Failure, run
from .source import Source

# The same code with less work for the preprocessor. Diagnostics cannot then tell what came from a
# macro, which makes these warnings misfire. So it is not for builds that look for warnings.
QUICK = ("KCFLAGS=-ftrack-macro-expansion=0 -Wno-address -Wno-tautological-compare "
         "-Wno-int-in-bool-context")

# The tests only pass through the code in these folders.
_PERIPHERY = "block/% drivers/acpi/% drivers/base/% drivers/pci/% drivers/tty/% fs/% net/%"


def flags_by_file(patched: Iterable[str]) -> str:
    """A warning in a `patched` file is an error, and the rest of the periphery is built at -O1.

    That takes a fifth less time than -O2. Kbuild expands the variable anew for each object.
    """
    ours = " ".join(sorted({path[:-1] + "o" for path in patched if path.endswith(".c")}))
    return f"CFLAGS_KERNEL=$(if $(filter {ours},$@),-Werror,$(if $(filter {_PERIPHERY},$@),-O1))"


def _replace(path: Path, wanted: Path) -> None:
    """Make `path` equal `wanted`, leaving its time alone if it does already."""
    if path.exists() and wanted.exists() and path.read_bytes() == wanted.read_bytes():
        return
    # Never write in place: the file may be a hard link into the unpatched source.
    path.unlink(missing_ok=True)
    if wanted.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(wanted, path)


class Build:
    """Use `open_build` to get one."""

    def __init__(self, source: Source, arch: Arch, home: Path, lock_fd: int) -> None:
        self._source, self._arch, self._home, self._lock_fd = source, arch, home, lock_fd
        self.src = cache.directory(
            home / "src", lambda tree: run(["cp", "-al", f"{source.tree}/.", tree])
        )
        self.obj = home / "obj"
        self.obj.mkdir(exist_ok=True)

    def patch(self, diffs: Sequence[tuple[str, str]]) -> None:
        """Make `src` the unpatched source plus these changes, whatever it held before."""
        record = self._home / "patched-files"
        paths = {path for path, _ in diffs}
        stale = set(record.read_text().split() if record.exists() else ())
        with tempfile.TemporaryDirectory() as scratch:
            staged = Path(scratch)
            edit.copy_files(self._source, sorted(paths | stale), staged)
            if diffs:
                self._apply(staged, "".join(diff for _, diff in diffs))
            # Record first, so that the next run can undo what an interrupted one did.
            record.with_suffix(".new").write_text("\n".join(sorted(paths | stale)))
            record.with_suffix(".new").replace(record)
            for path in paths | stale:
                _replace(self.src / path, staged / path)

    @staticmethod
    def _apply(staged: Path, diff: str) -> None:
        (staged / "series.diff").write_text(diff, encoding="utf-8")
        try:
            edit.git(staged, "apply", "series.diff")
        except Failure as error:
            raise Failure(
                f"the series does not apply to this Linux source: {error}\n"
                "Use another LINUX_SRC, or rebase the series as "
                "Documentation/developing/kernel.md says."
            ) from error

    def configure(self, fragments: str, base: str = "") -> list[str]:
        """Turn on `base`, `fragments` and nothing else. Return the fragments' refused lines."""
        wanted = self._home / "wanted.config"
        wanted.write_text(base + fragments)
        self.make(f"KCONFIG_ALLCONFIG={wanted}", "allnoconfig")
        config = (self.obj / ".config").read_text().splitlines()
        settings = dict(line.split("=", 1) for line in fragments.splitlines() if line[:1] == "C")
        got = dict(line.split("=", 1) for line in config if line[:1] == "C")
        return [f"{name}={on}" for name, on in settings.items() if got.get(name, "n") != on]

    def make(self, *arguments: str) -> str:
        """Run kbuild, and return its warnings."""
        running = self._home / "running"
        if running.exists():
            self._drop_unfinished(running.stat().st_mtime_ns)
        running.touch()
        # A clean environment keeps our own make's variables out, and the image reproducible.
        env = {name: os.environ[name] for name in ("PATH", "TMPDIR") if name in os.environ}
        env.update(
            ARCH=self._arch.kbuild_arch,
            CROSS_COMPILE=self._arch.compiler_prefix,
            KBUILD_BUILD_USER="faultline",
            KBUILD_BUILD_HOST="faultline",
            KBUILD_BUILD_VERSION="1",
            KBUILD_BUILD_TIMESTAMP="1970-01-01",
        )
        jobs = len(os.sched_getaffinity(0))
        command = ["make", "-s", f"-j{jobs}", f"O={self.obj}", *arguments]
        output = run(command, self.src, env=env, keep_fds=[self._lock_fd], merge_stderr=True)
        running.unlink()
        return output

    def _drop_unfinished(self, since_ns: int) -> None:
        """A killed make leaves half-written targets. Kbuild saves a .cmd after each whole one."""
        for saved in self.obj.rglob(".*.cmd"):
            target = saved.with_name(saved.name[1:].removesuffix(".cmd"))
            if target.is_file():
                if target.stat().st_mtime_ns > max(since_ns, saved.stat().st_mtime_ns):
                    target.unlink()


@contextmanager
def open_build(source: Source, arch: Arch, name: str) -> Iterator[Build]:
    home = source.home / f"{arch.name}-{name}"
    with cache.lock(home) as lock_fd:
        yield Build(source, arch, home, lock_fd)


def compiler(arch: Arch) -> str:
    """Identifies the compiler, for cache keys."""
    return run([f"{arch.compiler_prefix}gcc", "--version"])
