# SPDX-License-Identifier: GPL-2.0-only
"""The series' own KUnit tests and kselftests: they pass with it, and fail without it."""

import re
import textwrap
from dataclasses import replace

from ..guest import Guest
from . import boot, tap
from .tap import Report, Result, expect, expect_equal

_SUITES = "/opt/faultline-guest/selftests"
_RUN_SELFTESTS = """
for test in %s; do
    echo "=== ${test##*/}"
    $test 2>&1
done
"""

# What each program must complain of on a kernel without the series.
_NO_TRACEPOINT = (
    r"cannot open /sys/kernel/(perf_fault/(page_fault_(entry|exit|time)|memory_incident)"
    r"|tracing/\S*events/exceptions/page_fault_(entry|\w*exit)/\w+): No such file or directory"
)
_NO_MARKERS = "the kernel refuses callchain_contexts: Invalid argument"
_NO_TRACER = "cannot open /sys/bus/event_source/devices/swtrace/.*: No such file or directory"
_STOCK_REASONS = {
    "mmap_test": "no mmap record for the changed mapping|the kernel refuses mmap_anon_name",
    **dict.fromkeys(("bounds_test", "kvm_test", "nesting_test"), _NO_MARKERS),
    **{f"swtrace_{name}_test": _NO_TRACER for name in ("filter", "interplay", "sink")},
}

# Tests of Linux's own events.
_NEED_NO_SERIES = ("counter_test",)

# The suites that run on the kasan variant too, which also has x86's other unwinder.
_KASAN_SUITES = ("perf_context", "swtrace")


def _selftests(guest: Guest, suites: tuple[str, ...] = ("*",)) -> list[tuple[str, Result]]:
    _, output = guest.capture(_RUN_SELFTESTS % " ".join(f"{_SUITES}/{s}/*_test" for s in suites))
    sections = re.split(r"^=== (\w+)\n", output, flags=re.MULTILINE)[1:]
    expect(sections, f"no selftest ran:\n{output}")
    programs = zip(sections[::2], sections[1::2])
    return [(program, result) for program, text in programs for result in tap.parse(text)]


def kunit(report: Report, guest: Guest) -> None:
    with report.test("kunit"):
        options = "kunit.enable=1 kunit.autorun=1"
        _, log = replace(guest, boot_options=options).capture("dmesg --notime")
        suites = re.findall(r"^    # Subtest: (\w+)\n(.*?)^(ok|not ok) ", log, re.M | re.S)
        expect(suites, "no KUnit suite ran")
        for suite, text, verdict in suites:
            indented = "".join(re.findall(r"^    .*\n", text, re.MULTILINE))
            for result in tap.parse(textwrap.dedent(indented)):
                report.add(result, f"kunit.{suite}.")
            expect_equal(verdict, "ok")


def selftests(report: Report, guest: Guest) -> None:
    """Under emulation always, and under KVM as well where that is what users get."""
    for accel in sorted({"tcg", guest.chosen_accel()}):
        for mmu, machine in replace(guest, accel=accel).under_each_mmu().items():
            with report.within(mmu), report.test(f"selftests.{accel}"):
                for program, result in _selftests(machine):
                    report.add(result, f"selftests.{accel}.{program}.")


def kasan(report: Report, guest: Guest) -> None:
    boot.plain_initrd(report, replace(guest, variant="kasan"))
    with report.test("kasan"):
        for program, result in _selftests(replace(guest, variant="kasan"), _KASAN_SUITES):
            report.add(result, f"kasan.{program}.")


def stock(report: Report, guest: Guest) -> None:
    boot.plain_initrd(report, replace(guest, variant="stock"))
    with report.test("stock"):
        for program, result in _selftests(replace(guest, variant="stock")):
            if program in _NEED_NO_SERIES or result.skip_reason == "is for powerpc only":
                report.add(result, f"stock.{program}.")
                continue
            reason = _STOCK_REASONS.get(program, _NO_TRACEPOINT)
            right = not result.ok and bool(re.search(reason, result.notes))
            notes = f"it should have failed for lack of the series, but gave {result}"
            report.add(Result(result.name, right, notes=notes), f"stock.fails.{program}.")
