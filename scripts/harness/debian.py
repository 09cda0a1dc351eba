# SPDX-License-Identifier: GPL-2.0-only
"""Debian's own kernels, unmodified, with the modules that a guest needs to reach the host."""

import lzma
import re
import shutil
import tempfile
from pathlib import Path

from . import apt, cache
from .arch import Arch
from .host import Failure, say

# For each variant, a pattern for the versions in the names of its packages, and the release that
# has them if that is not Debian 12. Only the generic flavour matches: the cloud one has no 9p.
VARIANTS: dict[str, tuple[str, str | None]] = {
    "debian": (r"6\.1\.\d+-\d+", None),
    "debian-6.12": (r"6\.12\.\d+\+deb12", None),
    "debian-5.10": (r"5\.10\.\d+-\d+", "bullseye"),
}

# In the order of loading. ext4 asks for crc32c only when it mounts, and does not depend on it.
_MODULES = (
    "virtio_pci", "virtio_blk", "virtio_console", "9pnet_virtio", "9p", "crc32c_generic", "ext4",
)


def _newest(archive: apt.Apt, pattern: str) -> str:
    names = [name for name in archive.names("linux-image-") if re.fullmatch(pattern, name)]
    if not names:
        raise Failure(
            f"apt offers no package that matches {pattern}. "
            "Check that the network is up, and that apt's sources include Debian 12."
        )
    return max(names, key=lambda name: [int(number) for number in re.findall(r"\d+", name)])


def _module_name(path: str) -> str:
    return Path(path).name.split(".")[0].replace("-", "_")


def _copy_modules(tree: Path, folder: Path) -> None:
    """Number the files, so that each sorts after those that it depends on."""
    files = {_module_name(path.name): path for path in tree.rglob("*.ko*")}
    built_in = next(tree.rglob("modules.builtin")).read_text().split()
    present = {_module_name(path) for path in built_in}
    ordered: dict[str, bytes] = {}

    def add(name: str) -> None:
        if name in present or name in ordered:
            return
        if name not in files:
            raise Failure(f"this kernel of Debian's lacks {name}, which a guest needs")
        code = files[name].read_bytes()
        if files[name].suffix == ".xz":
            code = lzma.decompress(code)
        for dependencies in re.findall(rb"\0depends=([^\0]+)", code):
            for dependency in dependencies.decode().split(","):
                add(_module_name(dependency))
        ordered[name] = code

    for name in _MODULES:
        add(name)
    folder.mkdir()
    for number, (name, code) in enumerate(ordered.items()):
        (folder / f"{number:02}-{name}.ko").write_bytes(code)


def image(arch: Arch, variant: str) -> Path:
    """Fetch the newest image unless the cache has one. `config` and `modules/` lie beside it."""
    if arch.name == "ppc64le":
        raise Failure(f"VARIANT={variant} is for ARCH=x86_64 and ARCH=arm64 only.")
    version, release = VARIANTS[variant]
    pattern = f"linux-image-{version}-{arch.debian_name}"

    def fill(folder: Path) -> None:
        with apt.open_apt(arch, release) as archive, tempfile.TemporaryDirectory() as scratch:
            package, tree = _newest(archive, pattern), Path(scratch)
            say(f"Fetching Debian's {package}")
            apt.unpack(archive.download(package), tree)
            for name in ("vmlinuz", "config"):
                shutil.copy(next(tree.glob(f"boot/{name}-*")), folder / name)
            _copy_modules(tree, folder / "modules")

    name = f"{variant}-{cache.key(pattern, *_MODULES)}"
    return cache.directory(cache.root() / "debian-kernels" / name, fill) / "vmlinuz"
