# SPDX-License-Identifier: GPL-2.0-only
"""What differs between architectures, apart from their fragments in scripts/configs/."""

from dataclasses import dataclass
from pathlib import Path

from .host import CHECKOUT, Failure


@dataclass(frozen=True)
class Arch:
    name: str
    debian_name: str
    kbuild_arch: str
    own_paths: tuple[str, ...]  # in Linux; no other of our architectures builds them
    image: str  # in the object tree; its last component is the make target
    compiler_prefix: str
    qemu: tuple[str, ...]
    guest_machine: tuple[str, ...]
    boot_options: str
    mmus: tuple[tuple[str, str], ...] = (("", ""),)  # a name, and the boot options that choose it

    @property
    def is_foreign(self) -> bool:
        return bool(self.compiler_prefix)

    @property
    def others_paths(self) -> tuple[str, ...]:
        return tuple(path for arch in _ARCHES if arch != self for path in arch.own_paths)

    @property
    def tool(self) -> Path:
        """The profiler, as built for this architecture."""
        return CHECKOUT / "build" / (self.name if self.is_foreign else "") / "faultline"


_ARCHES = (
    Arch(
        name="x86_64",
        debian_name="amd64",
        kbuild_arch="x86_64",
        own_paths=("arch/x86/",),
        image="arch/x86/boot/bzImage",
        compiler_prefix="",
        qemu=("qemu-system-x86_64", "-cpu", "max"),
        # The default machine works out each device's interrupt in ACPI code, which under KASAN
        # takes half a minute. This one has a table.
        guest_machine=("-M", "q35"),
        # On a busy host the kernel would mistake being descheduled for broken timers.
        boot_options="console=ttyS0 tsc=reliable no_timer_check",
    ),
    Arch(
        name="ppc64le",
        debian_name="ppc64el",
        kbuild_arch="powerpc",
        own_paths=("arch/powerpc/",),
        image="vmlinux",
        compiler_prefix="powerpc64le-linux-gnu-",
        # VOF boots faster than the full firmware, but leaves the NVRAM blank, of which Linux
        # warns: any -prom-env has QEMU format it. The hash MMU's huge pages are of 16 MiB.
        qemu=(
            "qemu-system-ppc64", "-M", "pseries,x-vof=on,cap-hpt-max-page-size=16M",
            "-cpu", "power9", "-vga", "none", "-prom-env", "auto-boot?=true",
        ),
        guest_machine=(),
        boot_options="console=hvc0",
        mmus=(("radix", ""), ("hash", "disable_radix")),
    ),
    Arch(
        name="arm64",
        debian_name="arm64",
        kbuild_arch="arm64",
        own_paths=("arch/arm64/", "drivers/irqchip/irq-gic-v3.c"),
        image="arch/arm64/boot/Image",
        compiler_prefix="aarch64-linux-gnu-",
        # The architected cipher for pointer authentication is very slow to emulate.
        qemu=("qemu-system-aarch64", "-M", "virt,gic-version=3", "-cpu", "max,pauth-impdef=on"),
        guest_machine=(),
        boot_options="console=ttyAMA0 irqchip.gicv3_pseudo_nmi=1",
    ),
)


def find(name: str) -> Arch:
    for arch in _ARCHES:
        if arch.name == name:
            return arch
    known = ", ".join(arch.name for arch in _ARCHES)
    raise Failure(f"the series does not support ARCH={name}. Use one of: {known}.")
