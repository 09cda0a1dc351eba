# SPDX-License-Identifier: GPL-2.0-only
"""Watching must not change what it measures, nor pass over what it could not see."""

import json
import os
import resource
import shutil
import signal

import faulting
import harness
import seed_recordings
import stalling
import synthetic
from harness import FAULTLINE
from synthetic import Event
from synthetic_calls import MS, Made


def uneven(*flags):
    return harness.workload("uneven.c", "-O1", "-g", *flags)


def little_locked_memory():
    resource.setrlimit(resource.RLIMIT_MEMLOCK, (128 << 10, 128 << 10))


class Stacks(faulting.TestCase):
    def callers(self, report):
        return {stack["frames"][1]: stack["faults"] for stack in report["stacks"]
                if stack["frames"][0] == "touch"}

    def test_bursts_keep_their_share(self):
        # Linux grants some locked memory to each user, and other tests may have taken this one's.
        alone = {"root": True, "user": harness.NOBODY - 1} if os.geteuid() == 0 else {}
        self.dir.chmod(0o777)
        for limit in None, little_locked_memory:
            report = self.faults("-o", "f.data", "--", uneven(), "turns", 10, preexec_fn=limit,
                                 **alone)
            callers = self.callers(report)
            self.assertEqual(sum(callers.values()),
                             self.row(report, "by_function", "touch")["faults"])
            # A busy machine can lose faults too, and those will be in the bursts.
            self.assertAlmostEqual(callers["in_drops"], 8000, delta=0.03 * 32000 + report["lost"])
            self.assertGreater(report["stacks_estimated"], 0)
        picture = self.faultline("export", "--format=svg", "-i", "f.data", **alone).stdout
        self.assertIn("estimated from a sample", picture)

    def test_a_storm_copies_few_stacks_unless_all_are_asked_for(self):
        def copies(*options):
            self.scenario("touches", 100000, "-o", "f.data", *options)
            text = self.faultline("script", "-i", "f.data", "-F", "ip,sym").stdout
            lost = self.faultline("report", "--stats", "-i", "f.data").stdout
            return text.count(" main\n"), "LOST" in lost

        self.assertLess(copies()[0], 50000)
        taken, some_lost = copies("--all-stacks")
        self.assertTrue(taken >= 100000 or some_lost, taken)

    def test_an_ordinary_rate_keeps_each_stack(self):
        report = self.faults("--", uneven(), "drops", 50)
        self.assertEqual(self.callers(report), {"in_drops": 400})
        self.assertNotIn([], [fault["frames"] for fault in report["slowest"]
                              if fault["function"] == "touch"][:1])


class PageCache(faulting.TestCase):
    def test_a_cold_binary_stays_cold(self):
        """A small binary is read whole, and a large one is mapped and copied."""
        for mib, link in (4, "sha1"), (16, "sha1"), (16, "none"):
            path = shutil.copy(uneven(f"-DTABLE_MIB={mib}", f"-Wl,--build-id={link}"), self.dir)
            for command in "faults -o perf.data", "record --call-graph live -e page-faults":
                shutil.rmtree(self.dir / ".cache", ignore_errors=True)
                with open(path, "rb") as file:
                    os.fsync(file.fileno())
                    os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
                tool = self.stepping(FAULTLINE, *command.split(), "--", path)
                self.expect(tool, "ready")
                self.wait_for(lambda: any(
                    entry.stat().st_size > mib << 20 and "." not in entry.name
                    for entry in self.dir.glob(".cache/faultline/build-id/*/*")))
                # The program's own start reads ahead into both ends of its table.
                self.assertGreaterEqual(faulting.told(self.finish(tool).stdout)["major"],
                                        4 * mib - 8)


