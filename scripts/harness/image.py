# SPDX-License-Identifier: GPL-2.0-only
"""Kernel images, by variant."""

import shutil
from pathlib import Path

from . import base, cache, debian, kbuild, series
from .arch import Arch
from .host import CHECKOUT, Failure, say
from .source import Source

# The fragments that each variant adds to those of every image, or for distro to Debian's own.
VARIANTS = {
    "test": ("series", "series-{arch}", "test", "test-{arch}"),
    "bench": ("series", "series-{arch}"),
    "kasan": ("series", "series-{arch}", "test", "test-{arch}", "kasan", "kasan-{arch}"),
    "stock": (),
    "distro": ("series", "series-{arch}", "distro"),
}

# The variants that are built, and those that are fetched.
NAMES = ", ".join((*VARIANTS, *debian.VARIANTS))


def fragments(arch: Arch, *names: str) -> str:
    """An architecture or a base with nothing to add to a fragment has no file for it."""
    paths = (CHECKOUT / "scripts/configs" / folder / f"{name.format(arch=arch.name)}.config"
             for name in names for folder in ("", base.chosen().name))
    return "".join(path.read_text() for path in paths if path.exists())


def config(arch: Arch, variant: str) -> str:
    if variant not in VARIANTS:
        raise Failure(f"there is no VARIANT={variant}. Use one of: {NAMES}.")
    if variant == "distro":
        return fragments(arch, *VARIANTS[variant])
    return fragments(arch, "core", "{arch}", "guest", "guest-{arch}", *VARIANTS[variant])


def start(arch: Arch, variant: str) -> str:
    """The configuration that the variant's fragments go on top of."""
    if variant != "distro":
        return ""
    return debian.image(arch, "debian-6.12").with_name("config").read_text()


def flags(arch: Arch, variant: str) -> list[str]:
    """What kbuild is told. The variants that are timed are compiled as Linux's own would be."""
    if "test" not in VARIANTS[variant]:
        return [kbuild.QUICK]
    patched = (path for path, _ in series.image_diffs(series.load(), arch))
    return [kbuild.QUICK, kbuild.flags_by_file(patched)]


def image(source: Source, arch: Arch, variant: str) -> Path:
    """Build the image unless the cache has it. Its .config lies beside it."""
    if variant in debian.VARIANTS:
        return debian.image(arch, variant)
    wanted = config(arch, variant)
    diffs = [] if variant == "stock" else series.image_diffs(series.load(), arch)
    name = Path(arch.image).name
    first = start(arch, variant)

    def fill(folder: Path) -> None:
        with kbuild.open_build(source, arch, variant) as build:
            say(f"Building the {arch.name} {variant} kernel in {build.obj}")
            build.patch(diffs)
            if dropped := build.configure(wanted, first):
                raise Failure(
                    f"Kconfig did not take {' '.join(dropped)}. "
                    "Add what that depends on to scripts/configs/."
                )
            if warnings := build.make(*flags(arch, variant), name):
                say(warnings.rstrip())
            shutil.copy(build.obj / arch.image, folder)
            shutil.copy(build.obj / ".config", folder / "config")

    key = cache.key(first + wanted, kbuild.compiler(arch), *(diff for _, diff in diffs))
    return cache.directory(source.home / "images" / f"{arch.name}-{variant}-{key}", fill) / name
