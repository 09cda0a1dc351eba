# SPDX-License-Identifier: GPL-2.0-only
"""`faultline faults` on the running kernel, without privilege."""

import os
import re
import signal
from pathlib import Path

import faulting
import harness
import synthetic
from synthetic import Event
from synthetic_calls import MS, Made

# An attr's flag, the type of record that it asks for, and that record's bits.
CONTEXT_SWITCH, SWITCH, SWITCH_OUT, PREEMPTED = 26, 14, 1 << 13, 1 << 14


class KnownAnswers(faulting.TestCase):
    def test_three_kinds_of_fault(self):
        report = self.scenario("three-kinds", 0, "--source=software")
        self.assertEqual((report["source"], report["lost"], report["unfinished"]),
                         ("software", 0, 0))
        self.assertIn("Source: software events, user mode only.", report["text"])
        self.assert_function(report, "first_touch", 3000, "first-touch")
        self.assert_function(report, "copy_on_write", 500, "copy-on-write")
        self.assert_function(report, "wait_for_page", 20, "userfault")
        waits = self.waits_of(report)
        self.assertEqual(len(waits), 20)
        self.assert_near_own_clock([fault["duration_ns"] for fault in waits], report["told"])

    def test_percentiles_and_histogram_follow_from_the_faults(self):
        report = self.scenario("waits", 20)
        durations = sorted(fault["duration_ns"] for fault in self.waits_of(report))
        row = self.row(report, "by_function", "wait_for_page")
        self.assertEqual([row["total_ns"], row["p50_ns"], row["p99_ns"], row["max_ns"]],
                         [sum(durations), durations[9], durations[19], durations[19]])
        self.assertEqual(sum(bucket["faults"] for bucket in report["histogram"]), report["faults"])
        self.assertEqual(sum(b["faults"] for b in report["histogram"] if b["from_ns"] >= 3e6),
                         sum(fault["duration_ns"] >= 3e6 for fault in report["slowest"]))

    def test_a_wait_is_blocked_time(self):
        """The program sleeps for 5 ms in each fault, and the kernel counts its preemptions."""
        report = self.scenario("sleeps", 10)
        waits, told = self.waits_of(report), report["told"]
        self.assertEqual(len(waits), 10)
        for number, fault in enumerate(waits):
            self.assertGreater(fault["blocked_ns"], 4_500_000)
            self.assertGreater(fault["running_ns"], 0)
            if not told[f"preemptions{number}"]:
                self.assertEqual(fault["preempted_ns"], 0)
        self.assert_near_own_clock(
            [fault["running_ns"] + fault["blocked_ns"] + fault["preempted_ns"] for fault in waits],
            told)

    def test_switches_split_a_fault_into_running_blocked_and_preempted(self):
        made = Made([Event(1 + i, config=config, flags=(synthetic.SAMPLE_ID_ALL, CONTEXT_SWITCH))
                     for i, config in enumerate((2, 5, 6))])
        switches = ((11, SWITCH_OUT), (18, 0), (20, SWITCH_OUT | PREEMPTED), (23, 0))
        (self.dir / "made.data").write_bytes(made.file([
            made.sample(10 * MS),
            *(made.stamped(SWITCH, b"", ms * MS, misc=misc) for ms, misc in switches),
            made.sample(25 * MS, event=1)]))
        fault, = self.faults("-i", "made.data")["slowest"]
        self.assertEqual([fault[f"{part}_ns"] for part in ("running", "blocked", "preempted")],
                         [5 * MS, 7 * MS, 3 * MS])

    def test_stacks(self):
        report = self.scenario("three-kinds", 0, "--call-graph=fp")
        stacks = {tuple(stack["frames"][:3]): stack["faults"] for stack in report["stacks"]}
        self.assertEqual(stacks["first_touch", "three_kinds", "main"], 3000)
        self.assertEqual(stacks["copy_on_write", "three_kinds", "main"], 500)
        self.assertRegex(report["text"], r" 3,000  first_touch < three_kinds < main")
        self.assertEqual(self.scenario("touches", 10, "--call-graph=no")["stacks"], [])

    def test_threads_and_children_are_followed(self):
        self.assert_function(self.scenario("crowd", 50), "first_touch", 1000, "first-touch")
        report = self.scenario("crowd", 5, "--no-inherit")
        self.assertNotIn("first_touch", [row["name"] for row in report["by_function"]])

    def test_files(self):
        report = self.scenario("files", 12)
        self.assert_function(report, "read_cached", 12, "file-cached")
        self.assert_function(report, "read_from_disk", 12, "file-read")
        for offset in (2 << 20, 13 * 2 << 20):
            row = self.row(report, "by_mapping", f"{self.dir}/data.bin @ {offset:#x}")
            self.assertEqual((row["faults"], row["offset"]), (12, offset))

    def test_huge_pages(self):
        report = self.scenario("huge", 8)
        causes = {row["name"]: row["faults"] for row in report["by_cause"]}
        self.assertEqual(self.row(report, "by_function", "touch_huge")["faults"], 8)
        slept = sum(fault["function"] == "touch_huge" and fault["blocked_ns"] > 0
                    for fault in report["slowest"])
        self.assertIn(report["told"]["huge"] - causes.get("huge-page", 0), range(slept + 1))

    def test_faults_without_an_end_are_unfinished(self):
        self.assertEqual(self.scenario("segfaults", 7, "--source=software")["unfinished"], 7)

    def test_faults_without_an_event_are_invisible(self):
        few, many = self.scenario("populate", 1), self.scenario("populate", 2001)
        self.assertAlmostEqual(many["invisible"] - few["invisible"], 2000, delta=5)
        self.assertIn(f"Invisible: {many['invisible']:,}.", many["text"])

    def test_duration_keeps_only_slow_faults(self):
        report = self.scenario("three-kinds", 0, "--duration", "4.5")
        self.assertEqual(self.row(report, "by_function", "wait_for_page")["faults"], 20)
        self.assertGreaterEqual(min(fault["duration_ns"] for fault in report["slowest"]), 4.5e6)
        self.assertGreater(report["below_threshold"], 3400)

    def test_the_screen(self):
        report = self.scenario("touches", 20000)
        lines = report["text"].splitlines()
        self.assertLessEqual(len(lines), 75)
        share = 100 * report["total_ns"] / (report["elapsed_ns"] - report["overhead_ns"])
        self.assertRegex(lines[0], rf"^{report['faults']:,} page faults took .*, {share:.1f}% of")
        self.assertEqual(re.findall(r"\b(LATENCY|FUNCTION|MAPPING|CAUSE|CALL STACK|SLOWEST)\b",
                                    report["text"]),
                         ["LATENCY", "FUNCTION", "MAPPING", "CAUSE", "CALL STACK", "SLOWEST"])
        self.assertRegex(lines[2], r"^Finding: growth \(inferred\), .* of the time in faults$")


