# SPDX-License-Identifier: GPL-2.0-only
"""What one command costs."""

import os
import signal
import statistics
import subprocess
import time
from collections.abc import Sequence
from dataclasses import dataclass

from harness import host

from .tools import Tools

RUNS = 5

# A command is not repeated once it has had this long, and is stopped after the second.
PATIENCE_S = 10
LIMIT_S = 40


@dataclass(frozen=True)
class Cost:
    cpu_s: float
    megabytes: float
    runs: int = 1

    def __str__(self) -> str:
        if not self.runs:
            return f"stopped after {LIMIT_S} s"
        return f"{self.cpu_s:7.3f} s {self.megabytes:6.0f} MB   median of {self.runs}"


def once(tools: Tools, command: Sequence[str]) -> Cost:
    """GNU time gives the peak memory, since a child of Python's would start with Python's."""
    report = tools.folder / "time.txt"
    with subprocess.Popen(["/usr/bin/time", "-f", "%M", "-o", report, *command], cwd=tools.folder,
                          env=tools.env, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL,
                          stderr=subprocess.DEVNULL, start_new_session=True) as process:
        previous = signal.signal(signal.SIGALRM, lambda *_: os.killpg(process.pid, signal.SIGKILL))
        signal.alarm(LIMIT_S)
        _, status, usage = os.wait4(process.pid, 0)
        signal.alarm(0)
        signal.signal(signal.SIGALRM, previous)
    if os.WIFSIGNALED(status):
        return Cost(float("inf"), float("inf"), runs=0)
    if status:
        raise host.Failure(f"`{' '.join(command)}` failed.")
    return Cost(usage.ru_utime + usage.ru_stime, int(report.read_text()) / 1024)


def cost(tools: Tools, *command: str) -> Cost:
    start = time.monotonic()
    costs = [once(tools, command)]
    while len(costs) < RUNS and time.monotonic() - start < PATIENCE_S:
        costs.append(once(tools, command))
    return Cost(statistics.median(each.cpu_s for each in costs),
                statistics.median(each.megabytes for each in costs),
                sum(each.runs for each in costs))


def wall_s(tools: Tools, *command: str) -> float:
    start = time.perf_counter()
    tools.run(*command)
    return time.perf_counter() - start
