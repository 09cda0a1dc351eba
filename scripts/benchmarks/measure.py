# SPDX-License-Identifier: GPL-2.0-only
"""What one command costs."""

import os
import statistics
import subprocess
import time
from collections.abc import Sequence
from dataclasses import dataclass

from harness import host

from .tools import Tools

RUNS = 5

# A command is not repeated once it has had this long, and is stopped after the second.
PATIENCE_S = 6
LIMIT_S = 30

TIMED_OUT = 124


@dataclass(frozen=True)
class Cost:
    cpu_s: float
    megabytes: float
    how: str = ""

    def __str__(self) -> str:
        return f"{self.cpu_s:7.3f} s {self.megabytes:6.0f} MB   {self.how}"


def once(tools: Tools, command: Sequence[str]) -> Cost:
    """GNU time gives the peak memory, since a child of Python's would start with Python's."""
    report = tools.folder / "time.txt"
    limited = ["timeout", "--foreground", "-k", "5", str(LIMIT_S), *command]
    with subprocess.Popen(["/usr/bin/time", "-q", "-f", "%M", "-o", report, *limited],
                          cwd=tools.folder, env=tools.env, stdin=subprocess.DEVNULL,
                          stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
    code = os.waitstatus_to_exitcode(status)
    if code not in (0, TIMED_OUT):
        raise host.Failure(f"`{' '.join(command)}` failed with status {code}.")
    return Cost(usage.ru_utime + usage.ru_stime, int(report.read_text()) / 1024,
                f"or more: stopped after {LIMIT_S} s" if code else "")


def cost(tools: Tools, *command: str) -> Cost:
    start = time.monotonic()
    costs = [once(tools, command)]
    while len(costs) < RUNS and time.monotonic() - start < PATIENCE_S:
        costs.append(once(tools, command))
    return Cost(statistics.median(each.cpu_s for each in costs),
                statistics.median(each.megabytes for each in costs),
                costs[0].how or f"median of {len(costs)}")


def wall_s(tools: Tools, *command: str) -> float:
    start = time.perf_counter()
    tools.run(*command)
    return time.perf_counter() - start