class Regions(faulting.TestCase):
    def test_anonymous_memory_is_told_apart(self):
        report = self.scenario("regions")
        told = report["told"]

        def faults(name):
            return self.row(report, "by_mapping", name)["faults"]

        # The C library has a few faults of its own in these.
        self.assertIn(faults("[heap]"), range(110, 115))
        self.assertIn(faults(f"[bss] {faulting.program()}"), range(120, 125))
        self.assertIn(faults("[stack]"), range(130, 140))
        for pages in (200, 250):
            rows = [row for row in report["by_mapping"]
                    if row["name"].startswith(f"[stack:{told[f'stack{pages}']}] 0x")]
            self.assertEqual(len(rows), 1, report["by_mapping"])
            self.assertIn(rows[0]["faults"], range(pages, pages + 5))
        self.assertEqual(faults(f"[anon] {told['upper']:#x} 600K"), 150)
        self.assertEqual(faults(f"[anon] {told['lower']:#x} 640K"), 160)
        self.assertEqual(faults(f"[anon shared] {told['shared']:#x} 680K"), 170)

    def test_each_process_has_its_own(self):
        rows = [row for row in self.scenario("three-kinds")["by_mapping"]
                if row.get("size") == 3000 * 4096]
        self.assertEqual(sorted(row["faults"] for row in rows), [500, 3000])
        for row in rows:
            self.assertEqual(row["name"], f"[anon] {row['start']} 11.7M in faulting/{row['pid']}")

    def test_memory_that_mremap_moved(self):
        tool = self.stepping(harness.FAULTLINE, "faults", "--json=out.json", "-o", "f.data", "--",
                             faulting.program(), "moved", 200)
        self.expect(tool, "touched")
        # The program must stay until the tool has looked at its mappings.
        self.wait_for(lambda: "0x500000000000 800K" in self.faultline(
            "faults", "-n99", "-i", "f.data", status=None).stdout)
        report = self.results(self.finish(tool))
        self.assertEqual(self.row(report, "by_function", "touch_region")["faults"], 200)
        # The first few may come while the probe waits its turn.
        self.assertGreater(self.row(report, "by_mapping", "[anon] 0x500000000000 800K")["faults"],
                           100)


