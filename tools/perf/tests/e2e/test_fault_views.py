# SPDX-License-Identifier: GPL-2.0-only
"""`report --faults`, `top --faults` and `diff` take the same keys, and agree with `faults`."""

import json
import re
import shutil

import faulting
import harness
import stories
from stories import MS, US

KEYS = ("cause", "mapping", "pid", "comm", "dso", "sym")


def by_name(rows):
    """`diff` matches functions by name alone, where `report` keeps namesakes apart."""
    sums = {}
    for name, faults, ns in rows:
        name = re.sub(r"^\[[.k]\] ", "", name)
        before = sums.get(name, (0, 0))
        sums[name] = (before[0] + faults, before[1] + ns)
    return sums


class Views(faulting.TestCase):
    def table(self, *arguments):
        lines = self.faultline(*arguments, "-q", "-t", "|").stdout.split("\n")
        return [[cell.strip() for cell in line.split("|")] for line in lines if line]

    def report(self, key, *options):
        """Gives each row's name with its faults and nanoseconds."""
        rows = self.table("report", "--faults", "--no-children", "-g", "none", "-s", key, *options)
        return sorted((row[3], int(row[1]), int(row[2])) for row in rows)

    def assert_views_agree(self):
        self.faultline("faults", "-i", "perf.data", "--json=out.json")
        whole = json.loads((self.dir / "out.json").read_text())
        for key in KEYS:
            with self.subTest(key=key):
                rows = self.report(key)
                self.assertEqual([sum(row[1] for row in rows), sum(row[2] for row in rows)],
                                 [whole["faults"], whole["total_ns"]])
                compared = self.table("diff", "-s", key, "perf.data", "perf.data")
                self.assertEqual(by_name((row[5], int(row[4]), int(row[1])) for row in compared),
                                 by_name(rows))
        causes = sorted((row["name"], row["faults"], row["total_ns"]) for row in whole["by_cause"])
        self.assertEqual(self.report("cause"), causes)
        waits = sorted((row["name"], row["faults"], row["total_ns"]) for row in whole["by_wait"])
        self.assertEqual(self.report("wait"), waits)
        self.assertEqual(sum(ns for _, _, ns in waits), whole["total_ns"])
        self.assertIn(f" in {whole['faults']:,} faults, ",
                      self.faultline("diff", "-s", "wait", "perf.data", "perf.data").stdout)
        self.assertEqual({name: ns for name, _, ns in self.report("finding")},
                         {row["id"]: row["total_ns"] for row in whole["findings"]
                          if row["id"] not in ("incomplete", "negligible")})

    def test_a_new_recording(self):
        self.faultline("faults", "-o", "perf.data", "--", faulting.program(), "three-kinds")
        self.assert_views_agree()

    def test_a_recording_of_the_tracepoints(self):
        shutil.copy(harness.TESTS / "releases/0.1/faults.data", self.dir / "perf.data")
        self.assert_views_agree()

    def test_report_ranks_by_time_and_not_by_count(self):
        stories.faults().save(self.dir / "perf.data")
        rows = self.table("report", "--faults", "--no-children", "-g", "none", "-s", "sym")
        self.assertEqual(rows[:2], [["90.00%", "3", str(9 * MS), "[.] shared"],
                                    ["9.60%", "96", str(960 * US), "[.] touch"]])
        self.assertEqual(self.report("mapping", "-S", "touch"), [("[anon]", 96, 960 * US)])

    def test_the_context_filter_goes_by_the_mode_of_a_fault(self):
        stories.faults().save(self.dir / "perf.data")
        self.assertEqual(self.report("comm", "--context", "user"), [("job", 100, 10 * MS)])
        self.assertEqual(self.report("comm", "--context", "kernel"), [])

    def test_top_takes_every_key(self):
        """The workload's function `wait_for_page` takes 20 faults, all in one mapping."""
        names = {"cause": "userfault", "mapping": "[anon]", "pid": None, "comm": "faulting",
                 "dso": "faulting", "sym": "wait_for_page"}
        for key in KEYS:
            text = self.faultline("top", "--faults", "-d", 600, "-s", key, "--symbols",
                                  "wait_for_page", faulting.program(), "three-kinds").stdout
            rows = [line.split() for line in text.rpartition("# faultline top:")[2].splitlines()[1:]
                    if line and line[0] != "#"]
            self.assertEqual(sum(int(row[1]) for row in rows), 20, text)
            if names[key]:
                self.assertEqual(rows[0][-1], names[key])

    def test_a_key_of_faults_asks_for_the_flag(self):
        stories.faults().save(self.dir / "perf.data")
        self.assertIn("--faults", self.faultline("report", "-s", "cause", status=2).stderr)
