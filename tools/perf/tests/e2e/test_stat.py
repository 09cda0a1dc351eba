# SPDX-License-Identifier: GPL-2.0-only
"""stat and list, and through stat the targets, the workload and the refusals that all share."""

import json
import os
import re
import resource
import signal

import harness
import watching
from watching import WRITES, counted

CSV = ("stat", "-x,", "-e", WRITES)


def rows(result):
    return [line.split(",") for line in result.stderr.splitlines()]


def shape(text):
    """The text without its figures, but with the column at which each of them ends."""
    text = re.sub(r" *\d+(\.\d+)?", lambda match: "#" * len(match[0]), text)
    return [line.rstrip() for line in re.sub(r"[KM]?/sec *", "/sec", text).splitlines()]


class Counting(watching.TestCase):
    def count(self, *arguments):
        return int(rows(self.faultline("stat", "-x,", *arguments))[0][0])

    def test_a_known_number_of_events(self):
        self.assertEqual(self.count("-e", WRITES, counted(), "now", 1234), 1234)

    def test_faults_agree_with_perf(self):
        command = ("-e", "page-faults", "setarch", "-R", counted(), "now", 3000)
        theirs = int(rows(self.perf("stat", "-x,", *command))[0][0])
        self.assertGreater(theirs, 3000)
        self.assertAlmostEqual(self.count(*command), theirs, delta=20)

    def test_children_are_followed_unless_told_not_to(self):
        self.assertEqual(self.count("-e", WRITES, counted(), "forks", 200), 200)
        self.assertEqual(self.count("-i", "-e", WRITES, counted(), "forks", 20), 0)

    def test_a_group_counts_together(self):
        result = self.faultline("stat", "-x,", "-e", f"{{faults,{WRITES}}}", counted(), "now", 77)
        faults, writes = rows(result)
        self.assertEqual((faults[2], writes[0], writes[3]), ("faults:u", "77", faults[3]))

    def test_repeats_give_the_mean_and_its_error(self):
        script = f"echo >> runs; exec {counted()} now $(($(wc -l < runs) * 10 + 80))"
        row, = rows(self.faultline(*CSV, "-r", 3, "sh", "-c", script))
        self.assertEqual((row[0], row[3]), ("100", "5.77%"))

    def test_intervals_add_up(self):
        script = f"{counted()} now 30; sleep 0.2; {counted()} now 12"
        table = rows(self.faultline(*CSV, "-I", 20, "sh", "-c", script))
        times = [float(row[0]) for row in table]
        self.assertEqual(times, sorted(set(times)))
        self.assertEqual(sum(int(row[1]) for row in table if row[1] != "<not counted>"), 42)

    def test_limits_end_the_run(self):
        result = self.faultline(*CSV, "-I", 10, "--interval-count", 3, "sleep", 600)
        self.assertEqual(len(rows(result)), 3)
        result = self.faultline("stat", "-x,", "-e", "duration_time", "--timeout", 50, "sleep", 600)
        self.assertGreaterEqual(int(rows(result)[0][0]), 50e6)

    def test_the_commands_own_times(self):
        result = self.faultline("stat", "-x,", "--log-fd", 1, "-e", "user_time,system_time",
                                counted(), "spin", 50)
        user, system = (int(line.split(",")[0]) for line in result.stdout.splitlines())
        self.assertGreater(user + system, 49e6)

    def test_a_delay_leaves_out_the_start(self):
        result = self.faultline(*CSV, "-D", 600000, counted(), "now", 5)
        self.assertEqual(rows(result)[0][0], "<not counted>")


class Formats(watching.TestCase):
    def both(self, *arguments):
        """With -I, perf prints nothing if the command is gone before perf begins to wait."""
        script = "until grep -qE 'poll|wait' /proc/$PPID/wchan; do :; done; sleep 0.05"
        return (tool("stat", *arguments, "sh", "-c", script).stderr
                for tool in (self.faultline, self.perf))

    def test_text_is_laid_out_as_perfs(self):
        for arguments in ((), ("-I", 100000), ("-e", "faults,duration_time:u"), ("-n",), ("-ddd",)):
            ours, theirs = self.both(*arguments)
            self.assertEqual(shape(ours), shape(theirs))

    def test_csv_has_perfs_columns(self):
        for arguments in ((), ("-r", 2), ("-I", 100000)):
            ours, theirs = (re.sub(r"\d+|[KM](?=/)", "", text)
                            for text in self.both("-x", "\\t", *arguments))
            self.assertEqual(ours, theirs)

    def test_json_has_perfs_keys(self):
        for arguments in ((), ("-r", 2), ("-I", 100000)):
            ours, theirs = ([[(key, type(value)) for key, value in json.loads(line).items()]
                             for line in text.splitlines()] for text in self.both("-j", *arguments))
            self.assertEqual(ours, theirs)

    def test_names_stay_text(self):
        result = self.faultline("stat", "-j", "-e", "cs/name='a\"\033b'/u", "true")
        self.assertEqual(json.loads(result.stderr)["event"], 'a"\\x1bb')
        self.assertIn("'true \\x1b[2J'", self.faultline("stat", "true", "\033[2J").stderr)

    def test_a_file_is_replaced_added_to_or_left_alone(self):
        for count, flags in ((1000, ()), (7, ()), (8, ("--append",))):
            self.assertEqual(self.faultline(*CSV, "-o", "out", *flags, counted(), "now",
                                            count).stderr, "")
        self.refusal("stat", "-o", "out", "no-such-command", status=127)
        self.refusal("stat", "-o", "new", "no-such-command", status=127)
        text = (self.dir / "out").read_text()
        self.assertEqual(re.findall(r"(?m)^# started on .*\n\n(\d+),", text), ["7", "8"])
        self.assertFalse((self.dir / "new").exists())


