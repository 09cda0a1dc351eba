# SPDX-License-Identifier: GPL-2.0-only
"""Documentation/reference/promises.md, for each command that a promise bears on."""

import json
import os
import re
import resource
import signal
import socket
import struct
import subprocess
from pathlib import Path

import stories
import watching
from harness import FAULTLINE
from synthetic_stacks import USER, mapping, sample, write_recording
from watching import WRITES, counted

RECORDERS = ("record -e page-faults -g -o", "faults --call-graph=fp -o")
WRITERS = (*RECORDERS, "faults --json", "faults --html", "stat -o", "trace -Fall --no-syscalls -o")
WATCHERS = ("record -e page-faults", "faults", "stat", "trace -Fall --no-syscalls",
            "top --stdio -e page-faults")
READERS = ("report", "report --stats", "report -D", "script", "faults", "buildid-list",
           "trace -Fall --no-syscalls", "export --format json")
SOMEONE = 12345


class TestCase(watching.TestCase):
    def stepping(self, command, script, **options):
        """Watches a script, which has the workload in $0, and returns at its first line."""
        tool = self.start(FAULTLINE, *command.split(), "--", "sh", "-c", script, counted(),
                          stdin=subprocess.PIPE, **options)
        tool.first_line = tool.stdout.readline()
        return tool

    def faults_in_touch(self, tool, **options):
        text = self.command(tool, "script", "-G", "-F", "event,ip,sym", **options).stdout
        return len(re.findall(r"(?m)^ *page-faults.* touch$", text))

    def wait_for_faults(self, count):
        self.wait_for(lambda: self.faults_in_touch(FAULTLINE, status=None) == count)

    def report(self, *arguments, **options):
        return json.loads(self.faultline("faults", "--json=-", *arguments, **options).stdout)


class Deaths(TestCase):
    def test_a_killed_recorder_has_saved_its_last_samples_though_no_more_came(self):
        for command in RECORDERS:
            (self.dir / "perf.data").unlink(missing_ok=True)
            tool = self.stepping(f"{command} perf.data", '"$0" now 70; echo; read _')
            self.wait_for_faults(70)
            tool.kill()
            tool.wait()
            self.assertEqual(self.faults_in_touch(FAULTLINE, status=3), 70)
            self.assertEqual(self.faults_in_touch("perf"), 70)
            self.assertIn("never finished", self.faultline("report", "-q", status=3).stderr)
        rows = self.report("-i", "perf.data", status=3)["by_function"]
        self.assertEqual([row["faults"] for row in rows if row["name"] == "touch"], [70])

    def test_a_size_limit_is_an_error_that_says_so(self):
        def limit():
            resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))

        stories.faults().save(self.dir / "perf.data")
        for command in ("script", "export --format svg -o out", "faults -i perf.data --html out",
                        "stat -o out true", "trace -Fall --no-syscalls -o out true"):
            with open(self.dir / "stdout", "wb") as stdout:
                self.assertRegex(self.refusal(*command.split(), stdout=stdout, preexec_fn=limit),
                                 "cannot write .*: File too large")

    def test_faults_keeps_what_fitted(self):
        def limit():
            resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))

        result = self.faultline(
            "faults", "--json=-", "--call-graph=fp", "-o", "perf.data", "sh", "-c",
            '"$0" now 3000; sleep 1; "$0" now 7', counted(), preexec_fn=limit, status=1)
        self.assertIn("cannot write perf.data: File too large", result.stderr)
        # The job has gone on, and the report is of all of it.
        rows = json.loads(result.stdout)["by_function"]
        self.assertEqual([row["faults"] for row in rows if row["name"] == "touch"], [3007])
        self.assertGreater(self.faults_in_touch("perf"), 100)
        self.assertEqual(self.faults_in_touch(FAULTLINE, status=3), self.faults_in_touch("perf"))


