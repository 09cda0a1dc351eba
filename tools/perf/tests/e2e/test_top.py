# SPDX-License-Identifier: GPL-2.0-only
"""`faultline top`, as text and on a terminal."""

import os
import re
import signal

import harness
import terminal

FAULTS = ("-e", "page-faults")


class TestCase(terminal.TestCase):
    def steady(self):
        process = self.start(harness.workload("steady.c"))
        self.assertEqual(process.stdout.readline(), "ready\n")
        return process


class Text(TestCase):
    def rows(self, *arguments, **options):
        """The rows of the last table, each as its words."""
        text = self.faultline("top", *arguments, **options).stdout.rpartition("# faultline top:")[2]
        return [line.split() for line in text.splitlines()[1:] if line and line[0] != "#"]

    def whole_run(self, *arguments):
        return self.rows("-d", 600, *arguments, harness.workload("call_tree.c"))

    def test_counts_user_faults_exactly(self):
        rows = self.whole_run(*FAULTS, "-n", "-E", 2)
        self.assertEqual([row[1:] for row in rows],
                         [["1039", "call_tree", "[.]", "touch"],
                          ["57", "call_tree", "[.]", "right"]])

    def test_keys_and_filters(self):
        rows = self.whole_run(*FAULTS, "--fields", "sample,comm,sym", "--symbols", "touch")
        self.assertEqual([row[:2] for row in rows], [["908", "call_tree"], ["131", "helper"]])
        rows = self.whole_run(*FAULTS, "--fields", "sample,dso_daddr", "--symbols", "touch")
        self.assertEqual(rows, [["1039", "anon"]])
        self.assertEqual(self.whole_run(*FAULTS, "-U"), [])

    def test_call_graphs(self):
        pid = self.steady().pid
        for mode in "fp", "dwarf", "live,4096":
            tool = self.start(harness.FAULTLINE, "top", *FAULTS, "-d", 0.05, "-p", pid,
                              "--no-children", "--call-graph", f"{mode},folded")
            self.assertTrue(any(" touch_often;one_round;main;" in line for line in tool.stdout))
            tool.terminate()
            self.finish(tool)

    def test_faults_rank_by_time(self):
        """Twenty faults of 5 ms each, and thousands of quick ones."""
        program = harness.workload("faulting.c")
        by_time = self.rows("--faults", "-d", 600, program, "three-kinds")
        waits = next(row for row in by_time if row[-1] == "wait_for_page")
        self.assertEqual(waits[1], "20")
        units = {"ns": 1e-9, "us": 1e-6, "ms": 1e-3, "s": 1}
        self.assertGreaterEqual(float(waits[2]) * units[waits[3]], 0.1)
        times = [float(row[2]) * units[row[3]] for row in by_time]
        self.assertEqual(times, sorted(times, reverse=True))
        self.assertIn(["3000", "first_touch"], [[row[1], row[-1]] for row in by_time])

    def test_a_fault_that_outlasts_an_interval_counts(self):
        text = self.faultline("top", "--faults", "-g", "--no-children", "-z", "-d", 0.01,
                              "--symbols", "wait_for_page", harness.workload("faulting.c"),
                              "waits", 40).stdout
        counts = re.findall(r"^ +[\d.]+% +(\d+) .* wait_for_page$", text, re.M)
        self.assertEqual(sum(map(int, counts)), 40)

    def test_old_samples_fade(self):
        tool = self.start(harness.FAULTLINE, "top", *FAULTS, "-d", 0.01, "--fields", "sample,sym",
                          "--symbols", "touch", "sh", "-c",
                          f"{harness.workload('call_tree.c')}; exec sleep 600")
        counts = []
        for line in tool.stdout:
            if line.endswith("touch\n"):
                counts.append(int(line.split()[0]))
                if max(counts) > 200 and counts[-1] < 50:
                    break
        tool.terminate()
        self.finish(tool, 143)
        self.assertAlmostEqual(counts[-1], counts[-2] * 7 / 8, delta=1)

    def test_stops_after_some_refreshes_and_passes_a_status_on(self):
        text = self.faultline("top", "-d", 0.05, "--refreshes", 2, "-p", self.steady().pid).stdout
        self.assertEqual(text.count("# faultline top:"), 2)
        self.faultline("top", "sh", "-c", "exit 7", status=7)

    def test_bad_options(self):
        for words, status, message in (
                (("--faults", *FAULTS), 2, "no -e"), (("-d", 0), 2, "0.01"),
                (("-K", "-U"), 2, "everything"), (("-s", "smy"), 2, "unknown key"),
                (("--faults", "-s", "daddr"), 2, "faults have no value for the key daddr"),
                (("-s", "symbol_daddr"), 2, "faultline report"),
                (("--call-graph", "fp,odd"), 2, "odd"), (("--source", "software"), 2, "--faults"),
                (("--hierarchy",), 2, "does not support"), (("--tui",), 1, "--stdio")):
            self.assertIn(message, self.faultline("top", *words, "true", status=status).stderr)


