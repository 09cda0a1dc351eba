# SPDX-License-Identifier: GPL-2.0-only
"""Reading recordings of real programs. The older perf makes them, so that all can read them."""

import re
from collections import Counter

from harness import host

from . import tenfold
from .measure import Cost, cost
from .table import Table
from .tools import WORKLOADS, Tools

# How each program is recorded, and run.
PROGRAMS = {
    "node": ("-F 46000 -g", ["node", "--perf-basic-prof", f"{WORKLOADS}/inspect.js"]),
    "sqlite3": ("-F 25000", ["sqlite3", ":memory:", f".read '{WORKLOADS}/index.sql'"]),
    "python3": ("-F 10000 --call-graph dwarf", ["/usr/bin/python3", f"{WORKLOADS}/parse.py"]),
    "perl": ("-F 8000 --call-graph dwarf", ["perl", f"{WORKLOADS}/words.pl"]),
    "g++": ("-F 2000 --call-graph dwarf",
            ["g++", "-O2", "-S", "-o", "/dev/null", f"{WORKLOADS}/regex.cc"]),
}


def record(tools: Tools, name: str) -> str:
    path = tools.folder / f"{name}.data"
    flags, command = PROGRAMS[name]
    if not path.exists():
        host.say(f"Recording {name}")
        tools.run(tools.perfs["perf 6.1"], "record", "-q", "--no-bpf-event", "-e", "cpu-clock:u",
                  "--user-callchains", "-m", "1024", "-o", path, *flags.split(), "--", *command)
    return str(path)


def samples_by_binary(text: str) -> Counter[str]:
    rows = re.findall(r"^ *[\d.]+% +(\d+) +(\S.*?) *$", text, re.M)
    return Counter({" ".join(name.split()): int(count) for count, name in rows})


def check_agreement(tools: Tools, path: str) -> int:
    """A quick wrong answer is worth nothing. Gives the number of samples."""
    answers = []
    for tool in (tools.faultline, *tools.perfs.values()):
        lines = tools.run(tool, "script", "-i", path, "-G", "-F", "comm,tid,time,event,ip")
        report = tools.run(tool, "report", "-i", path, "--stdio", "--no-children", "-g", "none",
                           "--max-stack", "1", "--no-inline", "-n", "--sort", "dso")
        answers.append((lines.split(), samples_by_binary(report)))
        if answers[-1] != answers[0] or not answers[0][1]:
            raise host.Failure(f"faultline and {tool} do not agree on {path}.")
    return sum(answers[0][1].values())


def compare(tools: Tools, table: Table, path: str, job: str) -> tuple[Cost, Cost]:
    """Gives our cost, and the least of perf's."""
    command, *flags = job.split()
    table.heading(f"{job}   ({path.rpartition('/')[2]})")
    ours = cost(tools, tools.faultline, command, "-i", path, *flags)
    table.row("faultline", str(ours))
    theirs = []
    for name, perf in tools.perfs.items():
        theirs.append(cost(tools, perf, command, "-i", path, *flags))
        table.row(name, str(theirs[-1]))
    # One that was stopped may have been waiting for helpers, whose time is not in its own.
    theirs = [each for each in theirs if each.how.startswith("median")] or theirs
    return ours, Cost(min(each.cpu_s for each in theirs), min(each.megabytes for each in theirs))


def compare_large(tools: Tools, table: Table, path: str, job: str, speed: float) -> Cost:
    ours, perf = compare(tools, table, path, job)
    table.at_least("speed", perf.cpu_s / ours.cpu_s, speed)
    table.at_least("memory", perf.megabytes / ours.megabytes, 3)

    large = tools.folder / "tenfold.data"
    command, *flags = job.split()
    tenfold.write(tools.folder / path, large)
    grown = cost(tools, tools.faultline, command, "-i", str(large), *flags)
    large.unlink()
    table.row("ten times the samples", str(grown))
    table.at_most("its time", grown.cpu_s / ours.cpu_s, 11)
    table.at_most("its memory", grown.megabytes / ours.megabytes, 1.25)
    return ours


def run(tools: Tools, table: Table) -> None:
    files = {name: record(tools, name) for name in PROGRAMS}
    table.heading("The recordings, on which all three agree; and the cost of merely reading each")
    for name, path in files.items():
        size = (tools.folder / path).stat().st_size / 1e6
        table.row(name, f"{check_agreement(tools, path):7} samples {size:5.0f} MB "
                        f"{cost(tools, 'cat', path).cpu_s:7.3f} s")

    compare_large(tools, table, files["node"], "report --stdio --children --no-inline", 10)
    compare_large(tools, table, files["node"], "script --no-inline", 5)
    ours = compare_large(tools, table, files["python3"],
                         "report --stdio --no-children --no-inline", 5)
    if tools.samply:
        samply = cost(tools, tools.samply, "import", "--save-only", "-o", "samply.json",
                      files["python3"])
        table.row("samply import", str(samply))
        table.at_least("against samply", samply.cpu_s / ours.cpu_s, 1)
    else:
        table.row("samply import", "not installed; conda-forge has it")
    compare_large(tools, table, files["perl"], "report --stdio --no-children --no-inline", 6)
    for job in ("script --inline", "report --stdio --inline"):
        ours, perf = compare(tools, table, files["g++"], job)
        table.at_least("speed", perf.cpu_s / ours.cpu_s, 5)
    compare(tools, table, files["sqlite3"], "report --stdio")