class Budgets(faulting.TestCase):
    def test_faults_that_were_not_seen_cannot_pass(self):
        for limit in "faults>1000", "max>1000s", "total>1000s", "p99>1000s":
            result = self.faultline("faults", "--fail-over", limit, "--", stalling.program(),
                                    "populate", status=1)
            self.assertIn("cannot be shown to hold", result.stderr)
        self.faultline("faults", "--fail-over", "faults>100000,major>1000", "--",
                       stalling.program(), "populate")

    def test_a_fraction_of_a_percentile(self):
        made = Made([Event(1 + i, config=config) for i, config in enumerate((2, 5, 6))])
        (self.dir / "made.data").write_bytes(made.file([
            made.sample(i * 100 * MS + end * (9 * MS if i > 998 else MS), event=end)
            for i in range(1, 1001) for end in (0, 1)]))
        self.faultline("faults", "-i", "made.data", "--fail-over", "p99.8>2ms")
        self.assertIn("p99.9>2ms, at 9.00 ms", self.faultline(
            "faults", "-i", "made.data", "--fail-over", "p99.9>2ms", status=1).stderr)


class Gaps(faulting.TestCase):
    def test_a_program_that_cannot_be_watched_is_named(self):
        path = self.dir / "secret"
        shutil.copy("/bin/true", path)
        path.chmod(0o111)
        report = self.faults("--fail-over", "max>1s", "--", path, status=1)
        self.assertEqual((report["faults"], report["findings"][0]["id"]), (0, "incomplete"))
        self.assertIn("stopped watching secret", report["findings"][0]["evidence"])
        self.assertIn("unreadable: secret.", self.faults("--", "sh", "-c", f"{path}; :")["text"])

    def test_children_leave_the_invisible_faults_unknown(self):
        script = 'echo ready=1; read _; "$0" populate; echo done=1; read _'
        process = self.stepping("sh", "-c", script, stalling.program())
        self.expect(process, "ready")
        tool = self.attach(process, "faults", "--json=out.json")
        os.write(process.stdin.fileno(), b"\n")
        self.expect(process, "done")
        tool.send_signal(signal.SIGINT)
        report = self.results(self.finish(tool))
        self.assertIsNone(report["invisible"])
        self.assertNotIn("Invisible: 0", report["text"])

    def test_a_reused_id_is_another_thread(self):
        made = Made([Event(1 + i, config=config) for i, config in enumerate((2, 5, 6))])
        exit_record = made.stamped(4, made.pack("IIIIQ", 7, 7, 7, 7, 3 * MS), 3 * MS)
        (self.dir / "made.data").write_bytes(made.file([
            made.sample(MS), made.sample(2 * MS, event=1), exit_record,
            made.sample(4 * MS), made.sample(5 * MS, event=1)]))
        self.assertEqual(self.faults("-i", "made.data")["threads"], 2)

    def test_a_mapping_whose_record_was_lost_is_found_again(self):
        tool = self.stepping(FAULTLINE, "faults", "-o", "f.data", "--", uneven(), "file-last",
                             100000)
        self.expect(tool, "ready")
        self.stop(tool)
        self.resume(tool)
        self.expect(tool, "mapped")
        tool.send_signal(signal.SIGCONT)
        self.resume(tool)
        self.wait_for(lambda: "/etc/passwd @ 0x0" in self.faultline(
            "faults", "-n99", "-i", "f.data", status=None).stdout)
        self.assertIn("records of mappings and threads were lost", self.finish(tool).stderr)

    def test_many_mappings_are_summed(self):
        report = self.faults("--", uneven(), "mappings", 20000)
        self.assertLess(len(report["by_mapping"]), 3000)
        summed = [row for row in report["by_mapping"] if "mappings" in row]
        self.assertGreater(sum(row["faults"] for row in summed), 10000 - report["lost"])
        self.assertRegex(summed[0]["name"], r"^\[anon\] [\d,]+ more of \w+ to \w+$")