class Pressure(faulting.TestCase):
    def starved(self, pages, *arguments):
        """The tool is stopped while the workload takes its faults."""
        tool = self.stepping(harness.FAULTLINE, "faults", "--json=out.json", "-o", "f.data",
                             *arguments, "--", faulting.program(), "storm-on-request", pages)
        self.expect(tool, "ready")
        self.stop(tool)
        self.resume(tool)
        self.expect(tool, "stormed")
        tool.send_signal(signal.SIGCONT)
        return self.results(self.finish(tool))

    def test_stacks_go_before_faults(self):
        report = self.starved(5000, "-m", "1M", "--call-graph=dwarf")
        self.assert_function(report, "first_touch", 6000, "first-touch")
        self.assertEqual(report["lost"], 0)
        self.assertGreater(report["stacks_estimated"], 4000)
        self.assertIn("have stacks that are estimates", report["text"])

    def test_every_lost_fault_is_counted(self):
        report = self.starved(20000, "-m", "16")
        kept = self.row(report, "by_function", "first_touch")["faults"]
        self.assertGreater(report["lost"], 10000)
        # The others that are lost are those of the C library on the way.
        self.assertIn(kept + report["lost"], range(21000, 21020))
        self.assertEqual(report["unfinished"], 0)
        self.assertIn(f"Lost: {report['lost']:,}.", report["text"])
        self.assertEqual(self.faults("-i", "f.data")["lost"], report["lost"])


class Attaching(faulting.TestCase):
    def test_a_running_process(self):
        process = self.stepping(faulting.program(), "on-request", 1234)
        self.expect(process, "ready")
        tool = self.attach(process, "faults", "--json=out.json")
        self.finish(process)
        report = self.results(self.finish(tool))
        self.assert_function(report, "first_touch", 1234, "first-touch")
        self.assertEqual([row["kind"] for row in report["by_mapping"] if row["faults"] >= 1234],
                         ["anon"])

    def test_interrupt_prints_the_report_and_leaves_the_process(self):
        process = self.stepping(faulting.program(), "on-request", 77)
        self.expect(process, "ready")
        tool = self.attach(process, "faults", "--json=out.json")
        self.resume(process)
        self.expect(process, "touched")
        tool.send_signal(signal.SIGINT)
        report = self.results(self.finish(tool))
        self.assert_function(report, "first_touch", 77, "first-touch")
        self.assertEqual(report["invisible"], 0)
        self.assertIsNone(process.poll())


