# SPDX-License-Identifier: GPL-2.0-only
"""The cross-built tool in its guest, beside Debian's perf, and its recordings on the host.

In one boot, scripts/guest/try-tool leaves every result in a shared folder. scripts/guest/frames.c
is the known answer.
"""

import json
import os
import re
import tempfile
from dataclasses import replace
from pathlib import Path

from ..guest import Guest
from ..host import CHECKOUT, run
from . import cross_stacks
from .tap import Report, expect, expect_equal

PAGES = 20
_TOUCHERS = ("leaf", "after_call", "in_handler")


def _counts(path: Path) -> dict[str, list[str]]:
    """The rows of `stat -x,`, by event."""
    rows = (line.split(",") for line in path.read_text().splitlines())
    return {row[2]: row for row in rows if len(row) > 2}


def _count(path: Path, event: str) -> int:
    rows = _counts(path)
    expect(event in rows and rows[event][0].isdigit(), f"no count of {event} in {rows}")
    return int(rows[event][0])


def _check_stat(share: Path, tool: str) -> None:
    once, twice = (share / f"{tool}.{pages}.stat" for pages in (PAGES, 2 * PAGES))
    expect_equal(_count(once, "exceptions:page_fault_exit"), len(_TOUCHERS) * PAGES)
    more = _count(twice, "page-faults:u") - _count(once, "page-faults:u")
    expect_equal(more, len(_TOUCHERS) * PAGES)


def _check_samples(text: str, arch: str) -> None:
    page_size, local_entry = (65536, 8) if arch == "ppc64le" else (4096, 0)
    rows = [line.split() for line in text.splitlines()]
    got = [(int(row[0], 16), row[-1]) for row in rows if int(row[0], 16) >> 32 == 0x100]
    wanted = [
        (0x10000000000 + area * 0x10000000 + page * page_size, function)
        for area, function in enumerate(_TOUCHERS)
        for page in range(PAGES)
    ]
    expect_equal(got, wanted)
    entries = {row[-1]: int(row[0], 16) % 65536 for row in rows if row[-1].startswith("called_")}
    expect_equal(entries, {"called_directly": local_entry, "called_by_pointer": 0})


def _check_faults(path: Path) -> None:
    result = json.loads(path.read_text())
    counts = {row["name"]: row["faults"] for row in result["by_function"]}
    expect_equal([counts.get(name) for name in _TOUCHERS], [PAGES] * len(_TOUCHERS))
    expect_equal((result["source"], result["lost"], result["unfinished"]), ("tracepoint", 0, 0))


def _check_default_event(share: Path, arch: str) -> None:
    """QEMU's ppc64 counts cycles, but never interrupts."""
    events = set(re.findall(r"[\w-]+", (share / "default.samples").read_text()))
    expect_equal(events, {"cpu-clock" if arch == "ppc64le" else "cycles"})


def _check_counting(report: Report, guest: Guest, share: Path) -> None:
    for tool in ("faultline", "perf"):
        with report.test(f"tool.stat.{tool}"):
            _check_stat(share, tool)
    with report.test("tool.stat.fault-time"):
        row = _counts(share / "default.stat").get("exceptions:page_fault_time")
        expect(row and 0 < float(row[5]) < 100 and row[6] == "of time elapsed", f"got {row}")
    with report.test("tool.stat.refused-early"):
        expect_equal(_count(share / "early.stat", "exceptions:page_fault_exit:u"), PAGES)
    if guest.arch.name == "ppc64le":
        with report.test("tool.stat.hash-refill"):
            refills = _count(share / "refill.stat", "powerpc:hash_refill")
            expect_equal(refills > 0, "disable_radix" in guest.boot_options)


def _check_sampling(report: Report, guest: Guest, share: Path) -> None:
    for name in ("faultline", "perf", "read-by-perf"):
        with report.test(f"tool.record.{name}"):
            _check_samples((share / f"{name}.samples").read_text(), guest.arch.name)
    with report.test("tool.faults"):
        _check_faults(share / "faults.json")
    with report.test("tool.record.default-event"):
        _check_default_event(share, guest.arch.name)
    with report.test("tool.top"):
        rows = re.findall(r"^ +(\d+) +\[.\] (\S+)", (share / "top.txt").read_text(), re.MULTILINE)
        expect_equal(set(rows[:3]), {(str(10 * PAGES), name) for name in _TOUCHERS})


def _check_machine(report: Report, guest: Guest) -> None:
    with report.test("tool"), tempfile.TemporaryDirectory() as scratch:
        share = Path(scratch, "share")
        share.mkdir(0o755)
        signing = ["-mbranch-protection=pac-ret"] if guest.arch.name == "arm64" else []
        compiler = [f"{guest.arch.compiler_prefix}gcc", "-O2", "-fno-toplevel-reorder", *signing]
        run([*compiler, "-o", "frames", CHECKOUT / "scripts/guest/frames.c"], share)
        command = f'cd /share && "$CHECKOUT/scripts/guest/try-tool" {PAGES}'
        status, output = replace(guest, share=share).capture(command)
        expect(status == 0, output)
        _check_counting(report, guest, share)
        _check_sampling(report, guest, share)
        cross_stacks.check(report, guest, share, PAGES)


def check(report: Report, guest: Guest) -> None:
    with report.test("tool.builds"):
        programs = ("build/faultline", guest.arch.tool.relative_to(CHECKOUT))
        run(["make", "-s", f"-j{len(os.sched_getaffinity(0))}", *programs], CHECKOUT)
    for mmu, machine in guest.under_each_mmu().items():
        with report.within(mmu):
            _check_machine(report, machine)
