# SPDX-License-Identifier: GPL-2.0-only
"""The series builds after each of its patches, with its options on and off, and without warnings.

A build that passed is remembered by its inputs.
"""

import re
from collections.abc import Sequence
from pathlib import PurePath

from .. import cache, image, kbuild, parts, series
from ..guest import Guest
from ..host import run
from ..series import Patch
from .tap import Report, expect

_UNAVAILABLE = "unavailable"
_KVM_MODULES = ("virt/lib/irqbypass.ko", "drivers/crypto/ccp/ccp.ko",
                *(f"arch/x86/kvm/{name}.ko" for name in ("kvm", "kvm-amd", "kvm-intel")))

# The options and the files of each architecture's drivers that take address filters.
_TRACERS = {
    "x86_64": ("CONFIG_CPU_SUP_INTEL=y\n", ("arch/x86/events/intel/pt.c",)),
    "arm64": (
        "".join(f"CONFIG_CORESIGHT{name}=y\n"
                for name in ("", "_LINKS_AND_SINKS", "_LINK_AND_SINK_TMC", "_SOURCE_ETM4X",
                             "_TRBE")),
        tuple(f"drivers/hwtracing/coresight/coresight-{name}.c"
              for name in ("etm-perf", "etm4x-core", "tmc-etr", "trbe")),
    ),
}


def _key(guest: Guest, patches: Sequence[Patch], *more: str) -> str:
    diffs = (diff for _, diff in series.image_diffs(patches, guest.arch))
    return cache.key(guest.source.home.name, kbuild.compiler(guest.arch), *more, *diffs)


def _link(guest: Guest, tree: str, config: str, patches: Sequence[Patch]) -> str:
    """Returns _UNAVAILABLE, without building, if these patches do not offer all of `config`."""
    def attempt() -> str:
        with kbuild.open_build(guest.source, guest.arch, tree) as build:
            build.patch(series.image_diffs(patches, guest.arch))
            if build.configure(config):
                return _UNAVAILABLE
            warnings = build.make("vmlinux")
            expect(not warnings, warnings)
            return "built"

    return cache.text("builds", _key(guest, patches, config, "vmlinux"), attempt)


def _is_left_out(path: str, diffs: str, config: str) -> bool:
    """Whether the series adds this file, or its folder, under an option that is off."""
    names = {PurePath(path).with_suffix(".o").name, f"{PurePath(path).parent.name}/"}
    return f"--- /dev/null\n+++ b/{path}\n" in diffs and any(
        names & set(listed.split()) and f"\n{option}=y\n" not in config
        for option, listed in re.findall(r"^\+.*\$\((\w+)\)\s*\+=(.*)", diffs, re.MULTILINE)
    )


def _compile(
    guest: Guest, tree: str, config: str, patches: Sequence[Patch], paths: set[str], *options: str
) -> str:
    """Compiles those of the C files that the configuration has. Returns their symbols, from nm."""
    diffs = series.image_diffs(patches, guest.arch)

    def attempt() -> str:
        with kbuild.open_build(guest.source, guest.arch, tree) as build:
            build.patch(diffs)
            build.configure(config)
            text, taken = "".join(diff for _, diff in diffs), (build.obj / ".config").read_text()
            objects = [p[:-1] + "o" for p in sorted(paths) if not _is_left_out(p, text, taken)]
            # arm64's vdso is built, and so checked, before any object. It is Linux's own.
            warnings = re.sub(r".*/vdso/.*\n", "", build.make(*options, *objects))
            expect(not warnings, warnings)
            return run([f"{guest.arch.compiler_prefix}nm", "-gP", *objects], build.obj)

    return cache.text("symbols", _key(guest, patches, config, *sorted(paths), *options), attempt)


def _touched(guest: Guest, patches: Sequence[Patch]) -> set[str]:
    """The C files that these patches add or change. Those of the core are left to the host's."""
    paths = {path for path, _ in series.image_diffs(patches, guest.arch) if path.endswith(".c")}
    return {p for p in paths if p.startswith(guest.arch.own_paths) or not guest.arch.is_foreign}


def _added(guest: Guest, patches: Sequence[Patch]) -> set[str]:
    paths = (path for path, _ in series.image_diffs(patches, guest.arch) if path.endswith(".c"))
    return {path for path in paths if not (guest.source.tree / path).exists()}


def _options(guest: Guest) -> str:
    return image.fragments(guest.arch, "series", "series-{arch}")


def _symbols(listing: str, undefined: bool) -> set[str]:
    rows = (line.split() for line in listing.splitlines())
    return {row[0] for row in rows if len(row) > 1 and (row[1] == "U") == undefined}


def _unresolved(listing: str) -> set[str]:
    return _symbols(listing, undefined=True) - _symbols(listing, undefined=False)


def _linuxs_own(guest: Guest, config: str, patches: Sequence[Patch]) -> set[str]:
    """The symbols that the files which these patches touch define without them."""
    paths = _touched(guest, patches) - _added(guest, patches)
    return _symbols(_compile(guest, "each-patch", config, [], paths), undefined=False)


