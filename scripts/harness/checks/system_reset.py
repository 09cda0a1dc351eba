# SPDX-License-Identifier: GPL-2.0-only
"""NMI markers on ppc64le, where no selftest can cause an NMI.

Entering xmon stops the other CPU with a system reset. That CPU then clears its breakpoints with
hypervisor calls, which have a tracepoint. Only the console can end xmon.
"""

import re
import subprocess
import tempfile
from pathlib import Path
from typing import IO

from ..guest import Guest
from ..host import CHECKOUT, Failure
from .tap import Report, expect

# CPU 1 is kept idle: Linux cannot recover from a system reset in the last steps of a system call.
# The recorder has a thread there whatever its affinity, so it is stopped meanwhile.
_SCRIPT = """
taskset -p 1 $$ >/dev/null
faultline record -q -C 1 --contexts -B -N -e powerpc:hcall_entry -o /tmp/nmi.data \\
    sh -c 'kill -STOP $PPID; sleep 1; echo x >/proc/sysrq-trigger; kill -CONT $PPID'
faultline script -i /tmp/nmi.data -F ip,sym,context >/share/stacks
"""

_DIALOGUE = (("bash-", "sh /share/script; exit"), ("0:mon>", "x"))

# The NMI's frames, and no other, end with its handler.
_SHAPE = r"(\S+ \[NMI\] )+system_reset_exception \[NMI\]( \S+ \[(?!NMI)\w+\])+"


def _wait_for(console: IO[str], prompt: str) -> None:
    text = ""
    while not text.endswith(prompt):
        if not (character := console.read(1)):
            raise Failure(f"no {prompt!r} after:\n{text}")
        text += character


def _record(guest: Guest, share: Path) -> str:
    (share / "script").write_text(_SCRIPT)
    command = [str(CHECKOUT / "scripts/vm"), "--arch", guest.arch.name, "--share", str(share)]
    command += ["--variant", guest.variant, "--timeout", "300", "--append", "xmon=on"]
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, errors="replace"
    ) as vm:
        assert vm.stdin and vm.stdout
        for prompt, answer in _DIALOGUE:
            _wait_for(vm.stdout, prompt)
            print(answer, file=vm.stdin, flush=True)
        rest = vm.stdout.read()
    expect(not vm.returncode, rest)
    return (share / "stacks").read_text()


def check(report: Report, guest: Guest) -> None:
    with report.test("system-reset-is-an-nmi"), tempfile.TemporaryDirectory() as share:
        samples = _record(guest, Path(share)).split("\n\n")
        chains = {" ".join(re.findall(r" (\S+ \[\w+\])$", s, re.MULTILINE)) for s in samples}
        in_xmon = [chain for chain in chains if "xmon_core " in chain]
        expect(in_xmon, f"no sample is from xmon: {chains}")
        for chain in in_xmon:
            expect(re.fullmatch(_SHAPE, chain), f"the contexts are wrong: {chain}")
