# SPDX-License-Identifier: GPL-2.0-only
"""`watch`, as a user without privilege."""

import gzip
import os
import resource
import shutil
import signal
import socket
import time

import faulting
import watches


class TestCase(watches.Watching, faulting.TestCase):
    def watch_service(self, *options, program=None, **more):
        tool = self.start_watch(*options, "--", program or watches.service(), **more)
        self.expect(tool, "ready")
        return tool


class Recordings(TestCase):
    def test_one_stall_makes_one_file_that_stands_alone(self):
        program = shutil.copy(watches.service(), self.dir / "deployed")
        tool = self.watch_service("--keep=1s", "--trigger=max>190ms", program=program)
        self.order(tool, "t")
        # By then the start has left the history, and the watch has forgotten what it can.
        time.sleep(7)
        os.unlink(program)
        shutil.copy("/bin/true", program)
        self.order(tool, "s")
        self.order(tool, "s")
        line = self.logged(tool, "wrote")
        self.finish(tool)
        path, = self.recordings()
        self.assertRegex(line, f"max>190ms: wrote out/{path.name}: userfault.* await_page")
        (self.dir / "out").rename(self.dir / "moved")
        report = self.assert_has_the_stall(f"moved/{path.name}")
        self.assertEqual((report["findings"][0]["id"], report["notes"]), ("userfault", ""))
        self.assertEqual(self.row(report, "by_function", "await_page")["faults"], 2)
        self.assertNotIn("touch_pages", report["text"])
        self.assertIn("order taker", self.perf("script", "-i", f"moved/{path.name}").stdout)

    def test_a_quiet_run_writes_nothing_and_gives_the_commands_status(self):
        self.faultline("watch", "--dir=out", "--trigger=max>100s", "--", "sh", "-c", "exit 7",
                       status=7)
        self.assertEqual(self.recordings(), [])

    def test_each_kind_of_limit_triggers(self):
        for limit in "faults>900", "total>150ms", "p99.99>150ms", "max>=150ms":
            shutil.rmtree(self.dir / "out", ignore_errors=True)
            tool = self.watch_service(f"--trigger={limit}")
            self.order(tool, "t" if limit.startswith("faults") else "s")
            self.assertIn(f"{limit}: wrote", self.finish(tool).stderr)
            self.assertEqual(len(self.recordings()), 1)

    def test_sigusr2_saves_what_is_there(self):
        tool = self.watch_service("--trigger=max>100s")
        self.order(tool, "t")
        tool.send_signal(signal.SIGUSR2)
        self.logged(tool, "SIGUSR2: wrote")
        report = self.faults("-i", self.recordings()[0])
        self.assertEqual(self.row(report, "by_function", "touch_pages")["faults"], 1000)

    def test_the_oldest_go_first_and_other_files_stay(self):
        out = self.dir / "out"
        self.faultline("watch", "--dir=out", "--trigger=max>100s", "true")
        for age, name in enumerate(("faults-3.data", "binaries/ab", "faults-1.data", "notes.txt")):
            (out / name).write_bytes(bytes(7 << 19))
            os.utime(out / name, (1000 - age, 1000 - age))
        tool = self.watch_service("--max-size=8M")
        self.order(tool, "s")
        self.finish(tool)
        files = [path for path in out.rglob("*") if path.is_file() and path.name != "notes.txt"]
        self.assertLessEqual(sum(path.stat().st_size for path in files), 8 << 20)
        self.assertEqual([(out / name).exists() for name in
                          ("faults-3.data", "binaries/ab", "faults-1.data", "notes.txt")],
                         [True, False, False, True])
        self.assertEqual(len(self.recordings()), 2)

    def test_a_failed_write_costs_a_file_and_not_the_watch(self):
        tool = self.watch_service("--trigger=max>190ms", preexec_fn=lambda: resource.setrlimit(
            resource.RLIMIT_FSIZE, (4096, resource.RLIM_INFINITY)))
        self.order(tool, "s")
        self.assertIn("File too large", self.logged(tool, "no recording"))
        self.assertEqual(os.listdir(self.dir / "out"), ["binaries"])
        self.command("prlimit", f"--pid={tool.pid}", "--fsize=unlimited")
        tool.send_signal(signal.SIGUSR2)
        self.logged(tool, "wrote")
        self.assert_has_the_stall(self.recordings()[0])

    def test_a_kill_leaves_nothing_that_reads_as_whole(self):
        tool = self.watch_service()
        self.order(tool, "s")
        self.wait_for(lambda: list((self.dir / "out").glob(".draft-*")) or self.recordings())
        tool.kill()
        tool.wait()
        for draft in (self.dir / "out").glob(".draft-*"):
            if not self.faultline("faults", "-i", draft, status=None).returncode:
                self.assert_has_the_stall(draft)
        for path in self.recordings():
            self.assert_has_the_stall(path)
        self.faultline("watch", "--dir=out", "true")
        self.assertEqual(list((self.dir / "out").glob(".draft-*")), [])

    def test_mistakes(self):
        tool = self.watch_service("--listen=0")
        for words, status, message in (
                ("true", 2, "give --dir"), ("--dir=x", 2, "nothing to watch"),
                ("--dir=x --keep=0 true", 2, "above 0"), ("--dir=x --max-size=9Q true", 2, "500M"),
                ("--dir=x --trigger=max true", 2, "not a limit"),
                ("--dir=x --listen=here true", 2, "ADDRESS:PORT"),
                (f"--dir=x --listen={tool.address[2]} true", 1, "Address already in use"),
                ("--dir=/proc/x true", 1, "cannot use the folder /proc/x"),
                ("--dir=out true", 1, "another watch")):
            self.assertIn(message, self.faultline("watch", *words.split(), status=status).stderr)


