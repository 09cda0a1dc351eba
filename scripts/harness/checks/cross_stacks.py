# SPDX-License-Identifier: GPL-2.0-only
"""The call graphs that scripts/guest/try-tool recorded in a guest of another architecture."""

import re
from collections import Counter
from pathlib import Path

from .. import sysroot
from ..guest import Guest
from ..host import CHECKOUT, run
from .tap import Report, expect, expect_equal

_CALLERS = "middle outer main"


def _script(share: Path, recording: str, *options: str | Path) -> str:
    """Read a guest's recording with the host's tool."""
    inputs = ("-i", str(share / recording), "--kallsyms", str(share / "kallsyms"))
    tool = CHECKOUT / "build/faultline"
    return run([tool, "script", *inputs, *options], env={"HOME": str(share)})


def _check_stacks(text: str, pages: int) -> None:
    """Debian's libc has no names for its inner functions, and only arm64's _start stays."""
    stacks = Counter(
        " ".join(re.findall(r"^\t *[0-9a-f]+ (\S+)", sample, re.MULTILINE))
        for sample in text.split("\n\n")
    )
    start = r" \S+ __libc_start_main\S*( _start)?"
    for first, rest, count in (
        ("leaf", _CALLERS, pages),
        ("after_call", _CALLERS, pages),
        ("in_handler", rf"handler (\S+ ){{2,4}}{_CALLERS}", pages),
        ("called_directly", _CALLERS, 1),
        ("called_by_pointer", _CALLERS, 1),
    ):
        found = {stack: n for stack, n in stacks.items() if stack.startswith(f"{first} ")}
        right = all(re.fullmatch(f"{first} {rest}{start}", stack) for stack in found)
        expect(right and list(found.values()) == [count], f"the stacks of {first} are {found}")


def _check_on_host(guest: Guest, share: Path, pages: int) -> None:
    symfs = share.parent
    for name in ("usr", "lib", "lib64"):
        (symfs / name).symlink_to(sysroot.root(guest.arch) / name)
    text = _script(share, "dwarf.data", "--symfs", symfs, "-F", "tid,ip,sym,dso", "--no-inline")
    _check_stacks(text, pages)


def _check_inference(share: Path) -> None:
    marked = _script(share, "loopback.data", "-F", "context").split()
    inferred = _script(share, "loopback.data", "-F", "context", "--infer-contexts").split()
    expect("SOFTIRQ" in marked and len(marked) == len(inferred), f"got {Counter(marked)}")
    differing = [pair for pair in zip(marked, inferred) if pair[0] != pair[1]]
    expect(len(differing) <= len(marked) / 100, f"of {len(marked)}, these differ: {differing}")


def _check_nmi_samples(text: str) -> None:
    """Only an NMI can sample an interrupt handler, and its own frames are left out."""
    expect_equal(set(re.findall(r"\b(cycles|cpu-clock)\S*:", text)), {"cycles"})
    for function, contexts in (
        ("hrtimer_interrupt", {"HARDIRQ"}),
        ("el0_svc", {"KERNEL"}),
        ("armv8pmu_handle_irq", set()),
    ):
        found = set(re.findall(rf" {function} \[(\w+)\]$", text, re.MULTILINE))
        expect(found == contexts, f"the frames of {function} are under {found}")


def check(report: Report, guest: Guest, share: Path, pages: int) -> None:
    for graph in ("fp", "dwarf", "live"):
        with report.test(f"tool.stacks.{graph}"):
            _check_stacks((share / f"{graph}.stacks").read_text(), pages)
    with report.test("tool.stacks.dwarf-on-the-host"):
        _check_on_host(guest, share, pages)
    with report.test("tool.contexts-agree-with-inference"):
        _check_inference(share)
    if guest.arch.name == "arm64":
        with report.test("tool.stacks.return-addresses-were-signed"):
            expect(" paca " in (share / "cpuinfo").read_text(), "the CPU signs no pointers")
        with report.test("tool.contexts-from-nmis"):
            _check_nmi_samples(_script(share, "nmi.data", "-F", "event,ip,sym,context"))