class Attaching(watching.TestCase):
    def test_many_threads_under_a_low_limit(self):
        def limit():
            resource.setrlimit(resource.RLIMIT_NOFILE,
                               (1024, resource.getrlimit(resource.RLIMIT_NOFILE)[1]))

        result = self.attach(self.waiting("threads", 2000), *CSV, preexec_fn=limit)
        self.assertEqual(rows(result)[0][0], "2000")
        result = self.faultline("stat", "-r", 2, "sh", "-c", "ulimit -n", preexec_fn=limit)
        self.assertEqual(result.stdout, "1024\n1024\n")

    def test_threads_that_come_and_go_are_counted_once(self):
        for _ in range(5):
            result = self.attach(self.waiting("chains", 10), *CSV, "-e", WRITES)
            self.assertEqual([row[0] for row in rows(result)], ["80", "80"])

    def test_a_process_whose_main_thread_has_exited(self):
        self.assertEqual(rows(self.attach(self.waiting("orphan", 55), *CSV))[0][0], "55")

    def test_a_thread_is_watched_without_the_others(self):
        for mode, expected in (("later", "9"), ("threads", "0")):
            result = self.attach(self.waiting(mode, 9), *CSV, option="-t")
            self.assertEqual(rows(result)[0][0], expected)


class Workload(watching.TestCase):
    def test_its_status_is_passed_on(self):
        self.faultline("stat", "sh", "-c", "exit 42", status=42)
        self.faultline("stat", "sh", "-c", "kill -USR1 $$", status=128 + signal.SIGUSR1)

    def test_it_gets_our_signals_and_descriptors_unchanged(self):
        for command in (("grep", "^Sig[BI]", "/proc/self/status"), ("ls", "/proc/self/fd")):
            self.assertEqual(self.faultline("stat", "-o", "out", *command).stdout,
                             self.command(*command).stdout)

    def test_a_signal_ends_even_a_stopped_one_and_prints_the_counts(self):
        for number in (signal.SIGINT, signal.SIGTERM):
            tool = self.start(harness.FAULTLINE, "stat", "sh", "-c", "echo $$; exec sleep 600")
            pid = int(tool.stdout.readline())
            os.kill(pid, signal.SIGSTOP)
            tool.send_signal(number)
            self.assertIn("seconds time elapsed", self.finish(tool, 128 + number).stderr)
            self.assertFalse(watching.is_running(pid))

    def test_it_does_not_run_if_an_event_fails(self):
        self.refusal("stat", "-e", "faults:k", "touch", "ran")
        self.assertFalse((self.dir / "ran").exists())


class Refusals(watching.TestCase):
    def test_commands_that_cannot_run(self):
        (self.dir / "my-job").write_text("#!/no/such/shell\n")
        self.assertIn("not found in PATH", self.refusal("stat", "nothing-here", status=127))
        self.assertIn("chmod +x", self.refusal("stat", "./my-job", status=126))
        (self.dir / "my-job").chmod(0o755)
        self.assertIn("write ./my-job", self.refusal("stat", "my-job", status=127))
        self.assertIn("its interpreter", self.refusal("stat", "./my-job", status=127))

    def test_targets_that_cannot_be_watched(self):
        self.assertIn("no such process", self.refusal("stat", "-p", 2**22 + 1))
        self.assertIn("not a list of numbers", self.refusal("stat", "-p", "1,x", status=2))
        self.assertIn("offline or does not exist", self.refusal("stat", "-C", 60000, "true"))

    def test_another_users_process(self):
        if os.geteuid():
            self.skipTest("it takes root to start one")
        process = self.start("sleep", 600, root=True)
        self.assertIn("belongs to another user", self.refusal("stat", "-p", process.pid))

    def test_kernel_mode(self):
        self.assertRegex(self.refusal("stat", "-e", "faults:k", "true"),
                         "cannot open faults:k: .*paranoid is 2.*\n.*paranoid=1")

    def test_seccomp(self):
        result = self.command(counted(), "confine", harness.FAULTLINE, "stat", "true", status=1)
        self.assertIn("seccomp filter", result.stderr)

    def test_options(self):
        for arguments, words in (("--per-core", "perf stat has --per-core"), ("-A", "needs -a"),
                                 ("-jx,", "one of them"), ("-r0", "at least 1"),
                                 ("record", "perf has `stat record`"),
                                 ("-epage-fault", "Did you mean 'page-faults'")):
            self.assertIn(words, self.refusal("stat", arguments, "true", status=2))


class List(watching.TestCase):
    def test_it_agrees_with_perf(self):
        for kind in ("hw", "sw", "cache"):
            ours, theirs = ([line for line in tool("list", kind).stdout.splitlines() if line]
                            for tool in (self.faultline, self.perf))
            self.assertEqual(ours, theirs)

    def test_parts_of_names_and_globs(self):
        for choice, expected in (("M*-faults", ["major-faults", "minor-faults"]),
                                 ("migra", ["cpu-migrations"])):
            lines = self.faultline("list", choice).stdout.splitlines()
            self.assertEqual([line.split()[0] for line in lines], expected)

    def test_it_says_why_tracepoints_are_missing(self):
        self.assertIn("tracefs", self.faultline("list").stderr)
        self.assertEqual(self.faultline("list", "sw").stderr, "")
