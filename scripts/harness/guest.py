# SPDX-License-Identifier: GPL-2.0-only
"""One run of a guest: hand it a command, relay its output, and judge how it ended.

The command and its exit status go through a shared folder, the mailbox, and its output through
terminals of its own, so the console holds only the kernel's messages. scripts/guest/init is the
other side.
"""

import io
import os
import re
import subprocess
import tempfile
import time
from dataclasses import dataclass, replace
from pathlib import Path
from typing import BinaryIO

from . import cache, image, initrd, qemu, selftests, sysroot
from .arch import Arch
from .host import CHECKOUT, Failure, run, tail
from .source import Source

ACCELS = ("auto", "kvm", "tcg", "icount")
_KVM_PROBE_SECONDS = 10
_POLL_SECONDS = 0.05

_KERNEL_TROUBLE = re.compile(
    r"^\[ *\d+\.\d+\] (WARNING:|BUG:|Oops|Kernel panic|INFO: task .* blocked|rcu: INFO:).*",
    re.MULTILINE,
)


class Timeout(Failure):
    """The guest was still running when its time was up."""


@dataclass(frozen=True)
class Guest:
    source: Source
    arch: Arch
    variant: str = "test"
    accel: str = "auto"
    share: Path | None = None
    timeout: float = 600
    boot_options: str = ""
    qmp: Path | None = None

    def run(self, command: str | None, stdout: BinaryIO, stderr: BinaryIO) -> int:
        """Return the command's exit status. Without one, give the terminal a shell."""
        kernel = image.image(self.source, self.arch, self.variant)
        programs = selftests.programs(self.source, self.arch)
        root = sysroot.root(self.arch)
        accel = self.chosen_accel()
        with tempfile.TemporaryDirectory(prefix="faultline-vm-") as scratch:
            folder = Path(scratch)
            mailbox = _make_mailbox(folder / "mailbox", command)
            modules = kernel.with_name("modules")
            initrd.write(folder / "initrd", root / "bin/busybox", self.arch.tool, programs, modules)
            readable = {"usr": root / "usr", "checkout": CHECKOUT}
            if not self.arch.is_foreign and Path("/etc/alternatives").is_dir():
                readable["alternatives"] = Path("/etc/alternatives")
            writable = {"mailbox": mailbox} | ({"share": self.share} if self.share else {})
            words = qemu.command(
                self.arch, accel, kernel, self.boot_options, folder, readable, writable,
                interactive=command is None,
            )
            words += qemu.monitor(self.qmp) if self.qmp else []
            finished = self._supervise(words, folder, command is None, stdout, stderr)
            return self._verdict(folder, finished)

    def capture(self, command: str) -> tuple[int, str]:
        """Return the command's exit status, and its standard output and error."""
        output = io.BytesIO()
        status = self.run(command, output, output)
        return status, output.getvalue().decode(errors="replace")

    def under_each_mmu(self) -> dict[str, "Guest"]:
        """By the MMU's name, which is empty where there is no choice."""
        return {
            name: replace(self, boot_options=f"{self.boot_options} {options}")
            for name, options in self.arch.mmus
        }

    def chosen_accel(self) -> str:
        """KVM can be present and still unable to run a guest, so try it, once for each boot."""
        if self.accel != "auto":
            return self.accel
        if os.uname().machine != self.arch.name or not os.access("/dev/kvm", os.R_OK | os.W_OK):
            return "tcg"

        def probe() -> str:
            trial = replace(self, accel="kvm", timeout=_KVM_PROBE_SECONDS, boot_options="")
            try:
                return "kvm" if trial.capture("echo works") == (0, "works\n") else "tcg"
            except Failure:
                return "tcg"

        boot = Path("/proc/sys/kernel/random/boot_id").read_text()
        return cache.text("accel", cache.key(boot, run([self.arch.qemu[0], "--version"])), probe)

    def _supervise(
        self, words: list[str], folder: Path, interactive: bool, stdout: BinaryIO, stderr: BinaryIO
    ) -> bool:
        """Run QEMU. Return whether it ended by itself in time."""
        deadline = time.monotonic() + self.timeout
        quiet = None if interactive else subprocess.DEVNULL
        with (
            open(folder / "stdout", "w+b") as guest_stdout,
            open(folder / "stderr", "w+b") as guest_stderr,
            open(folder / "qemu.log", "wb") as log,
            subprocess.Popen(words, stdin=quiet, stdout=quiet, stderr=log) as process,
        ):
            try:
                while True:
                    finished = process.poll() is not None
                    for written, sink in ((guest_stdout, stdout), (guest_stderr, stderr)):
                        sink.write(written.read())
                        sink.flush()
                    if finished or time.monotonic() > deadline:
                        return finished
                    time.sleep(_POLL_SECONDS)
            finally:
                _stop(process)

    def _verdict(self, folder: Path, finished: bool) -> int:
        log = folder / "console"
        console = log.read_text(errors="replace") if log.exists() else ""
        if trouble := _KERNEL_TROUBLE.search(console):
            report = "\n".join(console[trouble.start():].splitlines()[:80])
            raise Failure(f"the guest's kernel reported a problem:\n{report}")
        if not finished:
            raise Timeout(
                f"the guest hung, or needs more than {self.timeout:g} s; --timeout gives it more."
                f"\n{tail(console)}".rstrip()
            )
        status = (folder / "mailbox/status").read_text().strip()
        if not status.isdigit():
            said = console + (folder / "qemu.log").read_text(errors="replace")
            raise Failure(f"the guest stopped before its command ended:\n{tail(said)}")
        return int(status)


def _make_mailbox(mailbox: Path, command: str | None) -> Path:
    mailbox.mkdir()
    (mailbox / "checkout").write_bytes(os.fsencode(CHECKOUT))
    if command is not None:
        (mailbox / "command").write_bytes(os.fsencode(command))
    (mailbox / "status").touch()
    return mailbox


def _stop(process: "subprocess.Popen[bytes]") -> None:
    """Ask first, so that QEMU can put the terminal back."""
    process.terminate()
    try:
        process.wait(5)
    except subprocess.TimeoutExpired:
        process.kill()
