# SPDX-License-Identifier: GPL-2.0-only
"""The instructions that the BPF source adds to a fault on Debian's kernel, beside bpftrace's."""

from .table import Table
from .tools import Tools
from .watching import STORM, Run, count_in_guest

BPFTRACE = """
tracepoint:exceptions:page_fault_user /pid == cpid/ { @start[tid] = nsecs; }
kretfunc:handle_mm_fault /@start[tid]/ { %s; delete(@start[tid]); }
"""
SCRIPTS = {"histogram.bt": BPFTRACE % "@ns = hist(nsecs - @start[tid])",
           "stacks.bt": BPFTRACE % "@ns[ustack] = sum(nsecs - @start[tid])"}

# Each has its command line, and its limits in the program and with the tool's own work.
WATCHERS = {
    "alone": ("{}", None, None),
    "default": ("./faultline faults --source=bpf -- {}", 1600, 4500),
    "--duration 1": ("./faultline faults --source=bpf --duration=1 -- {}", 1000, None),
    "watch": ("./faultline watch --source=bpf --dir=stalls -- {}", 1000, None),
    "not watched": ("./faultline faults --source=bpf -p 1 -- {}", 350, None),
    "bpftrace, histogram": ("bpftrace histogram.bt -c '{}'", None, None),
    "bpftrace, stacks": ("bpftrace stacks.bt -c '{}'", None, None),
}


def run(tools: Tools, table: Table) -> None:
    """The storms are timed from outside, while the watcher runs. The first warms the caches."""
    tools.compiled("watched")
    tools.compiled("timed")
    for name, script in SCRIPTS.items():
        (tools.folder / name).write_text(script)
    lines = ["cp faultline watched timed *.bt /tmp", "cd /tmp",
             "echo 0 >/proc/sys/kernel/numa_balancing"]
    for name, (command, _, limit) in WATCHERS.items():
        for storms in (1, 1, 3) if limit or name == "alone" else (3,):
            watched = command.format(f"./watched {storms * STORM} 0")
            lines += [f"./timed {watched} >out", f"cp out '/share/{name}.{storms}'"]
    count_in_guest(tools, lines)

    def result(name: str, storms: int) -> Run:
        return Run.parse((tools.folder / f"{name}.{storms}").read_text())

    def report(name: str, added: int, limit: int | None) -> None:
        if limit:
            table.target(name, str(added), f"at most {limit:,}", added <= limit)
        else:
            table.row(name, str(added))

    alone = result("alone", 3).touches_cpu_ns // (3 * STORM)
    table.heading(f"Instructions that BPF adds to a fault of {alone:,}, in the program, in QEMU")
    for name, (_, limit, _) in list(WATCHERS.items())[1:]:
        report(name, result(name, 3).touches_cpu_ns // (3 * STORM) - alone, limit)
    walls = [(result(name, 3).wall_ns - result(name, 1).wall_ns) // (2 * STORM)
             for name in ("default", "alone")]
    report("with its own work", walls[0] - walls[1], WATCHERS["default"][2])
