# SPDX-License-Identifier: GPL-2.0-only
"""What differs between architectures, apart from their fragments in scripts/configs/."""

from dataclasses import dataclass

from .host import Failure


@dataclass(frozen=True)
class Arch:
    name: str
    kbuild_arch: str
    image: str  # in the object tree; its last component is the make target
    compiler_prefix: str
    qemu: tuple[str, ...]
    guest_machine: tuple[str, ...]
    boot_options: str


_ARCHES = (
    Arch(
        name="x86_64",
        kbuild_arch="x86_64",
        image="arch/x86/boot/bzImage",
        compiler_prefix="",
        qemu=("qemu-system-x86_64", "-cpu", "max"),
        # The default machine works out each device's interrupt in ACPI code, which under KASAN
        # takes half a minute. This one has a table.
        guest_machine=("-M", "q35"),
        # On a busy host the kernel would mistake being descheduled for broken timers.
        boot_options="console=ttyS0 tsc=reliable no_timer_check",
    ),
)


def find(name: str) -> Arch:
    for arch in _ARCHES:
        if arch.name == name:
            return arch
    known = ", ".join(arch.name for arch in _ARCHES)
    raise Failure(f"the series does not support ARCH={name}. Use one of: {known}.")
