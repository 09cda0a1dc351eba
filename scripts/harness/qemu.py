# SPDX-License-Identifier: GPL-2.0-only
"""The virtual machine: QEMU's command line, and the disks that it names."""

from collections.abc import Mapping
from pathlib import Path

from .arch import Arch
from .host import run

NODES = 2
NODE_MIB = 1024
DISK_MIB = 256
SLOW_DISK_LATENCY_NS = 50_000_000

_BOOT_OPTIONS = "panic=-1 oops=panic panic_on_warn=1 loglevel=5 kunit.enable=0"

# With a thread for each CPU, QEMU 7.2 now and then runs a stale translation of code that the
# kernel has patched. Flipping a static key, as any tracing does, then ends in "Oops: int3".
_ACCEL_OPTIONS = {"kvm": "kvm", "tcg": "tcg,thread=single", "icount": "tcg,thread=single"}

# The guest has one CPU, and its clock advances one nanosecond for each instruction.
_COUNTING = ["-icount", "shift=0", "-smp", "1", "-m", f"{NODE_MIB}M"]


def _option(path: Path) -> str:
    return str(path).replace(",", ",,")


def _disks(folder: Path) -> list[str]:
    """vda has a file system, vdb is for swap, and vdc reads zeroes slowly."""
    words = []
    for name in ("disk", "swap"):
        with open(folder / name, "wb") as file:
            file.truncate(DISK_MIB << 20)
        words += ["-drive", f"if=virtio,format=raw,cache=unsafe,file={_option(folder / name)}"]
    run(["/sbin/mke2fs", "-q", "-t", "ext2", "-b", "4096", "-I", "256", folder / "disk"])
    slow = f"driver=null-co,read-zeroes=on,size={DISK_MIB << 20},latency-ns={SLOW_DISK_LATENCY_NS}"
    return [*words, "-drive", f"if=virtio,{slow}"]


def _nodes() -> list[str]:
    words = ["-smp", f"{NODES},sockets={NODES}", "-m", f"{NODES * NODE_MIB}M"]
    for node in range(NODES):
        words += ["-object", f"memory-backend-ram,id=ram{node},size={NODE_MIB}M"]
        words += ["-numa", f"node,nodeid={node},cpus={node},memdev=ram{node}"]
    return words


def _exports(folders: Mapping[str, Path], readonly: str) -> list[str]:
    words = []
    for tag, path in folders.items():
        export = f"local,mount_tag={tag},path={_option(path)},security_model=none,multidevs=remap"
        words += ["-virtfs", f"{export},readonly={readonly}"]
    return words


def _streams(folder: Path) -> list[str]:
    """Two hvc terminals, for the command's output."""
    words = ["-device", "virtio-serial-pci"]
    for name in ("stdout", "stderr"):
        words += ["-chardev", f"file,id={name},append=on,path={_option(folder / name)}"]
        words += ["-device", f"virtconsole,chardev={name},name={name}"]
    return words


def monitor(socket: Path) -> list[str]:
    """The options with which QEMU serves QMP on a Unix socket."""
    return ["-qmp", f"unix:{_option(socket)},server=on,wait=off"]


def command(
    arch: Arch,
    accel: str,
    kernel: Path,
    boot_options: str,
    folder: Path,
    readable: Mapping[str, Path],
    writable: Mapping[str, Path],
    interactive: bool,
) -> list[str]:
    """`folder` holds the initrd, and gets the disks, the output and the console's log."""
    log = _option(folder / "console")
    console = f"stdio,signal=off,logfile={log}" if interactive else f"file,path={log}"
    return [
        # QEMU must not outlive us, even if we are killed outright.
        "setpriv", "--pdeathsig", "KILL",
        *arch.qemu, *arch.guest_machine, "-accel", _ACCEL_OPTIONS[accel],
        "-nodefaults", "-no-user-config", "-no-reboot", "-display", "none", "-nic", "none",
        "-chardev", f"{console},id=console", "-serial", "chardev:console",
        "-kernel", str(kernel), "-initrd", str(folder / "initrd"),
        "-append", f"{arch.boot_options} {_BOOT_OPTIONS} {boot_options}",
        *(_COUNTING if accel == "icount" else _nodes()), *_disks(folder), *_streams(folder),
        *_exports(readable, "on"), *_exports(writable, "off"),
    ]