class Files(faulting.TestCase):
    def test_a_recording_gives_the_same_report(self):
        live = self.scenario("three-kinds", 0, "-o", "f.data")
        saved = self.faults("-i", "f.data")
        self.assertTrue(live.pop("text").endswith(saved.pop("text")))
        self.assertEqual({**live, "told": {}}, saved)
        slow = self.faults("-i", "f.data", "--duration=4.5")
        self.assertEqual(self.row(slow, "by_function", "wait_for_page")["faults"], 20)

    def test_perf_reads_the_recording(self):
        self.scenario("touches", 32, "-o", "f.data", "--source=software", "--call-graph=fp")
        result = self.perf("script", "-i", "f.data", "-G", "-F", "event,ip,sym")
        self.assertEqual(result.stderr, "")
        self.assertEqual(len(re.findall(r"page-faults:u: .* first_touch", result.stdout)), 32)

    def test_perfs_own_recording(self):
        self.perf("record", "-q", "-c1", "-d", "-g", "--user-callchains", "-m256",
                  "-o", "perf.data", "--switch-events", "--data-page-size",
                  "-e", "page-faults,minor-faults,major-faults",
                  faulting.program(), "touches", 400)
        report = self.faults("-i", "perf.data")
        self.assert_function(report, "first_touch", 400, "first-touch")
        self.assertIsNone(report["invisible"])

    def test_a_cut_recording_gives_what_it_has(self):
        self.scenario("touches", 3000, "-o", "f.data")
        os.truncate(self.dir / "f.data", (self.dir / "f.data").stat().st_size // 2)
        report = self.faults("-i", "f.data", status=3)
        self.assertIn(report["faults"], range(500, 3000))

    def test_json_alone_on_standard_output(self):
        result = self.faultline("faults", "--json", "-", "--", "echo", "hello")
        (self.dir / "out.json").write_text(result.stdout)
        self.assertGreater(self.results(result)["faults"], 10)
        self.assertEqual(result.stderr, "hello\n")

    def test_odd_names_stay_text(self):
        odd = self.dir / "caf\u00e9\n\x1b[31m\udcff"
        odd.write_bytes(Path(faulting.program()).read_bytes())
        odd.chmod(0o755)
        report = self.faults("--top=99", "--", odd, "touches", 5)
        self.assertIn("first_touch (caf\u00e9\\x0a\\x1b[31m\\xff)", report["text"])
        self.assertNotIn("\x1b", report["text"])


class Mistakes(faulting.TestCase):
    def refusal(self, *arguments, status=1):
        result = self.faultline("faults", *arguments, status=status)
        self.assertEqual(result.stdout, "")
        return result.stderr

    def test_the_workloads_status_is_passed_on(self):
        self.assertGreater(self.faults("--", "sh", "-c", "exit 7", status=7)["faults"], 0)
        self.faults("--", "sh", "-c", "kill -KILL $$", status=137)

    def test_a_missing_command_costs_no_file(self):
        self.scenario("touches", 5, "-o", "f.data")
        before = {path.name: path.read_bytes() for path in self.dir.iterdir() if path.is_file()}
        message = self.refusal("-o", "f.data", "--json=out.json", "--", "no-such-program",
                               status=127)
        self.assertRegex(message, "no-such-program.*PATH")
        self.refusal("--json=new.json", "--", "no-such-program", status=127)
        self.assertEqual(before, {path.name: path.read_bytes() for path in self.dir.iterdir()
                                  if path.is_file()})

    def test_a_bad_output_path_costs_no_run(self):
        for option in ("--json", "-o"):
            self.assertRegex(self.refusal(option, "no/out", "--", "touch", "ran"),
                             "no/out.*No such file")
        self.assertFalse((self.dir / "ran").exists())

    def test_json_cannot_replace_the_recording(self):
        self.scenario("touches", 5, "-o", "f.data")
        self.assertIn("overwrite", self.refusal("-i", "f.data", "--json=./f.data", status=2))
        self.faults("-i", "f.data")

    def test_missing_permission(self):
        self.assertIn("perf_event_paranoid", self.refusal("-a", "--", "true"))

    def test_missing_process(self):
        self.assertIn("4194305", self.refusal("-p", "4194305"))

    def test_a_recording_of_something_else(self):
        self.perf("record", "-q", "-o", "perf.data", "-e", "page-faults", "true")
        self.assertRegex(self.refusal("-i", "perf.data"),
                         "only some of the samples of page-faults.*\n.*faults -o FILE")
        self.perf("record", "-q", "-o", "perf.data", "-e", "cpu-clock", "true")
        self.assertIn("minor-faults", self.refusal("-i", "perf.data"))

    def test_usage(self):
        for arguments, message in (((), "nothing to watch"),
                                   (("-i", "f", "--", "true"), "-i reads a recording"),
                                   (("--duration", "1,5", "true"), "'1,5' is not a time"),
                                   (("--duraton=1", "true"), "Did you mean --duration"),
                                   (("--source=x", "true"), "software, bpf or tracepoint"),
                                   (("-m", "0", "true"), "not a number of pages"),
                                   (("--top",), "needs a value")):
            self.assertIn(message, self.refusal(*arguments, status=2))
