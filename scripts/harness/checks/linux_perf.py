# SPDX-License-Identifier: GPL-2.0-only
"""Linux's own perf, with the series' patches to it, in the guest."""

import os
import re
import shutil
from dataclasses import replace
from pathlib import Path

from .. import cache, kbuild, series
from ..guest import Guest
from ..host import run, say
from .tap import Report, expect, expect_equal

# These parts only take time to build.
_OPTIONS = ("WERROR=0", "DEBUG=1", *(f"NO_{name}=1" for name in (
    "JEVENTS LIBPYTHON LIBPERL SLANG LIBBPF JVMTI LIBLLVM LIBDEBUGINFOD SHELLCHECK CAPSTONE RUST "
    "LIBDW DWARF LIBUNWIND LIBCRYPTO LIBNUMA").split()))

_PROGRAMS = "/opt/faultline-guest/selftests/perf_context"


def _built(guest: Guest) -> Path:
    """Returns a folder that holds the program."""
    diffs = [(path, diff) for patch in series.load() for path, diff in patch.diffs().items()
             if path.startswith(("tools/perf/", "tools/include/"))]

    def fill(folder: Path) -> None:
        with kbuild.open_build(guest.source, guest.arch, "perf") as build:
            say("Building Linux's perf")
            build.patch(diffs)
            run(["make", "-s", "-C", build.src / "tools/perf", f"-j{os.cpu_count()}",
                 f"O={build.obj}", *_OPTIONS, "perf"], env={"PATH": "/usr/bin:/bin"})
            shutil.copy(build.obj / "perf", folder)

    key = cache.key(*_OPTIONS, *(diff for _, diff in diffs))
    return cache.directory(guest.source.home / f"patched-perf-{key}", fill)


def _output(guest: Guest, command: str) -> str:
    status, output = guest.capture(f"PATH=/share:$PATH; {command}")
    expect(not status, output)
    return output


def _fault_durations(guest: Guest) -> None:
    """Each wait takes at least 5 ms, and all of them no more than the program's own clock says."""
    output = _output(guest, "perf trace -o log --no-syscalls -F all --duration 5 "
                            "make_fault userfault 3; cat log")
    waits = [float(ms) for ms in re.findall(r"\( *([\d.]+) ms\).*fault \[fault_userfault", output)]
    elapsed = re.search(r"elapsed_ns=(\d+)", output)
    expect_equal(len(waits), 3)
    expect(elapsed and min(waits) >= 5 and sum(waits) <= int(elapsed[1]) / 1e6, output)
    expect(all(float(ms) >= 5 for ms in re.findall(r"([\d.]+) ms\)", output)), output)


def _softirq(guest: Guest) -> None:
    output = _output(guest, (
        f"perf record -q -g --callchain-contexts -e net:netif_receive_skb {_PROGRAMS}/run_loopback "
        "20 && perf script -F ip,sym | head -n 60 | cat && "
        "perf report --stdio -g graph,0,caller -s sym | cat"))
    expect(re.search(r"net_rx_action\n.*handle_softirqs\n.* \[softirq\]\n(.+\n)+.*udp_sendmsg",
                     output), output)
    expect(re.search(r"\[softirq\]\n[ |]+handle_softirqs\n", output), output)


def _guest_chain(guest: Guest) -> None:
    output = _output(guest, (
        f"{_PROGRAMS}/run_guest 1 >symbols && echo $(head -c 16 symbols) T _text >>symbols && "
        "perf kvm --guest --guestkallsyms symbols --guestmodules /dev/null record -o guest.data -q "
        f"-g --callchain-contexts -e cpu-clock -F 50 {_PROGRAMS}/run_guest 500 >/dev/null && "
        "perf script -i guest.data --guestkallsyms symbols -F ip,sym | cat"))
    expect(re.search(r" asm_exc_nmi\n.* \[guest nmi\]\n.* inner\n.* outer\n", output), output)


def check(report: Report, guest: Guest) -> None:
    for name, test in (("trace", _fault_durations), ("softirq", _softirq), ("guest", _guest_chain)):
        with report.test(f"linux-perf.{name}"):
            test(replace(guest, share=_built(guest)))
