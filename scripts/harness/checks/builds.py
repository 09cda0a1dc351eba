# SPDX-License-Identifier: GPL-2.0-only
"""The series builds after each of its patches, with its options on and off, and without warnings.

A build that passed is remembered by its inputs.
"""

import re
from collections.abc import Sequence

from .. import cache, image, kbuild, series
from ..guest import Guest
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


def each_patch(report: Report, guest: Guest) -> None:
    patches = series.load()
    options = image.fragments(guest.arch, "series")
    off = image.fragments(guest.arch, "core", "{arch}") + options.replace("=y", "=n")
    for count, patch in enumerate(patches, 1):
        with report.test(f"builds.{count:04}-{patch.name}"):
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
