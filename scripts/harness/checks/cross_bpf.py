# SPDX-License-Identifier: GPL-2.0-only
"""The BPF source on Debian's own kernel for a port, whose guest has no Python."""

import json
import os
import tempfile
from dataclasses import replace
from pathlib import Path

from ..guest import Guest
from ..host import CHECKOUT, run
from .tap import Report, expect, expect_equal

COUNT = 5
SCENARIOS = {
    "refused": ("refused", "sigsegv"), "refused-early": ("refused", "sigsegv"),
    "sigbus": ("refused", "sigbus"), "interrupted": ("userfault", "interrupted"),
    "file-read": ("file-read", "major"), "copy-on-write": ("copy-on-write", "minor"),
    "cow-file": ("copy-on-write", "minor"), "cow-hugetlb": ("copy-on-write", "minor"),
    "huge-page": ("huge-page", "minor"), "file-cached": ("file-cached", "minor"),
    "first-touch": ("first-touch", "minor"),
}


def check(report: Report, guest: Guest) -> None:
    with report.test("bpf"), tempfile.TemporaryDirectory() as share:
        run(["make", "-s", f"-j{len(os.sched_getaffinity(0))}",
             guest.arch.tool.relative_to(CHECKOUT)], CHECKOUT)
        script = " && ".join(f"make_fault {name} {COUNT}" for name in SCENARIOS)
        status, output = replace(guest, variant="debian-6.12", share=Path(share)).capture(
            "echo 0 >/proc/sys/kernel/numa_balancing; "
            f"faultline faults --all-stacks -n 100000 --json=/share/json -- sh -c '{script}'")
        expect(status == 0 and "has no hook" not in output, output[:4000])
        result = json.loads(Path(share, "json").read_text())
        expect_equal((result["source"], result["lost"], result["unfinished"]), ("bpf", 0, 0))
        for name, wanted in SCENARIOS.items():
            with report.test(f"bpf.{name}"):
                faults = [fault for fault in result["slowest"]
                          if fault["function"] == f"fault_{name.replace('-', '_')}"]
                expect_equal([(fault["cause"], fault["result"], "main" in fault["frames"])
                              for fault in faults], [(*wanted, True)] * COUNT)
