# SPDX-License-Identifier: GPL-2.0-only
"""The size of the web page for a million faults, and how soon it answers a selection."""

import importlib
import statistics
import sys

from benchmarks.table import Table
from benchmarks.tools import WORKLOADS, Tools
from harness import host

FAULTS = 1_000_000
RUNS = 5

# Each selection is what follows the # in the URL. It is timed until the page has been laid out.
SELECTIONS = ("time=2-9", "latency=1-4", "cause=first-touch", "finding=refault&time=0-12",
              "callers=0")
TIMED = """{
    const start = performance.now();
    history.replaceState(null, '', '#%s');
    dispatchEvent(new Event('hashchange'));
    document.body.offsetHeight;
    performance.now() - start }"""


def measure(tools: Tools, table: Table, title: str, *command: str) -> None:
    sys.path.append(str(host.CHECKOUT / "tools/perf/tests/support"))
    page = tools.folder / "page.html"
    tools.run(tools.faultline, "faults", "--source=software", "--call-graph=fp", "--html", page,
              "--", *command)
    browser = importlib.import_module("browser").Browser("--disable-gpu")
    try:
        browser.open(page.as_uri())
        headline = browser.each("h1")[0]
        slowest = max(statistics.median(browser.value(TIMED % selection) for _ in range(RUNS))
                      for selection in SELECTIONS)
    finally:
        browser.close()
    size = page.stat().st_size / 1e6
    table.heading(f"The page of {title}: {headline}")
    table.target("size", f"{size:.2f} MB", "at most 5 MB", size <= 5)
    table.target("slowest selection", f"{slowest:.0f} ms", "at most 200 ms", slowest <= 200)


def run(tools: Tools, table: Table) -> None:
    tools.run("gcc", "-O1", "-fno-omit-frame-pointer", "-o", "many_stacks",
              WORKLOADS / "many_stacks.c")
    measure(tools, table, "a storm", tools.compiled("watched"), str(FAULTS), "0")
    measure(tools, table, "faults that each have their own stack", "./many_stacks", str(FAULTS))
