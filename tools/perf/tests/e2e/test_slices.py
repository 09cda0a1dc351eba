# SPDX-License-Identifier: GPL-2.0-only
"""`faults -i` reports on a part of a recording, and its rows have source lines."""

import json
import re

import faulting
import harness
import stalling
import stories
import terminal
from stories import MS


class Parts(stalling.TestCase):
    def record(self):
        self.make_data(cold=True)
        script = "; ".join(f"{stalling.program()} {name}"
                           for name in ("read_file_at_random", "give_back"))
        return self.faults("-o", "perf.data", "--", "sh", "-c", script + "; true")

    def test_they_add_up_to_the_whole(self):
        whole = self.record()
        slices = self.assert_parts_add_up(whole, "perf.data", "--time",
                                          [f"20%/{n}" for n in range(1, 6)])
        self.assertEqual(sum(part["elapsed_ns"] for part in slices), whole["elapsed_ns"])
        pids = {row["pid"] for row in whole["by_process"]}
        self.assertEqual(len(pids), 3)
        for option, values in (("--pid", pids), ("--tid", pids), ("--comms", ("sh", "stalling"))):
            self.assert_parts_add_up(whole, "perf.data", option, values)
        parts = self.assert_parts_add_up(whole, "perf.data", "--cause",
                                         [row["name"] for row in whole["by_cause"]])
        self.assertEqual([part["by_cause"] for part in parts], [[row] for row in whole["by_cause"]])

    def test_a_part_says_what_it_is_and_has_its_own_finding(self):
        whole = self.record()
        part = self.faults("-i", "perf.data", "--cause", "first-touch, copy-on-write")
        self.leading(part, "refault")
        self.assertIn("only the part with --cause first-touch, copy-on-write. "
                      f"The whole has {whole['faults']:,} faults", part["text"])
        self.assertEqual((whole["filter"], part["unfiltered_ns"]), (None, whole["total_ns"]))

    def test_a_slice_is_measured_against_its_own_length(self):
        stories.faults().save(self.dir / "perf.data")
        part = self.faults("-i", "perf.data", "--time", "1.0106,1.019599999")
        self.assertEqual((part["faults"], part["total_ns"], part["elapsed_ns"]),
                         (3, 9 * MS, 9 * MS))
        self.assertIn("100.0% of the 9.00 ms slice", part["text"])

    def test_every_export_says_that_it_is_filtered(self):
        stories.faults().save(self.dir / "perf.data")
        for kind in "svg", "json", "firefox", "html":
            self.assertIn("--comms job", self.faultline(
                "export", "--format", kind, "-i", "perf.data", "--comms", "job").stdout)

    def test_bad_filters_are_explained(self):
        stories.faults().save(self.dir / "perf.data")
        stories.samples().save(self.dir / "samples.data")
        for words, why in (("faults -i perf.data --cause cold", "file-read"),
                           ("faults -i perf.data --cause ,", "empty"),
                           ("faults --cause file-read -- true", "-o FILE"),
                           ("report -i samples.data --cause numa", "timed faults")):
            self.assertIn(why, self.faultline(*words.split(), status=2).stderr)
        self.assertIn("needs -i with a file", self.command(
            "sh", "-c", f"cat perf.data | {harness.FAULTLINE} faults -i - --cause numa",
            status=2).stderr)

    def test_g_takes_stacks(self):
        for options in ("-g",), ("--call-graph", "no", "-g"):
            self.assertIn("main", self.stall("grow", options=options)["stacks"][0]["frames"])


class Lines(faulting.TestCase):
    def test_they_are_those_of_addr2line(self):
        path, offsets, _ = stories.program()
        stories.faults().save(self.dir / "perf.data")
        report = self.faults("-i", "perf.data")
        expected = stories.tool("addr2line", "-e", path, hex(offsets["shared"] + 4)).split()[0]
        for row in report["by_function"][0], report["findings"][0], report["slowest"][0]:
            self.assertEqual(f"{row['file']}:{row['line']}", expected)
        self.assertEqual(report["text"].count(f"shared (story) at {expected.rpartition('/')[2]}\n"),
                         2)


class Browser(terminal.TestCase):
    def test_it_ranks_by_fault_time_with_the_keys_of_faults(self):
        stories.faults().save(self.dir / "perf.data")
        report = json.loads(self.faultline("faults", "-i", "perf.data", "--json=-").stdout)
        self.open("report", "--faults", "--no-children", "-s", "finding,cause,mapping",
                  size=(160, 24))
        row = self.see(r"\? help").splitlines()[2]
        self.assertRegex(row,
                         rf"90.00% +3 +9(.00 ms|000000) +{report['findings'][0]['id']} +file-read +"
                         + re.escape(stories.HOSTILE_FILE))