class Bias(faulting.TestCase):
    def test_a_fault_that_falls_below_the_recordings_threshold_is_left_out(self):
        made = Made([Event(1 + i, config=config) for i, config in enumerate((2, 5, 6))])
        records = [made.sample(10 * MS), made.sample(13 * MS, event=1),
                   made.sample(20 * MS), made.sample(24 * MS, event=1)]
        for is_clip, expected in (0, (1, 1)), (1, (2, 0)):
            made.features = {
                250: seed_recordings.facts(made, threshold_ns=4 * MS, quick_samples=is_clip)}
            (self.dir / "made.data").write_bytes(made.file(records))
            report = self.faults("-i", "made.data")
            self.assertEqual((report["faults"], report["below_threshold"]), expected)

    def test_the_cost_of_the_samples_and_the_recorders_turns_are_left_out(self):
        flags = (synthetic.SAMPLE_ID_ALL, 26)  # The second asks for context switches.
        made = Made([Event(1 + i, config=config, flags=flags)
                     for i, config in enumerate((2, 5, 6))])
        made.features = {250: seed_recordings.facts(
            made, plain_fault_ns=3 * MS, sampled_fault_ns=4 * MS, cost_ns=2 * MS, recorder_pid=9)}

        def switch(ms, misc, tid=7):
            return made.stamped(14, b"", ms * MS, tid, misc, pid=tid)

        (self.dir / "made.data").write_bytes(made.file([
            made.sample(10 * MS), switch(12, 3 << 13), switch(13, 0, tid=9),
            switch(18, 1 << 13, tid=9), switch(20, 0), made.sample(30 * MS, event=1)]))
        report = self.faults("-i", "made.data")
        self.assertEqual([report[key] for key in ("total_ns", "preempted_ns", "overhead_ns")],
                         [14 * MS, 3 * MS, 2 * MS])
        self.assertIn("77.8% of the 18.0 ms run", report["text"])


class Statuses(faulting.TestCase):
    def test_ctrl_c_that_kills_the_command_is_a_failure(self):
        tool = self.start(FAULTLINE, "faults", "--", "sh", "-c", "echo ready=1; exec sleep 600",
                          start_new_session=True)
        self.expect(tool, "ready")
        os.killpg(tool.pid, signal.SIGINT)
        self.assertIn("page faults took", self.finish(tool, 130).stdout)

    def test_a_command_that_ends_in_its_own_way_keeps_its_status(self):
        tool = self.stepping(FAULTLINE, "faults", "--", "sh", "-c",
                             "trap 'exit 5' TERM; echo ready=1; while :; do sleep 0.1; done")
        self.expect(tool, "ready")
        tool.terminate()
        self.finish(tool, 5)


class Outputs(faulting.TestCase):
    def test_a_program_is_not_taken_for_an_output(self):
        self.command("cp", "/bin/true", "prog")
        for words in "faults --json", "faults --html", "faults -o", "record -o", "stat -o":
            self.assertIn("is a program",
                          self.faultline(*words.split(), "./prog", "true", status=2).stderr)
            self.assertIn("needs a value",
                          self.faultline(*words.split(), "--", "true", status=2).stderr)
        self.assertEqual([path.name for path in self.dir.iterdir()], ["prog"])
        self.command("./prog")

    def test_exports_name_only_the_program(self):
        self.faults("-o", "perf.data", "--html", "page.html", "--", "true", "hunter2")
        self.assertNotIn("hunter2", (self.dir / "page.html").read_text())
        for kind in "html", "json", "firefox", "svg", "folded":
            self.assertNotIn("hunter2", self.faultline("export", "--format", kind).stdout)
        self.assertEqual(json.loads(self.faultline("export", "--format=json").stdout)["command"],
                         ["true"])
        self.assertIn("hunter2", self.faultline("export", "--format=html", "--command-line").stdout)

    def test_quiet_still_warns_that_names_will_be_lost(self):
        self.assertIn("not cached", self.faultline("record", "-q", "-e", "page-faults", "true",
                                                   env={"HOME": ""}).stderr)

    def test_perf_inject_keeps_the_facts(self):
        report = self.scenario("touches", 50, "-o", "f.data")
        self.perf("inject", "-i", "f.data", "-o", "g.data")
        copy = self.faults("-i", "g.data")
        for key in "faults", "total_ns", "invisible", "elapsed_ns":
            self.assertEqual(copy[key], report[key])