def _check_options_off(guest: Guest, patches: Sequence[Patch]) -> None:
    on = image.config(guest.arch, "test")
    off = on + _options(guest).replace("=y", "=n")
    flags = image.flags(guest.arch, "test")
    added = _compile(guest, "test", on, patches, _added(guest, patches), *flags)
    ours = _symbols(added, undefined=False)
    listing = _compile(guest, "each-patch", off, patches, _touched(guest, patches))
    absent = ours & _unresolved(listing)
    expect(not absent, f"with the options off, nothing defines {' '.join(sorted(absent))}")


def each_patch(report: Report, guest: Guest) -> None:
    """What `links` shows, in a fraction of the time: each step compiles, and could link."""
    patches = series.load()
    config = image.config(guest.arch, "test")
    linuxs = _linuxs_own(guest, config, patches)
    missing: set[str] = set()
    for count, patch in enumerate(patches, 1):
        if guest.arch.is_foreign and not _touched(guest, [patch]):
            continue
        with report.test(f"builds.{count:04}-{patch.name}"):
            so_far = patches[:count]
            listing = _compile(guest, "each-patch", config, so_far, _touched(guest, so_far))
            defined = _symbols(listing, undefined=False)
            late = (missing & defined) - linuxs
            expect(not late, f"an earlier patch already needs {' '.join(sorted(late))}")
            missing = _unresolved(listing)
    with report.test("builds.options-off"):
        _check_options_off(guest, patches)


def each_part(report: Report, guest: Guest) -> None:
    """With only the parts that it names, each compiles, and needs no symbol of another."""
    patches = series.load()
    whole = image.config(guest.arch, "test")
    ours = _symbols(_compile(guest, "each-patch", whole, patches, _touched(guest, patches)), False)
    ours -= _linuxs_own(guest, whole, patches)
    for part in parts.load(patches).values():
        with report.test(f"builds.part-{part.name}"):
            some = parts.with_needs(guest.source, patches, part)
            listing = _compile(guest, "each-patch", whole, some, _touched(guest, some))
            absent = ours & _unresolved(listing)
            expect(not absent, f"another part defines {' '.join(sorted(absent))}")


def _link_options_off(guest: Guest, patches: Sequence[Patch]) -> None:
    config = image.fragments(guest.arch, "core", "{arch}") + _options(guest).replace("=y", "=n")
    outcome = _link(guest, "options-off", config, patches)
    expect(outcome != _UNAVAILABLE, "Kconfig does not let the options be off")


def options_off(report: Report, guest: Guest) -> None:
    with report.test("links.options-off"):
        _link_options_off(guest, series.load())


def _offered(guest: Guest, config: str, patches: Sequence[Patch]) -> str:
    """`config` without the series' options that only later patches define."""
    added = "".join(diff for _, diff in series.image_diffs(patches, guest.arch))
    for option in re.findall(r"^CONFIG_(\w+)=y$", _options(guest), re.MULTILINE):
        if f"+config {option}\n" not in added:
            config = config.replace(f"CONFIG_{option}=y\n", "")
    return config


def links(report: Report, guest: Guest) -> None:
    """A whole kernel after each patch, with the options off and on."""
    patches = series.load()
    for count, patch in enumerate(patches, 1):
        with report.test(f"links.{count:04}-{patch.name}"):
            _link_options_off(guest, patches[:count])
            # Until a patch lets the options be on, the build above is the only one there is.
            on = _offered(guest, image.config(guest.arch, "bench"), patches[:count])
            outcome = _link(guest, "bench", on, patches[:count])
            expect(outcome != _UNAVAILABLE or count < len(patches), "the options cannot be on")


def tracers(report: Report, guest: Guest) -> None:
    """The series changes how address filters reach these drivers, which no guest can run."""
    options, drivers = _TRACERS[guest.arch.name]
    config = image.config(guest.arch, "test") + options
    with report.test("tracers"):
        with kbuild.open_build(guest.source, guest.arch, "tracers") as build:
            build.patch(series.image_diffs(series.load(), guest.arch))
            dropped = build.configure(config)
        expect(not dropped, f"Kconfig did not take {' '.join(dropped)}")
        listing = _compile(guest, "tracers", config, series.load(),
                           {"kernel/events/core.c", *drivers})
        expect("perf_event_addr_filters_sync" in _symbols(listing, undefined=True),
               "no driver was built with address filters")


def modules(report: Report, guest: Guest) -> None:
    """Debian builds KVM as modules, which can call only what the series exports."""
    with report.test("modules"), kbuild.open_build(guest.source, guest.arch, "distro") as build:
        build.patch(series.image_diffs(series.load(), guest.arch))
        build.configure(image.config(guest.arch, "distro"), image.start(guest.arch, "distro"))
        for targets in ("vmlinux",), _KVM_MODULES:
            build.make(*image.flags(guest.arch, "distro"), *targets)


def new_files(report: Report, guest: Guest) -> None:
    patches = series.load()
    config = image.config(guest.arch, "test")
    paths = _added(guest, patches)
    # With the image's own flags, sparse finds the objects built already.
    sparse = ("C=2", *image.flags(guest.arch, "test"))
    for name, options in (("sparse", sparse), ("W=1", ("W=1", "KCFLAGS=-Werror"))):
        with report.test(f"new-files.{name}"):
            _compile(guest, "test", config, patches, paths, *options)
