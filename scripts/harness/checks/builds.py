# SPDX-License-Identifier: GPL-2.0-only
"""The series builds after each of its patches, with its options on and off, and without warnings.

A build that passed is remembered by its inputs.
"""

import re
from collections.abc import Sequence

from .. import cache, image, kbuild, series
from ..guest import Guest
from ..host import run
from ..series import Patch
from .tap import Report, expect

_UNAVAILABLE = "unavailable"


def _build(guest: Guest, tree: str, config: str, patches: Sequence[Patch], *targets: str) -> str:
    """Returns _UNAVAILABLE, without building, if these patches do not offer all of `config`."""
    diffs = series.image_diffs(patches)

    def attempt() -> str:
        with kbuild.open_build(guest.source, guest.arch, tree) as build:
            build.patch(diffs)
            if build.configure(config):
                return _UNAVAILABLE
            warnings = build.make(*targets)
            expect(not warnings, warnings)
            return "built"

    inputs = (guest.source.home.name, kbuild.compiler(guest.arch), config, *targets)
    return cache.text("builds", cache.key(*inputs, *(diff for _, diff in diffs)), attempt)


def _offered(config: str, series_config: str, patches: Sequence[Patch]) -> str:
    """`config` without the series' options that only later patches define."""
    added = "".join(diff for _, diff in series.image_diffs(patches))
    for option in re.findall(r"^CONFIG_(\w+)=y$", series_config, re.MULTILINE):
        if f"+config {option}\n" not in added:
            config = config.replace(f"CONFIG_{option}=y\n", "")
    return config


def _options_off(guest: Guest) -> str:
    options = image.fragments(guest.arch, "series", "series-{arch}")
    return image.fragments(guest.arch, "core", "{arch}") + options.replace("=y", "=n")


def _compile_touched(guest: Guest, patches: Sequence[Patch]) -> str:
    """Compiles the C files that these patches add or change. Returns their symbols, from nm."""
    diffs = series.image_diffs(patches)
    config = image.config(guest.arch, "test")

    def attempt() -> str:
        with kbuild.open_build(guest.source, guest.arch, "each-patch") as build:
            build.patch(diffs)
            # A core file is not built until an architecture offers its option.
            waiting = [line.partition("=")[0] for line in build.configure(config)]
            rules = re.findall(r"^\+.*\$\((\w+)\)\s*\+=(.*)", "".join(d for _, d in diffs), re.M)
            unbuilt = " ".join(names for option, names in rules if option in waiting).split()
            objects = {path[:-1] + "o" for path, _ in diffs if path.endswith(".c")}
            new = {file.linux_path[:-1] + "o" for patch in patches for file in patch.new_files}
            targets = sorted(objects - {path for path in new if path.split("/")[-1] in unbuilt})
            warnings = build.make(*targets)
            expect(not warnings, warnings)
            return run([f"{guest.arch.compiler_prefix}nm", "-gP", *targets], build.obj)

    inputs = (guest.source.home.name, kbuild.compiler(guest.arch), config)
    return cache.text("symbols", cache.key(*inputs, *(diff for _, diff in diffs)), attempt)


def _symbols(listing: str, undefined: bool) -> set[str]:
    rows = (line.split() for line in listing.splitlines())
    return {row[0] for row in rows if len(row) > 1 and (row[1] == "U") == undefined}


def _is_linuxs(guest: Guest, patches: Sequence[Patch], name: str) -> bool:
    """A file that a patch is the first to touch brings symbols that were always there."""
    paths = {guest.source.tree / path for path, _ in series.image_diffs(patches)}
    stem = re.sub(r"^__(SC[KT]__(tp_func_)?|tracepoint_|traceiter_)", "", name).encode()
    return any(stem in path.read_bytes() for path in paths if path.exists())


def each_patch(report: Report, guest: Guest) -> None:
    """What `links` shows for each patch, in a fraction of the time: it compiles, and could link."""
    patches = series.load()
    missing: set[str] = set()
    for count, patch in enumerate(patches, 1):
        with report.test(f"builds.{count:04}-{patch.name}"):
            listing = _compile_touched(guest, patches[:count])
            defined = _symbols(listing, undefined=False)
            late = {name for name in missing & defined if not _is_linuxs(guest, patches, name)}
            expect(not late, f"an earlier patch already needs {' '.join(sorted(late))}")
            missing = _symbols(listing, undefined=True) - defined
    with report.test("builds.options-off"):
        outcome = _build(guest, "options-off", _options_off(guest), patches, "vmlinux")
        expect(outcome != _UNAVAILABLE, "Kconfig does not let the options be off")


def links(report: Report, guest: Guest) -> None:
    """A whole kernel after each patch, with the options off and on."""
    patches = series.load()
    options = image.fragments(guest.arch, "series", "series-{arch}")
    off = _options_off(guest)
    for count, patch in enumerate(patches, 1):
        with report.test(f"links.{count:04}-{patch.name}"):
            outcome = _build(guest, "options-off", off, patches[:count], "vmlinux")
            expect(outcome != _UNAVAILABLE, "Kconfig does not let the options be off")
            # Until a patch lets the options be on, the build above is the only one there is.
            on = _offered(image.config(guest.arch, "bench"), options, patches[:count])
            outcome = _build(guest, "bench", on, patches[:count], "vmlinux")
            expect(outcome != _UNAVAILABLE or count < len(patches), "the options cannot be on")


def new_files(report: Report, guest: Guest) -> None:
    patches = series.load()
    paths = [file.linux_path for patch in patches for file in patch.new_files]
    sources = [p for p in paths if p.endswith(".c") and not p.startswith(series.NOT_IN_IMAGE)]
    objects = [path.removesuffix(".c") + ".o" for path in sources]
    config = image.config(guest.arch, "test")
    for name, options in (("W=1", ("W=1", "KCFLAGS=-Werror")), ("sparse", ("C=2",))):
        with report.test(f"new-files.{name}"):
            outcome = _build(guest, "test", config, patches, *options, *objects)
            expect(outcome != _UNAVAILABLE, "Kconfig does not take the test variant's options")
