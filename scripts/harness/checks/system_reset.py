# SPDX-License-Identifier: GPL-2.0-only
"""NMI markers on ppc64le, where no selftest can cause an NMI.

QEMU strikes the guest with a system reset, which makes it enter xmon. There the CPU clears its
breakpoints with hypervisor calls, which have a tracepoint. Only the console can end xmon.

Linux does not survive a system reset everywhere: not in the last steps of a system call or an
interrupt, for example. So the guest uses one CPU, which runs a busy loop, and it is struck while
QEMU holds it stopped at an instruction in user mode.
"""

import json
import re
import socket
import subprocess
import tempfile
import time
from pathlib import Path
from typing import IO

from ..guest import Guest
from ..host import CHECKOUT, Failure
from .tap import Report, expect, expect_equal

_MSR_PR = 1 << 14  # The CPU is in user mode.
_H_SET_MODE = 0x31C

_SCRIPT = f"""
faultline record -q -a --contexts -B -N -o /tmp/nmi.data \\
    -e powerpc:hcall_entry --filter 'opcode == {_H_SET_MODE}' -- sh -c '
        while :; do :; done &
        echo spinning
        until [ -e /share/struck ]; do sleep 1; done
        kill $!'
faultline script -i /tmp/nmi.data -F ip,sym,context >/share/stacks
"""


class _Monitor:
    """A client of QMP, the protocol that controls QEMU."""

    def __init__(self, stream: IO[str]) -> None:
        self._stream = stream
        self.call("qmp_capabilities")

    def call(self, command: str, arguments: dict[str, str] | None = None) -> str:
        request = {"execute": command, "arguments": arguments or {}}
        print(json.dumps(request), file=self._stream, flush=True)
        for message in map(json.loads, self._stream):
            expect("error" not in message, f"QEMU refused {command}: {message}")
            if "return" in message:
                return str(message["return"])
        raise Failure(f"QEMU ended before it answered {command}")

    def register(self, name: str) -> int:
        """Return the value of a register of CPU 0."""
        text = self.call("human-monitor-command", {"command-line": "info registers"})
        if not (found := re.search(rf"\b{name} +(\w+)", text)):
            raise Failure(f"QEMU shows no {name} in:\n{text}")
        return int(found[1], 16)


def _strike(share: Path) -> None:
    """Send a system reset to a CPU in user mode."""
    with socket.socket(socket.AF_UNIX) as connection:
        connection.connect(str(share.with_name("qmp")))
        monitor = _Monitor(connection.makefile("rw"))
        monitor.call("stop")
        while not monitor.register("MSR") & _MSR_PR:
            monitor.call("cont")
            time.sleep(0.05)
            monitor.call("stop")
        monitor.call("inject-nmi")
        (share / "struck").touch()
        monitor.call("cont")


def _wait_for(console: IO[str], prompt: str) -> None:
    text = ""
    while not text.endswith(prompt):
        if not (character := console.read(1)):
            raise Failure(f"no {prompt!r} after:\n{text}")
        text += character


def _only_xmon_is_blamed(console: str) -> bool:
    """xmon takes the console's lock inside the NMI, and lockdep rightly objects to that.

    The samples have been taken by then, so lockdep would have reported any lock of ours first.
    """
    complaints = re.findall(r"WARNING: .*|BUG: .*|Oops.*|Kernel panic.*", console)
    return (
        [line.strip() for line in complaints] == ["WARNING: inconsistent lock state"]
        and "lock(&hvterm_priv0.buf_lock)" in console
    )


def _record(guest: Guest, share: Path) -> None:
    """Leave the samples in `share`."""
    share.mkdir()
    (share / "script").write_text(_SCRIPT)
    command = [str(CHECKOUT / "scripts/vm"), "--arch", guest.arch.name, "--share", str(share)]
    command += ["--variant", guest.variant, "--timeout", "600", "--append", "xmon=on maxcpus=1"]
    command += ["--qmp", str(share.with_name("qmp"))]
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, errors="replace"
    ) as vm:
        assert vm.stdin and vm.stdout
        try:
            _wait_for(vm.stdout, "bash-")
            print("sh /share/script; exit", file=vm.stdin, flush=True)
            _wait_for(vm.stdout, "spinning")
            _strike(share)
            _wait_for(vm.stdout, "0:mon>")
            print("x", file=vm.stdin, flush=True)
            rest = vm.stdout.read()
            expect(not vm.wait() or _only_xmon_is_blamed(rest), rest)
        finally:
            vm.terminate()


def _check_sample(sample: str) -> None:
    """The NMI's frames end with its handler and entry code, and the task's own come next."""
    frames = re.findall(r"^\s*(\w+) (\S+) \[(\w+)\]$", sample, re.MULTILINE)
    contexts = "".join(f"{context} " for _, _, context in frames)
    expect(re.fullmatch("(NMI )+(USER )+", contexts), f"the contexts are wrong:\n{sample}")
    in_nmi = contexts.count("NMI")
    expect_equal(frames[in_nmi - 2][1], "system_reset_exception")


def check(report: Report, guest: Guest) -> None:
    with report.test("system-reset-is-an-nmi"), tempfile.TemporaryDirectory() as scratch:
        share = Path(scratch, "share")
        _record(guest, share)
        text = (share / "stacks").read_text()
        in_xmon = [sample for sample in text.split("\n\n") if " xmon_core " in sample]
        expect(in_xmon, f"no sample is from xmon:\n{text}")
        for sample in in_xmon:
            _check_sample(sample)
