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
    table.heading(f"script --itrace=b on an Intel PT trace of {branches:,} branches")
    ours, perfs = (cost(tools, tool, "script", "--itrace=b", "-i", name)
                   for tool in (tools.faultline, "/usr/bin/perf"))
    table.row("faultline", str(ours))
    table.row("perf 6.1", str(perfs))
    table.at_least("less CPU than perf", perfs.cpu_s / ours.cpu_s, 3)

    table.heading("script --itrace=e, which decodes all and prints nothing")
    short, long = (cost(tools, tools.faultline, "script", "--itrace=e", "-i", each)
                   for each in (name, make_trace(tools, 10 * BRANCHES)[0]))
    table.row("that trace", str(short))
    table.row("ten times as long", str(long))
    table.at_most("growth of memory", long.megabytes / short.megabytes, 1.25)
