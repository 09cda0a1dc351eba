# SPDX-License-Identifier: GPL-2.0-only
"""What the tests of `faults` and `trace` share."""

import json
import os
import re
import signal
import statistics
import subprocess
from collections import Counter

import harness

TRACE_LINE = re.compile(r" *(?P<time>-?\d+\.\d{3}) \( *(?P<ms>\d+\.\d{3}) ms\): "
                        r"(?P<comm>.*)/(?P<tid>\d+) (?P<kind>min|maj)fault "
                        r"\[(?P<function>[^+]*)(\+0x[0-9a-f]+)?\] => "
                        r"((?P<mapping>.*)@)?0x(?P<offset>[0-9a-f]+) \((?P<type>[dx?][.k])\)"
                        r"( = (?P<failure>\w+))?")


def program():
    return harness.workload("faulting.c")


def told(text):
    """The NAME=VALUE lines that the workload printed."""
    return {name: int(value, 0) for name, value in re.findall(r"^(\w+)=(\w+)$", text, re.M)}


class TestCase(harness.TestCase):
    def faults(self, *arguments, **options):
        """Runs `faults`. Gives the JSON, with what was printed under "text" and "told"."""
        result = self.faultline("faults", "--json=out.json", *arguments, **options)
        return self.results(result)

    def results(self, result):
        report = json.loads((self.dir / "out.json").read_text())
        for table in ("by_function", "by_mapping", "by_cause"):
            totals = [row["total_ns"] for row in report[table]]
            self.assertEqual(totals, sorted(totals, reverse=True))
            self.assertEqual(sum(totals), report["total_ns"])
            self.assertEqual(sum(row["faults"] for row in report[table]), report["faults"])
        return {**report, "text": result.stdout, "notes": result.stderr,
                "told": told(result.stdout)}

    def assert_parts_add_up(self, whole, recording, option, values):
        """Returns the report of each part."""
        def figures(reports):
            sums = Counter()
            for report in reports:
                sums.update({key: report[key]
                             for key in ("faults", "total_ns", "major", "stacks_estimated")})
                for table in "by_function", "by_cause", "by_wait", "by_process", "other_stalls":
                    for row in report[table] or ():
                        sums[table, row["name"]] += row["total_ns"]
            return +sums

        parts = [self.faults("-i", recording, option, value) for value in values]
        self.assertEqual(figures(parts), figures([whole]), option)
        return parts

    def scenario(self, name, count=0, *arguments, **options):
        return self.faults(*arguments, "--", program(), name, count, **options)

    def row(self, report, table, name):
        rows = [row for row in report[table] if row["name"] == name]
        self.assertEqual(len(rows), 1, f"{name} in\n{report['text']}")
        return rows[0]

    def assert_function(self, report, name, faults, cause):
        row = self.row(report, "by_function", name)
        self.assertEqual((row["faults"], row["cause"]), (faults, cause), report["text"])

    def assert_near_own_clock(self, measured_ns, facts):
        """The program's clock also runs while it is preempted around a fault, hence the median."""
        own_ns = [facts[f"wait{i}"] for i in range(len(measured_ns))]
        ratios = [measured / own for measured, own in zip(measured_ns, own_ns)]
        self.assertGreater(statistics.median(ratios), 0.95, ratios)
        self.assertLess(max(ratios), 1.001, ratios)

    def waits_of(self, report):
        waits = [fault for fault in report["slowest"] if fault["function"] == "wait_for_page"]
        return sorted(waits, key=lambda fault: fault["start_ns"])

    def trace_lines(self, text):
        lines = [TRACE_LINE.fullmatch(line) for line in text.splitlines()
                 if not line.startswith("faultline: ")]
        self.assertNotIn(None, lines, text)
        return lines

    def stepping(self, *command, **options):
        return self.start(*command, stdin=subprocess.PIPE, **options)

    def expect(self, process, name):
        """Reads up to the workload's next pause. Gives what it told on the way."""
        facts = {}
        while name not in facts:
            line = process.stdout.readline()
            self.assertTrue(line, f"it ended before {name}")
            facts.update(told(line))
        return facts

    def stop(self, process):
        """Returns once every thread has stopped."""
        process.send_signal(signal.SIGSTOP)
        os.waitid(os.P_PID, process.pid, os.WSTOPPED)

    def resume(self, process):
        os.write(process.stdin.fileno(), b"x")

    def attach(self, process, *arguments, **options):
        """Returns once the events are on: the command beside -p starts only then."""
        tool = self.start(harness.FAULTLINE, *arguments, "-p", process.pid, "--",
                          "sh", "-c", "echo attached=1; exec sleep 600", **options)
        self.expect(tool, "attached")
        return tool
