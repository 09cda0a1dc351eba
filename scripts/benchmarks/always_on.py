# SPDX-License-Identifier: GPL-2.0-only
"""What it costs to leave `watch` on: its CPU time when idle, and its memory through churn."""

import os
import re
import subprocess
import time
from pathlib import Path

from .recording import AS_NOBODY
from .table import Table
from .tools import Tools

IDLE_S = 60
CHURN_MINUTES = 30
SETTLING_MINUTES = 5


def start(tools: Tools, *command: str) -> "subprocess.Popen[bytes]":
    folder = tools.folder / "watched-by-user"
    folder.mkdir(exist_ok=True)
    folder.chmod(0o777)
    user = [] if os.geteuid() else AS_NOBODY
    return subprocess.Popen([*user, tools.faultline, "watch", "--source=software", "--dir", folder,
                             "--listen", "0", "--", *command], stderr=subprocess.DEVNULL)


def cpu_s(pid: int) -> float:
    return sum(int(path.read_text().split()[0])
               for path in Path(f"/proc/{pid}/task").glob("*/schedstat")) / 1e9


def megabytes(pid: int, field: str) -> float:
    return int(re.findall(rf"{field}:\s+(\d+)", Path(f"/proc/{pid}/status").read_text())[0]) / 1024


def idle(tools: Tools, table: Table) -> None:
    with start(tools, "sleep", str(IDLE_S + 3)) as watch:
        time.sleep(2)
        before = cpu_s(watch.pid)
        time.sleep(IDLE_S)
        share = (cpu_s(watch.pid) - before) / IDLE_S
    table.heading("An idle watch")
    table.target("share of a CPU", f"{share:.2%}", "under 0.5%", share < 0.005)


def churn(tools: Tools, table: Table) -> None:
    """Growth is judged by the highest of each stretch, since memory rises and falls with sweeps."""
    sizes = []
    with start(tools, tools.compiled("churn"), str(CHURN_MINUTES * 60 + 5)) as watch:
        for _ in range(CHURN_MINUTES * 60):
            time.sleep(1)
            sizes.append(megabytes(watch.pid, "VmRSS"))
        peak = megabytes(watch.pid, "VmHWM")
    settled, last = max(sizes[:SETTLING_MINUTES * 60]), max(sizes[-SETTLING_MINUTES * 60:])
    table.heading(f"A watch through {CHURN_MINUTES} minutes of process and mmap churn")
    table.target("peak memory", f"{peak:.1f} MB", "under 100 MB", peak < 100)
    table.target("growth", f"{settled:.1f} to {last:.1f} MB", "at most 5%", last <= 1.05 * settled)


def run(tools: Tools, table: Table) -> None:
    idle(tools, table)
    churn(tools, table)