class Screen(TestCase):
    def top(self, *arguments, **options):
        self.workload = self.steady()
        self.open("top", "-d", 0.1, "-p", self.workload.pid, *arguments, **options)

    def test_the_faulting_function_is_in_the_first_row(self):
        self.top(*FAULTS)
        self.see(r"\Apage-faults.*samples a second.*\n Overhead +Shared Object +Symbol\n"
                 r" +7[456]\.\d\d% +steady +\[\.\] touch_often\n +2[456].* touch_seldom$")
        self.press("q")
        screen = self.see_end()
        self.assertIn("BEFORE", screen)
        self.assertNotIn("touch_often", screen)

    def test_fault_time_with_an_unfolded_graph_that_stays_so(self):
        # Frame pointers, since a dropped stack copy would add a branch to the graph.
        self.top("--faults", "--call-graph", "fp", "--no-children", "--symbols", "touch_often")
        self.see(r"\AFault time: .* a second.*\n Overhead +Faults +Time .*\n\+.* touch_often$")
        self.press("Enter")
        title = self.see(r"^-.*touch_often\n +one_round\n +main$").splitlines()[0]
        self.see(r"^-.*touch_often\n +one_round\n +main$", absent=re.escape(title))
        self.press("l")
        self.see_first_row(r"steady.c:\d+ +memory\[i \* page_size\] = 1;")
        self.press("q", "q")
        self.see_end()

    def test_pausing_and_forgetting(self):
        self.top(*FAULTS)
        self.see_first_row("touch_often")
        self.press("f", "z", "U")
        self.see("paused, no history, user hidden")
        self.see_first_row("touch_often")
        self.press("f")
        self.see_first_row("nothing to show")
        self.press("U")
        self.see_first_row("touch_")

    def test_a_resize(self):
        self.top(*FAULTS)
        self.see_first_row("touch_often")
        for columns, rows in (120, 40), (5, 2), (50, 10):
            self.pane("resize-window", "-x", columns, "-y", rows)
            if rows > 2:
                self.see(rf"\A.*\n.*\n.*touch_often\n(.*\n){{{rows - 4}}}\? help.*\n\Z")
        self.press("q")
        self.see_end()

    def test_every_way_out_restores_the_terminal(self):
        for number, status in ((signal.SIGINT, 0), (signal.SIGTERM, 0), (signal.SIGHUP, 0),
                               (signal.SIGUSR1, 138), (signal.SIGABRT, 134)):
            self.top(*FAULTS, before="ulimit -c 0;")
            self.see_first_row("touch_often")
            os.kill(self.tool_pid(), number)
            self.see_end(status)
            self.workload.kill()

    def test_the_last_table_stays_when_the_target_ends(self):
        self.top(*FAULTS)
        self.see_first_row("touch_often")
        self.workload.kill()
        self.assertRegex(self.see_end(), r"% +steady +\[\.\] touch_often")

    def test_text_on_a_terminal(self):
        self.top(*FAULTS, "--stdio")
        self.see(r"\A# faultline top:(.*\n){5}.*touch_often$")
        self.press("q")
        self.see_end()
