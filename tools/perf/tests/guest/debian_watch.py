# SPDX-License-Identifier: GPL-2.0-only
"""`watch -a` and `top` with BPF on Debian's own kernel. The tests run as root in the guest."""

import gzip
import re
import signal

import privileged
import stalling
import watches
from privileged import inside


class WholeSystem(watches.Watching, privileged.TestCase):
    def setUp(self):
        super().setUp()
        self.set_sysctl("/proc/sys/kernel/numa_balancing", "0")
        self.command("/opt/faultline-guest/busybox", "ip", "link", "set", "lo", "up", root=True)

    def test_a_stall_makes_one_file_and_quick_faults_are_counted_by_cgroup(self):
        cgroup = self.cgroup('a"b')
        service = self.stepping("sh", "-c", 'echo 0 > "$0"/cgroup.procs; exec "$1"', cgroup,
                                watches.service(), root=True)
        self.expect(service, "ready")
        self.order(service, "t")
        tool = self.start_watch("--listen=0", "--keep=2s", "--trigger=max>190ms", "-a", root=True)
        for letter in "ttts":
            self.order(service, letter)
        self.logged(tool, "wrote")
        counts = {cause: self.metric(tool, "fault_seconds_count", cgroup='/a\\"b', cause=cause)
                  for cause in ("first-touch", "userfault")}
        self.assertEqual(counts, {"first-touch": 3000, "userfault": 1})
        self.assertEqual(self.assert_has_the_stall(self.recordings()[0], root=True)["source"],
                         "bpf")

        feeder = self.start("sh", "-c", "while printf t; do sleep 0.3; done", stdout=service.stdin)
        profile = self.get(tool, "/debug/pprof/faults?seconds=3")[1]
        feeder.kill()
        self.assertIn(b"touch_pages", gzip.decompress(profile))
        tool.send_signal(signal.SIGTERM)
        self.finish(tool)
        self.finish(service)

    def test_the_metrics_and_top_say_which_cgroup_thrashes(self):
        self.env["SCALE"] = "4"
        self.make_data(cold=True, path=self.data, size=stalling.SIZE // 4)
        script = (inside(self.cgroup("calm"), f"{privileged.MAKE_FAULT} first-touch 50") + "; "
                  + inside(self.cgroup("small", max="4M"), f"{stalling.program()} read_file_often"))
        tool = self.start_watch("--listen=0", "--trigger=max>100s", "-a", root=True)
        top = self.faultline("top", "--faults", "--stdio", "-s", "cgroup", "-d", "1000", "--",
                             "sh", "-c", script, env=self.env, root=True).stdout
        self.assertEqual(re.findall(r" (/calm|/small)\b", top), ["/small", "/calm"])
        self.wait_for(lambda: self.metric(tool, "wait_seconds_total", cgroup="/small",
                                          wait="reclaim"))
        self.assertEqual(self.metric(tool, "wait_seconds_total", cgroup="/calm", wait="reclaim"), 0)
        self.assertGreater(self.metric(tool, "fault_seconds_sum", cgroup="/small"),
                           self.metric(tool, "fault_seconds_sum", cgroup="/calm"))
        tool.send_signal(signal.SIGTERM)
        self.finish(tool)