class Server(TestCase):
    def test_a_bare_port_is_on_loopback_and_there_are_two_things_to_get(self):
        tool = self.watch_service("--listen=0")
        self.assertEqual(tool.address[1], "127.0.0.1")
        for path, method, status in (("/metrics", "GET", 200), ("/metrics", "POST", 405),
                                     ("/", "GET", 404), ("/../out", "GET", 404),
                                     ("/debug/pprof/faults?seconds=301", "GET", 400),
                                     ("/debug/pprof/faults?seconds=x", "GET", 400),
                                     ("/" + "x" * 20000, "GET", 414)):
            self.assertEqual(self.get(tool, path, method)[0], status, path[:40])
        self.finish(tool)

    def test_metrics_count_exactly_beside_a_client_that_never_finishes(self):
        tool = self.watch_service("--listen=0")
        with socket.create_connection((tool.address[1], int(tool.address[2])), 120) as slow:
            slow.sendall(b"GET /metr")
            for letter in "sts":
                self.order(tool, letter)
            self.wait_for(lambda: self.metric(tool, "fault_seconds_count", cause="userfault") == 2)
            self.assertEqual(self.metric(tool, "fault_seconds_bucket", cause="userfault", le="0.1"),
                             0)
            self.assertIn(self.metric(tool, "fault_seconds_count"), range(1002, 1200))
            self.assertAlmostEqual(self.metric(tool, "wait_seconds_total"),
                                   self.metric(tool, "fault_seconds_sum"))
            self.assertEqual(slow.recv(1), b"")
        self.finish(tool)

    def test_a_profile_has_the_faults_of_its_seconds_alone(self):
        tool = self.watch_service("--listen=0")
        self.order(tool, "s")
        self.wait_for(lambda: self.metric(tool, "fault_seconds_count", cause="userfault"))
        feeder = self.start("sh", "-c", "while printf t; do sleep 0.1; done", stdout=tool.stdin)
        status, profile = self.get(tool, "/debug/pprof/faults?seconds=3")
        feeder.kill()
        self.assertEqual(status, 200, profile)
        self.assertIn(b"touch_pages", gzip.decompress(profile))
        self.assertNotIn(b"await_page", gzip.decompress(profile))
        self.finish(tool)
