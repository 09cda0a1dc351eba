# SPDX-License-Identifier: GPL-2.0-only
"""What it takes to decode a long Intel PT trace."""

from benchmarks.measure import cost
from benchmarks.table import Table
from benchmarks.tools import Tools
from harness import host

BRANCHES = 10_000_000
MAKER = host.CHECKOUT / "tools/perf/tests/support/long_trace.py"


def make_trace(tools: Tools, branches: int) -> tuple[str, int]:
    name = f"pt-{branches}.data"
    return name, int(tools.run("python3", "-B", MAKER, tools.folder, str(branches), name))


def run(tools: Tools, table: Table) -> None:
    name, branches = make_trace(tools, BRANCHES)
    script = ("script", "--itrace=b", "-i")
    table.heading(f"script --itrace=b on an Intel PT trace of {branches:,} branches")
    ours, perfs = (cost(tools, tool, *script, name) for tool in (tools.faultline, "/usr/bin/perf"))
    tenth = cost(tools, tools.faultline, *script, make_trace(tools, BRANCHES // 10)[0])
    table.row("faultline", str(ours))
    table.row("perf 6.1", str(perfs))
    table.row("faultline, a tenth", str(tenth))
    table.at_least("less CPU than perf", perfs.cpu_s / ours.cpu_s, 3)
    table.at_most("memory, against a tenth", ours.megabytes / tenth.megabytes, 1.1)
