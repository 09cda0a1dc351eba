# SPDX-License-Identifier: GPL-2.0-only
"""What recording costs, and what it keeps of a storm of faults."""

import json
import os
import re
import statistics
import time

from .measure import wall_s
from .table import Table
from .tools import Tools

STORM = 200_000
RUNS = 7
AS_NOBODY = "setpriv --reuid 65534 --regid 65534 --clear-groups".split()

# The kernel turns its scheduler hooks off a second after the last event, and that takes time to
# undo. Every run pays for it, as a user's would.
COOL_DOWN_S = 1.2


def recorders(tools: Tools) -> dict[str, list[str]]:
    perfs = {name: [perf, "record", "--no-bpf-event"] for name, perf in tools.perfs.items()}
    return {name: [*words, "-q", "-o", "run.data"]
            for name, words in {"faultline": [tools.faultline, "record"], **perfs}.items()}


def start_up(tools: Tools, table: Table) -> None:
    table.heading(f"record true: wall time beyond a bare open and close, median of {RUNS}")
    holder = tools.compiled("open_close")
    extra = {}
    for name, recorder in recorders(tools).items():
        walls = []
        for _ in range(RUNS):
            # While the event is held open, the kernel's share of opening it has been paid.
            walls.append(float(tools.run(holder, *recorder, "true")))
        extra[name] = statistics.median(walls)
        table.row(name, f"{extra[name] * 1e3:7.1f} ms")
    time.sleep(COOL_DOWN_S)
    table.row("bare open and close", f"{wall_s(tools, holder) * 1e3:7.1f} ms")
    ours = extra.pop("faultline")
    table.at_least("speed", min(extra.values()) / ours, 10)


def storm_samples(tools: Tools) -> tuple[int, int, float]:
    """Those of the storm in run.data, those of them that reach main, and the bytes of each."""
    text = tools.run(tools.faultline, "script", "-i", "run.data", "-F", "ip,sym", "--no-inline")
    stacks = [stack for stack in text.split("\n\n") if re.match(r"\s*\w+ touch\n", stack)]
    size = (tools.folder / "run.data").stat().st_size
    return len(stacks), sum(" main\n" in stack for stack in stacks), size / max(len(stacks), 1)


def storm_recorded(tools: Tools, table: Table, storm: list[str]) -> None:
    table.heading(f"{STORM:,} faults in a tight loop, with whole stacks")
    if os.geteuid():
        table.row("skipped", "it needs root")
        return
    results = {}
    for name, recorder in recorders(tools).items():
        graph = "live" if name == "faultline" else "dwarf"
        tools.run(*recorder, "-e", "page-faults", "-c", "1", "--call-graph", graph, "--", *storm)
        kept, whole, size = results[name] = storm_samples(tools)
        table.row(name, f"{kept:7} kept, {whole:7} reach main, {size:6.0f} bytes each")
    kept, whole, size = results.pop("faultline")
    share = size / min(each[2] for each in results.values())
    table.target("lost", str(STORM - kept), "none", kept == STORM)
    table.target("reach main", f"{whole / STORM:.1%}", "at least 99%", whole >= 0.99 * STORM)
    table.target("bytes", f"{share:.1%} of perf's", "at most 5%", share <= 0.05)


def storm_timed(tools: Tools, table: Table, storm: list[str]) -> None:
    table.heading("The same storm under `faults`, without root")
    user = [] if os.geteuid() else AS_NOBODY
    report = json.loads(tools.run(*user, tools.faultline, "faults", "--json=-", "--", *storm))
    timed = sum(row["faults"] for row in report["by_function"] if row["name"] == "touch")
    table.row("stacks", f"{report['stacks_estimated']} estimated, "
                        f"{report['stacks_dropped']} dropped")
    table.target("timed", str(timed), "all", timed == STORM and not report["lost"])
    plain = statistics.median(float(tools.run(*storm)) for _ in range(3))
    table.row("overhead", f"{report['elapsed_ns'] / 1e9 - plain:.2f} s measured, "
                          f"{(report['overhead_ns'] or 0) / 1e9:.2f} s by its own estimate")


def slowdown(tools: Tools, table: Table, flags: str, program: list[str]) -> None:
    """The recorders take turns, so that a slow spell of the machine hits them all."""
    table.heading(f"The program's own clock under `record {flags}`, median of {RUNS}")
    commands = {name: [*recorder, *flags.split(), "--user-callchains", "--"]
                for name, recorder in recorders(tools).items()}
    times: dict[str, list[float]] = {name: [] for name in ("alone", *commands)}
    for _ in range(RUNS):
        for name, runs in times.items():
            runs.append(float(tools.run(*commands.get(name, []), *program)))
            if name in commands and "LOST events" in tools.run(tools.faultline, "report", "--stats",
                                                               "-i", "run.data"):
                table.row(name, "lost samples in one run")
    for name, runs in times.items():
        table.row(name, f"{statistics.median(runs):7.3f} s   ({min(runs):.3f} to {max(runs):.3f})")
    best = min((times[name] for name in tools.perfs), key=statistics.median)
    ours = statistics.median(times["faultline"])
    table.target("against perf", f"{ours / statistics.median(best):.3f}x",
                 "no more, within the range of perf's runs", ours <= max(best))


def run(tools: Tools, table: Table) -> None:
    storm = tools.compiled("storm")
    start_up(tools, table)
    storm_recorded(tools, table, [storm, str(STORM), "0"])
    storm_timed(tools, table, [storm, str(STORM), "0"])
    slowdown(tools, table, "-e page-faults:u -c 1 -g", [storm, "20000", "10000"])
    slowdown(tools, table, "-e cpu-clock:u -F 4000 --call-graph dwarf", [storm, "20000", "10000"])
