# SPDX-License-Identifier: GPL-2.0-only
"""What the series adds to a fault and what tracing branches costs, in instructions."""

import re

from harness import arch, host, image
from harness.source import Source

from .table import Table
from .tools import WORKLOADS, Tools


def make_initrd(tools: Tools, source: str) -> None:
    tools.run("gcc", "-O2", "-static", f"-I{host.CHECKOUT}/include/uapi", "-o", "init",
              WORKLOADS / source)
    host.run(["cpio", "--quiet", "-o", "-H", "newc", "-O", "initrd"], tools.folder, "init\n")


def instructions(tools: Tools, variant: str, *names: str) -> dict[str, int]:
    """With -icount shift=0 the guest's clock advances one nanosecond for each instruction."""
    x86 = arch.find("x86_64")
    kernel = image.image(Source(), x86, variant)
    console = tools.run("timeout", "600", *x86.qemu, "-icount", "shift=0,sleep=off", "-smp", "1",
                        "-m", "512", "-nographic", "-no-reboot", "-nic", "none", "-kernel", kernel,
                        "-initrd", "initrd", "-append", f"{x86.boot_options} panic=-1 quiet")
    counts = {name: int(count) for name, count in re.findall(r"cost (\w+) (\d+)", console)}
    if set(counts) != set(names):
        raise host.Failure(f"the {variant} guest gave no result:\n{host.tail(console)}")
    return counts


def branches(tools: Tools, table: Table) -> None:
    make_initrd(tools, "step_cost.c")
    counts = instructions(tools, "bench", "untraced", "waiting", "filtered", "traced")
    table.heading("Instructions for a sort under swtrace, in QEMU")
    for name, count in counts.items():
        table.row(name, f"{count:<12}{count / counts['untraced']:.1f}x")


def run(tools: Tools, table: Table) -> None:
    make_initrd(tools, "fault_cost.c")
    stock = instructions(tools, "stock", "off")["off"]
    series = instructions(tools, "bench", "off", "threshold", "filter")
    table.heading("Instructions for one first-touch fault, in QEMU")
    table.row("stock", str(stock))
    for name, most in ("off", 10), ("threshold", 150), ("filter", 398):
        more = series[name] - stock
        table.target(name, f"{more:+}", f"at most {most} more", more <= most)