class Cuts(TestCase):
    def test_every_reader_gives_what_is_there_and_status_3(self):
        self.faultline("faults", "--call-graph=fp", "-o", "whole", counted(), "now", 200)
        whole = (self.dir / "whole").read_bytes()
        start, size = struct.unpack_from("QQ", whole, 40)
        last = start
        while last + (step := struct.unpack_from("H", whole, last + 6)[0]) < start + size * 0.9:
            last += step
        for end, warning in ((last + 4, f"cut short at offset {last}\\."),
                             (len(whole) - 9, "cut short .* in the feature sections")):
            (self.dir / "perf.data").write_bytes(whole[:end])
            for command in (*(f"{reader} -i" for reader in READERS), "diff whole"):
                result = self.faultline(*command.split(), "perf.data", status=3)
                self.assertRegex(result.stderr, warning)
                self.assertTrue(result.stdout or "[touch+" in result.stderr, command)
            for command in ("evlist", "report --header-only", "script --header-only"):
                result = self.faultline(*command.split(), status=3)
                self.assertIn("page-faults", result.stdout)
                self.assertEqual(result.stderr.count("is cut short"), 1)
        self.assertEqual(self.faults_in_touch(FAULTLINE, status=3), 200)


class Loss(TestCase):
    def test_kept_and_lost_add_up_to_the_count_when_the_run_ends_with_a_full_ring(self):
        count = self.faultline("stat", "-x,", "-e", WRITES, counted(), "now", 2000).stderr
        self.assertEqual(count.split(",")[0], "2000")
        tool = self.stepping(f"record -m 1 -e {WRITES}", 'echo $$; read _; exec "$0" now 2000')
        tool.send_signal(signal.SIGSTOP)
        os.waitid(os.P_PID, tool.pid, os.WSTOPPED)
        os.write(tool.stdin.fileno(), b"\n")
        self.wait_for(lambda: not watching.is_running(int(tool.first_line)))
        tool.send_signal(signal.SIGCONT)
        notes = self.finish(tool).stderr

        for reader in (FAULTLINE, "perf"):
            lines = self.command(reader, "script", "-F", "ip", "--show-lost-events").stdout
            losses = [int(lost) for lost in re.findall(r"PERF_RECORD_LOST lost (\d+)", lines)]
            self.assertGreater(sum(losses), 1000)
            self.assertEqual(lines.count("\n") - len(losses) + sum(losses), 2000)
        self.assertIn(f"lost {sum(losses)} samples", notes)
        self.assertIn(f"Total Lost Samples: {sum(losses)}\n", self.faultline("report").stdout)


class Files(TestCase):
    def test_a_run_that_fails_to_start_leaves_them_alone(self):
        self.command("sh", "-c", "echo mine > out; echo '#!/no/shell' > job; chmod +x job")
        for command in WRITERS:
            for status, *target in ((127, "./job"), (1, "-p", 2**22 + 1)):
                self.refusal(*command.split(), "out", *target, status=status)
        for command in ("export --format svg -o", "faults --json"):
            self.refusal(*command.split(), "out", "-i", "job")
        self.assertEqual(sorted(path.name for path in self.dir.glob("[!.]*")), ["job", "out"])
        self.assertEqual((self.dir / "out").read_text(), "mine\n")

    def test_a_recording_is_private_even_where_the_old_one_was_not(self):
        for command in RECORDERS:
            self.command("sh", "-c", "echo old > out; chmod 666 out")
            self.faultline(*command.split(), "out", "true", umask=0)
            self.assertEqual((self.dir / "out").stat().st_mode & 0o777, 0o600)
            self.assertEqual((self.dir / "out.old").read_text(), "old\n")

    def test_own_links_and_the_kernels_are_followed(self):
        self.command("sh", "-c", "mkdir real; ln -s real folder; ln -s ../out real/link")
        for command in WRITERS:
            self.faultline(*command.split(), "folder/link", "true")
            self.assertTrue((self.dir / "out").stat().st_size)
            (self.dir / "out").unlink()
        result = self.command("sh", "-c", f"{FAULTLINE} stat -o /dev/stdout true | cat")
        self.assertIn("page-faults", result.stdout)

    def test_root_follows_no_link_of_another_user(self):
        if os.geteuid():
            self.skipTest("it needs root")
        stories.samples().save(self.dir / "perf.data")
        (self.dir / "etc").mkdir()
        (self.dir / "etc/passwd").write_text("mine\n")
        for link, target, owner in (("file", "etc/passwd", SOMEONE), ("new", "etc/new", SOMEONE),
                                    ("folder", "etc", SOMEONE), ("own", "folder/passwd", 0)):
            (self.dir / link).symlink_to(target)
            os.lchown(self.dir / link, owner, owner)
        for path in ("file", "new", "folder/passwd", "own"):
            for words in (*(f"{command} {path} true" for command in WRITERS),
                          f"export --format svg -o {path}"):
                self.assertIn("another user's symbolic link",
                              self.refusal(*words.split(), root=True))
        self.assertEqual([path.read_text() for path in self.dir.glob("etc/*")], ["mine\n"])


