# SPDX-License-Identifier: GPL-2.0-only
"""What `faults` costs, and how near its own figures are to the truth, on Debian's kernel.

The guest's clock counts instructions, so the truth is the same from run to run.
"""

import json
import re
from dataclasses import dataclass

from harness import host

from .table import Table
from .tools import WORKLOADS, Tools

STORM = 50_000
PROGRAMS = {
    "storm": f"./watched {STORM} 0",
    "long storm": f"./watched {2 * STORM} 0",
    "ping-pong": "./watched 2000 20000",
    "compiler": "./cc1 -quiet -O2 -fpreprocessed watched.i -o watched.s",
}
TOLERANCE = 0.3


@dataclass(frozen=True)
class Run:
    wall_ns: int
    touches_ns: int  # by the program's own clock, or 0 if it has none
    touches_cpu_ns: int

    @staticmethod
    def parse(text: str) -> "Run":
        touches, timed = re.search(r"touches (\d+) (\d+)", text), re.search(r"timed (\d+)", text)
        if not timed:
            raise host.Failure(f"the guest gave no result:\n{host.tail(text)}")
        return Run(int(timed[1]), *((int(touches[1]), int(touches[2])) if touches else (0, 0)))


def count_in_guest(tools: Tools, lines: list[str]) -> None:
    (tools.folder / "watch.sh").write_text("\n".join(lines) + "\n")
    host.run([host.CHECKOUT / "scripts/vm", "--variant", "debian", "--accel", "icount", "--share",
              tools.folder, "--timeout", "1200", "--", "cd /share && sh -e watch.sh"])


def run_in_guest(tools: Tools) -> None:
    """Each command runs twice, so that the second time finds its files in memory."""
    tools.compiled("watched")
    tools.compiled("timed")
    tools.run("gcc", "-E", "-o", "watched.i", WORKLOADS / "watched.c")
    compiler = tools.run("gcc", "-print-prog-name=cc1").strip()
    lines = [f"cp faultline watched timed watched.i {compiler} /tmp", "cd /tmp"]
    for name, program in PROGRAMS.items():
        watcher = "./faultline faults --source=software --json=report"
        lines += [f"./timed {program} >alone; ./timed {watcher} -- {program} >under"] * 2
        lines += [f"cp {file} '/share/{name}.{file}'" for file in ("alone", "under", "report")]
    count_in_guest(tools, lines)


def runs_of(tools: Tools, name: str) -> tuple[Run, Run]:
    return (Run.parse((tools.folder / f"{name}.alone").read_text()),
            Run.parse((tools.folder / f"{name}.under").read_text()))


def cost(tools: Tools, table: Table) -> None:
    """The difference between two storms leaves out the start and the report."""
    (alone, under), (long_alone, long_under) = runs_of(tools, "storm"), runs_of(tools, "long storm")
    in_program = (long_under.touches_cpu_ns - long_alone.touches_cpu_ns) // (2 * STORM)
    in_all = (long_under.wall_ns - long_alone.wall_ns - under.wall_ns + alone.wall_ns) // STORM
    table.heading("Instructions that `faults` adds to each fault of a storm, in QEMU")
    table.row("a fault alone", str(long_alone.touches_cpu_ns // (2 * STORM)))
    table.target("in the program", str(in_program), "at most 4,500", in_program <= 4500)
    table.target("with its own work", str(in_all), "at most 10,000", in_all <= 10000)


def honesty(tools: Tools, table: Table, name: str) -> None:
    alone, _ = runs_of(tools, name)
    report = json.loads((tools.folder / f"{name}.report").read_text())
    added = report["elapsed_ns"] - alone.wall_ns
    share = report["total_ns"] / (report["elapsed_ns"] - report["overhead_ns"])
    # A compiler does not time its faults, so only the length of its run can be checked.
    true_share = (alone.touches_ns or report["total_ns"]) / alone.wall_ns
    table.heading(f"What `faults` says of a {name}, against the truth")
    table.target("watching added", f"{report['overhead_ns'] / 1e6:.1f} for {added / 1e6:.1f} ms",
                 "within 30%", abs(report["overhead_ns"] / added - 1) <= TOLERANCE)
    table.target("share of the run", f"{share:.1%} for {true_share:.1%}", "within 30%",
                 abs(share / true_share - 1) <= TOLERANCE)


def run(tools: Tools, table: Table) -> None:
    run_in_guest(tools)
    cost(tools, table)
    for name in "storm", "ping-pong", "compiler":
        honesty(tools, table, name)