class Reach(TestCase):
    def calls(self, *command, **options):
        """The calls that name a file or use the network. LeakSanitizer cannot run under strace."""
        env = {"ASAN_OPTIONS": "detect_leaks=0", **options.pop("env", {})}
        self.command("strace", "-f", "-qq", "-o", "calls", "-e", "trace=%file,%network", FAULTLINE,
                     *command, env=env, **options)
        return (self.dir / "calls").read_text()

    def test_paths_in_a_recording_open_no_fifo_or_device_and_write_nothing(self):
        os.mkfifo(self.dir / "fifo")
        os.mkfifo(self.dir / "jit-7.dump")
        paths = (f"{self.dir}/fifo", f"{self.dir}/jit-7.dump", "/dev/full", "../../escape",
                 f"/../..{self.dir}/escape")
        records = [record for at, path in enumerate(paths, 1)
                   for record in (mapping(USER, at << 20, 4096, 0, path), sample(USER, at << 20))]
        records.append(mapping(USER, 9 << 20, 4096, 0, "//anon"))
        records.append(sample(USER, 9 << 20))
        write_recording(self.dir / "perf.data", os.uname().machine, records,
                        build_ids=[(USER, path, b"/../../../../escape") for path in paths])
        for command in ("report -s sym,srcline", "script -F +srcline", "buildid-list -H",
                        "export --format pprof --inline"):
            calls = self.calls(*command.split())
            self.assertNotRegex(calls, r"open.*(fifo|\.dump|/dev/full)")
            self.assertNotRegex(calls, r"O_(WRONLY|RDWR|CREAT)| (mkdir|rename|(sym|un)?link)")
        self.assertIn("/dev/full", calls)

    def test_nothing_goes_to_the_network(self):
        """libdw would ask this server for the debug file that is missing."""
        server = self.enterContext(socket.create_server(("127.0.0.1", 0)))
        env = {"DEBUGINFOD_URLS": "http://%s:%d" % server.getsockname()}
        self.command("strip", "-o", "stripped", counted())
        for command in ("faults -o perf.data ./stripped now 5", "report -s sym,srcline",
                        "export --format html --inline", "top --stdio --faults ./stripped now 5"):
            self.assertNotRegex(self.calls(*command.split(), env=env), r" (socket|connect)\(")


class Endings(TestCase):
    def test_a_signal_finishes_the_file_before_a_command_that_lingers_has_gone(self):
        script = 'trap "echo; read _; exit" TERM; "$0" now 40; echo; while sleep 0.02; do :; done'
        for command, number in zip(RECORDERS, (signal.SIGINT, signal.SIGTERM)):
            tool = self.stepping(f"{command} perf.data", script)
            tool.send_signal(number)
            tool.stdout.readline()
            self.assertEqual(self.faults_in_touch("perf"), 40)
            self.finish(tool)
            self.assertEqual(self.faults_in_touch(FAULTLINE), 40)

    def state(self, pid):
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0]

    def test_a_command_that_has_stopped_is_ended_too(self):
        for command in WATCHERS:
            tool = self.stepping(command, "echo $$; kill -STOP $$")
            self.wait_for(lambda: self.state(int(tool.first_line)) == "T")
            tool.terminate()
            self.finish(tool, 143)
            self.assertFalse(watching.is_running(int(tool.first_line)))

    def test_a_workload_goes_on_when_we_are_killed(self):
        for command in WATCHERS:
            tool = self.stepping(command, "echo; read _; echo alive")
            tool.kill()
            tool.wait()
            self.assertTrue(tool.communicate("\n")[0].endswith("alive\n"))

    def test_a_closed_pipe_is_quiet(self):
        stories.faults().save(self.dir / "perf.data")
        reading = [f"{reader} -i perf.data" for reader in READERS if reader != "buildid-list"]
        for command in (*reading, "evlist", "diff perf.data perf.data", "list sw", "faults true",
                        "stat --log-fd 1 -I 5 sleep 600", "top --stdio --faults -d 0.01 sleep 600"):
            unread, pipe = os.pipe()
            os.close(unread)
            stream = "stderr" if command.startswith("trace") else "stdout"
            tool = self.start(FAULTLINE, *command.split(), **{stream: pipe})
            os.close(pipe)
            self.assertFalse(any(tool.communicate(timeout=300)), command)
            self.assertIn(tool.returncode, (1, -signal.SIGPIPE), command)
